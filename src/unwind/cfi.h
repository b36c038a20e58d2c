// Call frame information, as .eh_frame and .debug_frame hold it. A table never changes once it is
// made, so any number of threads may search it.
#pragma once

#include "unwind/architecture.h"

struct cfi_index_entry {
    uint64_t start, entry_address;
};

// All zeroes is an empty table.
struct cfi_table {
    struct section section;
    bool is_debug_frame, is_32_bit;
    // The entries by address: the linker's index if there is one, else our own.
    struct section header;
    const uint8_t *linker_index;
    uint64_t count;
    VEC(struct cfi_index_entry) own_index;
};

// `header` is .eh_frame_hdr, and may be empty. `word_size` is the size of an address.
void cfi_table_init_eh_frame(struct cfi_table *table, struct section eh_frame,
                             struct section header, unsigned word_size);
void cfi_table_init_debug_frame(struct cfi_table *table, struct section debug_frame,
                                unsigned word_size);
void cfi_table_deinit(struct cfi_table *table);
// Where .eh_frame_hdr says that .eh_frame is, or 0.
uint64_t cfi_eh_frame_address(struct section header);

// An FDE together with its CIE.
struct cfi_entry {
    uint64_t start, end;
    struct cursor initial_instructions, instructions;
    uint64_t code_unit, return_column;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_augmentation_data, is_signal_frame;
};

bool cfi_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry);
// The entry, if the table has exactly one.
bool cfi_only_entry(const struct cfi_table *table, struct cfi_entry *entry);
// An address in one of the DW_EH_PE encodings. The cursor's origin is its section's address.
uint64_t cfi_read_address(struct cursor *cursor, uint8_t encoding);

// Runs the entry's instructions up to the address. The rule is unfinished. False if they are
// damaged.
bool cfi_run(const struct cfi_entry *entry, uint64_t address, struct unwind_rule *rule);
