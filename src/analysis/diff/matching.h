// The names by which the functions of two builds are matched.
#pragma once

#include "base/containers/string_pool.h"
#include "profile/profile.h"

// How much of a name is left without what a compiler adds to a copy or a piece of a function, which
// differs from build to build: .isra.0, .cold, [clone .part.1], or the hash of a Rust symbol.
size_t stable_name_length(const char *name);

// A name from `pool` for each function of the profile, by id; the caller frees the array. Code
// without a name becomes one function for each module, unless `other` has the very same build.
const char **matching_names(const struct profile *profile, const struct profile *other,
                            struct string_pool *pool);

// The name of a JIT module holds a process id, which differs from run to run.
static inline const char *matching_module_name(const struct module *module) {
    return module_is_jit(module) ? "[JIT]" : module->name;
}
