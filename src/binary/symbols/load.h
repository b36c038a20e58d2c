// Gathers a module's symbols from whichever files have them.
#pragma once

#include "binary/dwarf/debug_info.h"
#include "binary/state.h"

// Not for JIT code.
const struct module_symbols *module_symbols(struct module *module);
// From an offset in the module to an address in its symbol tables.
bool symbols_address_of(const struct module_symbols *symbols, uint64_t offset, uint64_t *address);

// NULL if there is none. `detail` and `workers`, which may be NULL, only make it faster.
struct debug_info *module_debug_info(struct module *module, unsigned detail,
                                     struct workers *workers);
