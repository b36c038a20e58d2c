// Shorter spellings of C++ and Rust names, for the page and the terminal browser.
//
// Long template arguments and parameter lists are folded, so that what is left is the scope and the
// function's own name: std::vector<…>::push_back. Where two names would then read the same, each
// keeps the word at which it differs from the other: sort<…Apple…> and sort<…Pear…>.
#pragma once

#include "base/containers/string_pool.h"

// For a name that is shown alone. The caller frees it.
char *short_name(const char *name);

// For names that are shown together: one from `pool` for each. The caller frees the array.
const char **short_names(const char *const *names, size_t count, struct string_pool *pool);

// What follows the last :: outside brackets, or the offset in "libfoo.so+0x1a40". Where room is
// short, cut what comes before it.
const char *short_name_base(const char *name);
