// The functions of one unit, and the calls that were inlined into them.
#pragma once

#include "binary/dwarf/unit.h"

#define NO_SCOPE UINT32_MAX

struct scope {
    uint64_t entry;  // its offset in PART_INFO
    uint32_t caller; // the scope that it was inlined into, or NO_SCOPE
    uint32_t call_file, call_line;
    _Atomic(const char *) shown_name; // for the user of this table to fill in
};

// All zeroes is an empty table.
struct scopes {
    struct unit *unit;
    VEC(struct scope) all;
    range_vec innermost;
};

void scopes_read(struct scopes *scopes, struct unit *unit);
void scopes_deinit(struct scopes *scopes);
