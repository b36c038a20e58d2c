// All that one binary says about unwinding, as rules by address. Addresses are those of the
// binary's own tables. Any thread may search; only the keeping of a finished rule takes a lock.
#pragma once

#include "unwind/architecture.h"

enum {
    MOST_CODE_SEGMENTS = 8,
    MOST_STUB_SECTIONS = 4
};

// Any section may be empty. The bytes must outlive the tables.
struct unwind_sections {
    uint16_t machine;
    struct section code[MOST_CODE_SEGMENTS], stubs[MOST_STUB_SECTIONS];
    struct section eh_frame, eh_frame_header, go_table;
    uint64_t text_start, text_end; // around all instructions, as segments hold data too; or 0
    uint64_t go_text;              // see go_table_init
    uint64_t entry;                // where the kernel starts it, or 0 for a library
    // Gives .debug_frame. It is called once, and only for code that has no other rules. May be
    // NULL.
    struct section (*load_debug_frame)(void *context);
    // Gives the function around an address, from symbols; either end is 0 if unknown. May be NULL.
    void (*find_function)(void *context, uint64_t address, uint64_t *start, uint64_t *end);
    void *context;
};

struct unwind_tables;

// The machine must be supported.
struct unwind_tables *unwind_tables_create(const struct unwind_sections *sections);
void unwind_tables_destroy(struct unwind_tables *tables);
DEFINE_AUTO(unwind_tables);

// As rule_source.find. Equal rules are one, and live as long as the tables.
const struct unwind_rule *unwind_tables_rule(struct unwind_tables *tables, uint64_t address,
                                             enum stack_end *why_not);
// As rule_source.derive and rule_source.site.
const struct unwind_rule *unwind_tables_derive(struct unwind_tables *tables, uint64_t address,
                                               bool is_return, enum rule_basis basis);
enum return_site unwind_tables_site(const struct unwind_tables *tables, uint64_t address);

// One function that a JIT has described. The tables only keep its rules.
struct generated_function {
    struct section code, eh_frame;
};

const struct unwind_rule *unwind_tables_generated_rule(struct unwind_tables *tables,
                                                       const struct generated_function *function,
                                                       uint64_t address);
const struct unwind_rule *unwind_tables_derive_generated(struct unwind_tables *tables,
                                                         const struct generated_function *function,
                                                         uint64_t address, bool is_return,
                                                         enum rule_basis basis);

// False if the code at `start` cannot get to the address by branches and jumps.
bool unwind_tables_reaches(const struct unwind_tables *tables, uint64_t start, uint64_t address);
// The function around an address, by its FDE or Go's table.
bool unwind_tables_range(struct unwind_tables *tables, uint64_t address, uint64_t *start,
                         uint64_t *end);
