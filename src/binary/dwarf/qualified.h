// The names of functions in DWARF. A mangled name has all that is needed, but gcc writes none for
// C++ functions of internal linkage; their namespace and class are then found in the parent DIEs.
#pragma once

#include "binary/dwarf/unit.h"

struct die_name {
    const char *stored; // the mangled name if there is one, else the plain one, or NULL
    char *qualified;    // for the caller to free: Lexer::step, where `stored` is only step; or NULL
};

// `entry` is an offset in PART_INFO.
struct die_name function_die_name(struct unit *unit, uint64_t entry);
