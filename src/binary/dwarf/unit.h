// The compilation units of one file. What is read of a unit is read once and never changes, so
// threads share it; libdw's handles cannot be shared, and each would read it all again.
#pragma once

#include "binary/dwarf/die.h"
#include "binary/image.h"
#include "binary/ranges.h"

enum dwarf_part {
    PART_INFO,
    PART_STRINGS,
    PART_ABBREVIATIONS,
    PART_LINE_STRINGS,
    PART_STRING_OFFSETS,
    PART_ADDRESSES,
    PART_OLD_RANGES,
    PART_RANGE_LISTS,
    PART_COUNT
};

extern const char *const dwarf_part_names[PART_COUNT];

struct dwarf_file {
    const struct image *image;
    struct bytes parts[PART_COUNT];
    struct dwarf_file *shared;   // what dwz moved out of it, or NULL
    const struct unit *skeleton; // for a split file, the unit in the binary that names it
    VEC(struct unit) units;
};

struct unit {
    struct dwarf_file *file;
    uint64_t start, first_entry, end; // in PART_INFO
    uint64_t abbreviations_start, split_id;
    struct encoding encoding;
    bool may_have_code;

    struct once root_read;
    struct die *root;
    uint64_t base_address, addresses_base, strings_base, lists_base, old_ranges_base;

    struct once abbreviations_read;
    struct abbreviations abbreviations;

    struct once parents_read;
    range_vec parents; // for qualified.c
};

// Takes the sections whose names end in `suffix`: "" or ".dwo".
void dwarf_file_init(struct dwarf_file *file, const struct image *image, const char *suffix);
// Reads the headers of the units, once the parts are settled.
void dwarf_file_list_units(struct dwarf_file *file);
void dwarf_file_deinit(struct dwarf_file *file);
// The unit around an offset in PART_INFO, or NULL.
struct unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset);

// Its first entry. The functions that resolve values need this to have been called.
const struct die *unit_root(struct unit *unit);
const struct abbreviations *unit_abbreviations(struct unit *unit);
// The entries from an offset in PART_INFO to the end of the unit.
struct cursor unit_entries(const struct unit *unit, uint64_t offset);

// NULL if there is none.
const char *unit_string(const struct unit *unit, struct value value);
// Adds the code that an entry covers, without what the linker has discarded.
void unit_add_ranges(const struct unit *unit, const struct die *entry, uint32_t item,
                     range_vec *ranges);

// Linkers point the debug info of discarded code at 0 or 1, or at the very top.
static inline bool is_linked_code(uint64_t start, uint64_t end) {
    return start > 1 && start < end;
}
