// Names the entries of a global offset table, through which code built with -fno-plt, and all Rust
// code, calls other functions.
#pragma once

#include "binary/module.h"

struct got_entry {
    uint64_t address; // as the ELF file counts
    const char *name; // of the function, if it is in another file; lives as long as the module
    uint64_t offset;  // of the function in this module, if it is there; else 0
};

// Fills in the entries that the dynamic linker sets. They must be sorted by address, and distinct.
void module_resolve_got(struct module *module, struct got_entry *entries, size_t count);
