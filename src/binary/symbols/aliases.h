// The other names of a function. Several symbols share an address when a library gives one function
// several names, and when the compiler or linker has folded different functions with identical code
// into one (ICF). A sample there may be of any of the folded ones, so all must be shown.
#pragma once

#include "base/containers/vec.h"
#include "binary/module.h"

struct alias {
    const char *name; // demangled; lives as long as the module
    bool is_folded;   // it is another function of the source, not another name for the same
};

typedef VEC(struct alias) alias_vec;

// Appends those of the symbol at this offset, but for the one that module_describe gives.
void module_aliases(struct module *module, uint64_t offset, alias_vec *aliases);
