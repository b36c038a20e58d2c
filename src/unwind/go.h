// The table by which Go's runtime walks its own stacks, as of Go 1.18. It survives stripping, and
// unlike Go's .debug_frame it says where a stack begins.
#pragma once

#include "unwind/architecture.h"

enum {
    GO_TEXT_IN_HEADER = 24
};

// All zeroes is an empty table.
struct go_table {
    struct section functions, values, names;
    uint64_t count, text;
    uint8_t code_unit, flags_offset;
};

struct go_function {
    uint64_t start, end;
    uint32_t frame_sizes; // where they are in the table's values
    const char *name;     // empty if the table is damaged
    uint8_t flags;
};

// `text` is where Go's code starts, for a table that does not say; or 0.
void go_table_init(struct go_table *table, struct section pclntab, uint64_t text);
bool go_find(const struct go_table *table, uint64_t address, struct go_function *function);
// `position` is below the count.
bool go_function_at(const struct go_table *table, uint64_t position, struct go_function *function);
// The rule is unfinished. False if the table has none for the address.
bool go_rule(const struct go_table *table, const struct go_function *function, uint64_t address,
             const struct architecture *architecture, struct unwind_rule *rule);
