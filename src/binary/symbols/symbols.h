// Named ranges of addresses, from an ELF file, kallsyms or a JIT.
#pragma once

#include "binary/image.h"
#include "binary/ranges.h"

// The bits of a symbol's rank.
enum {
    RANK_GLOBAL = 1 << 0,
    RANK_NOT_WEAK = 1 << 1,
    RANK_TYPED = 1 << 2,
    RANK_SIZED = 1 << 3
};

struct symbol {
    const char *name; // as stored, perhaps mangled
    uint64_t start, size;
    bool size_is_guessed; // it was given none, and reaches to the next symbol
    bool is_stub;         // a PLT entry that jumps to `name`
    uint8_t rank;         // among aliases, the highest is shown
    uint32_t next_alias;  // its position plus one, or 0; the list starts at the one that is shown
};

static inline uint64_t symbol_end(const struct symbol *symbol) {
    return symbol->start + min_u64(symbol->size, UINT64_MAX - symbol->start);
}

// All zeroes is an empty table. Names are not owned.
struct symbol_table {
    VEC(struct symbol) symbols;
    struct symbol_pieces *pieces; // if it is NULL, `index` is searched
    range_vec index;
};

// One of these two makes the table ready for searching.
// Aliases give way to the best name, and a symbol inside another wins over it. No more may be
// added.
void symbol_table_index(struct symbol_table *table);
// The symbol that was added last wins wherever several overlap. Call it again after adding more.
void symbol_table_index_latest(struct symbol_table *table);
// Sets `ranges` to one for each symbol, in the order in which they were added.
void symbol_table_list_ranges(const struct symbol_table *table, range_vec *ranges);

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
// The same, and cuts `same` down to the addresses around this one that have the same answer.
const struct symbol *symbol_table_narrow(const struct symbol_table *table, uint64_t address,
                                         struct range *same);
void symbol_table_deinit(struct symbol_table *table);

// Adds .symtab and .dynsym. Of a relocatable file, such as a kernel module, only .text counts.
// `image` may be NULL.
void symbol_table_add_elf(struct symbol_table *table, const struct image *image);
// Adds the functions of a program built by Go 1.18 or later. `image` may be NULL.
void symbol_table_add_go(struct symbol_table *table, const struct image *image);
// Adds the PLT stubs. `functions` names those whose target is chosen at run time.
void symbol_table_add_stubs(struct symbol_table *table, const struct image *image,
                            const struct symbol_table *functions);

// The address of a symbol of any type, or 0.
uint64_t elf_symbol_address(const struct image *image, const char *name);
// The name of one entry of a symbol section, or NULL.
const char *elf_symbol_name(const struct image *image, uint32_t section, uint64_t index);
