#include "analysis/diff/matching.h"

#include "base/containers/map.h"
#include "base/text.h"

static bool starts_compiler_suffix(const char *dot) {
    static const char *const words[] = {"isra", "constprop", "part",       "cold",       "lto_priv",
                                        "llvm", "__uniq",    "localalias", "specialized"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!str_starts(dot + 1, words[i]))
            continue;
        const char *rest = dot + 1 + strlen(words[i]);
        // A bare word could be the name of a Go or Java method.
        if (*rest == '.' ? rest[1] >= '0' && rest[1] <= '9' : !*rest && str_equal(words[i], "cold"))
            return true;
    }
    return false;
}

size_t stable_name_length(const char *name) {
    enum {
        RUST_HASH_DIGITS = 16
    };
    const char *clone = strstr(name, " [clone .");
    if (clone)
        return (size_t)(clone - name);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.'))
        if (dot > name && starts_compiler_suffix(dot))
            return (size_t)(dot - name);
    size_t length = strlen(name), hash = strlen("::h") + RUST_HASH_DIGITS;
    bool hashed = length > hash && str_starts(name + length - hash, "::h") &&
                  strspn(name + length - RUST_HASH_DIGITS, "0123456789abcdef") == RUST_HASH_DIGITS;
    return hashed ? length - hash : length;
}

struct build {
    uint8_t id[BUILD_ID_MAX];
};

static struct map builds_of(const struct profile *profile) {
    struct map builds = MAP_OF(struct build, id);
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        const struct build_id *build = &profile_function(profile, id)->module->identity.build_id;
        if (build->size)
            map_upsert(&builds, build->bytes, NULL);
    }
    return builds;
}

const char **matching_names(const struct profile *profile, const struct profile *other,
                            struct string_pool *pool) {
    CLEANUP(map_deinit) struct map builds = builds_of(other);
    uint32_t count = names_function_count(profile->names);
    const char **names = NEW_ARRAY(const char *, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct function *function = profile_function(profile, id);
        const struct module *module = function->module;
        bool unnamed = function->kind == FUNCTION_UNKNOWN ||
                       (function->kind == FUNCTION_STRIPPED &&
                        !map_find(&builds, module->identity.build_id.bytes));
        AUTO_FREE char *name = unnamed
                                   ? str_format("[unnamed in %s]", matching_module_name(module))
                                   : str_copy_n(function->name, stable_name_length(function->name));
        names[id] = string_pool_intern(pool, name);
    }
    return names;
}
