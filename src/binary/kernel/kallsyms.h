// The kernel's list of its own symbols and those of its modules.
#pragma once

#include "binary/symbols/symbols.h"

struct kallsyms_group {
    const char *name; // "[ext4]", or "" for the kernel itself
    uint64_t text_start;
    struct symbol_table table;
};

// All zeroes is an empty list.
struct kallsyms {
    VEC(struct kallsyms_group) groups; // none if the kernel hid the addresses
    char *text;
};

// If the text is only a piece of the kernel's own, `next` is the address of the symbol after it.
// Else that is UINT64_MAX.
void kallsyms_parse(struct kallsyms *kallsyms, struct bytes text, uint64_t next);
// Of the symbol that kallsyms_parse would take from one line, or 0.
uint64_t kallsyms_line_address(struct bytes line);
void kallsyms_deinit(struct kallsyms *kallsyms);

const struct kallsyms_group *kallsyms_group(const struct kallsyms *kallsyms, const char *name);
// 0 if there is no such symbol.
uint64_t kallsyms_address(const struct kallsyms_group *group, const char *name);
