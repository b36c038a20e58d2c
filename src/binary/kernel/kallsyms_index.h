// Finds the kernel's own symbols in the text of kallsyms without parsing it all. The kernel lists
// them first and in order of address, and a report needs few of the 100,000 or more. So the text is
// bisected, and only the piece around an address becomes a table. Any thread may ask.
#pragma once

#include "binary/kernel/kallsyms.h"

struct kallsyms_index;

// The text must outlive the index. NULL if it is short, or spot checks find it out of order.
struct kallsyms_index *kallsyms_index_create(struct bytes text);
void kallsyms_index_destroy(struct kallsyms_index *index);
DEFINE_AUTO(kallsyms_index);

// The rest of the text, which has the symbols of modules.
struct bytes kallsyms_index_rest(const struct kallsyms_index *index);
// A table that answers for this address as one of all symbols would.
const struct symbol_table *kallsyms_index_table(struct kallsyms_index *index, uint64_t address);
// 0 if there is no such symbol. It is quick for one near the start, such as _text.
uint64_t kallsyms_index_address(struct kallsyms_index *index, const char *name);
