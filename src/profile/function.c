#include "profile/function.h"

#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "perfdata/format.h"

// A symbol's version may be left out.
static bool is_spelling_of(const char *name, const char *text) {
    if (!str_starts(name, text))
        return false;
    const char *rest = name + strlen(text);
    return !*rest || (*rest == '@' && !str_equal(rest, "@plt"));
}

bool function_is_called(const struct function *function, const char *text) {
    if (is_spelling_of(function->name, text) || str_equal(function->label, text))
        return true;
    for (uint32_t i = 0; i < function->alias_count; i++)
        if (is_spelling_of(function->aliases[i], text))
            return true;
    if (!function->linkage_name)
        return false;
    AUTO_FREE char *signature =
        str_starts(text, function->name) ? demangle_signature(function->linkage_name) : NULL;
    return is_spelling_of(function->linkage_name, text) ||
           (signature && str_equal(signature, text));
}

char function_mode_letter(const struct function *function) {
    static const char letters[] = {[PERF_RECORD_MISC_CPUMODE_UNKNOWN] = 'H',
                                   [PERF_RECORD_MISC_KERNEL] = 'k',
                                   [PERF_RECORD_MISC_USER] = '.',
                                   [PERF_RECORD_MISC_HYPERVISOR] = 'H',
                                   [PERF_RECORD_MISC_GUEST_KERNEL] = 'g',
                                   [PERF_RECORD_MISC_GUEST_USER] = 'u'};
    return function->cpumode < sizeof letters ? letters[function->cpumode] : 'H';
}
