// The functions of one unit, and the calls that were inlined into them. A profile wants few of a
// unit's functions, so they are first only listed, and each is read when an address falls in it.
#pragma once

#include "binary/dwarf/unit.h"

#define NO_SCOPE UINT32_MAX

struct scope {
    uint64_t entry;  // its offset in PART_INFO
    uint32_t caller; // the scope that it was inlined into, or NO_SCOPE
    uint32_t call_file, call_line;
    _Atomic(const char *) shown_name; // for the user of this table to fill in
};

struct scopes {
    struct unit *unit;
    VEC(struct scope) all;
    range_vec innermost;
};

struct listed_function {
    uint64_t entry;
    _Atomic(struct scopes *) scopes; // NULL until it is read
};

// All zeroes is an empty list.
struct function_list {
    struct unit *unit;
    VEC(struct listed_function) functions;
    range_vec ranges;
    // Functions within functions or types are not listed. For them, the whole unit is read.
    bool may_lack_some;
    struct once whole_read;
    struct scopes whole;
};

void function_list_read(struct function_list *list, struct unit *unit);
void function_list_deinit(struct function_list *list);
// The innermost scope at an address, or NULL. `*scopes` has it and its callers. Any thread may ask.
struct scope *function_list_find(struct function_list *list, uint64_t address,
                                 struct scopes **scopes);
