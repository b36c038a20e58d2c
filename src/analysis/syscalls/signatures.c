#include "analysis/syscalls/signatures.h"

#include "analysis/syscalls/tracker.h"
#include "base/text.h"
#include "events/tracepoints.h"

void signatures_init(struct signatures *signatures, const struct kernel *kernel) {
    *signatures = (struct signatures){.kernel = kernel,
                                      .formats.long_size = sizeof(long),
                                      .by_name = MAP_OF(struct syscall_signature, name)};
}

void signatures_deinit(struct signatures *signatures) {
    arena_deinit(&signatures->formats.arena);
    map_deinit(&signatures->by_name);
}

const struct trace_field *string_copy_of(const struct trace_format *format,
                                         const struct trace_field *argument) {
    if (!format || !argument->is_pointer || !strstr(argument->type, "char"))
        return NULL;
    AUTO_FREE char *name = str_format("__%s_val", argument->name);
    return trace_field_named(format, name);
}

static void read_signature(struct signatures *signatures, const char *prefix, const char *suffix,
                           struct syscall_signature *signature) {
    AUTO_FREE char *name = str_format("syscalls:sys_enter_%s%s%s", prefix, signature->name, suffix);
    AUTO_FREE char *text = tracepoint_format(signatures->kernel, name);
    struct trace_format format;
    if (!text || !trace_format_parse(&signatures->formats, "syscalls", text, &format))
        return;
    uint32_t first = format.common_count + 1; // after the call's number
    signature->known = true;
    signature->tracepoint = format.name;
    for (uint32_t i = first; i < format.field_count && signature->count < SYSCALL_ARGUMENTS &&
                             format.fields[i].layout == TRACE_SCALAR;
         i++) {
        signature->arguments = &format.fields[first];
        signature->count++;
        signature->copies_strings |= string_copy_of(&format, &format.fields[i]) != NULL;
    }
}

struct syscall_signature signature_of(struct signatures *signatures, const char *name) {
    // A tracepoint is named after the kernel's function, such as newfstat or sendfile64.
    static const char *const affixes[][2] = {{"", ""}, {"new", ""}, {"", "64"}};
    bool added;
    struct syscall_signature *signature = map_upsert(&signatures->by_name, &name, &added);
    for (size_t i = 0; added && !signature->known && i < COUNT_OF(affixes); i++)
        read_signature(signatures, affixes[i][0], affixes[i][1], signature);
    return *signature;
}
