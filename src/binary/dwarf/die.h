// Decodes the entries of .debug_info, versions 2 to 5, keeping only what naming needs.
#pragma once

#include <dwarf.h>

#include "base/containers/vec.h"
#include "base/cursor.h"

// What the size of a value can depend on.
struct encoding {
    uint16_t version;
    uint8_t address_size, offset_size;
};

enum value_kind {
    VALUE_NONE,
    VALUE_NUMBER,
    VALUE_ADDRESS,
    VALUE_ADDRESS_INDEX,
    VALUE_TEXT, // the number is a pointer
    VALUE_STRING,
    VALUE_LINE_STRING,
    VALUE_SHARED_STRING, // in the dwz file
    VALUE_STRING_INDEX,
    VALUE_UNIT_REFERENCE,
    VALUE_FILE_REFERENCE,
    VALUE_SHARED_REFERENCE,
    VALUE_LIST_INDEX
};

struct value {
    enum value_kind kind;
    uint64_t number;
};

enum attribute {
    AT_IGNORED,
    AT_NAME,
    AT_LINKAGE_NAME,
    AT_ORIGIN, // the entry that this one is an instance or the definition of
    AT_SIBLING,
    AT_LOW_PC,
    AT_HIGH_PC,
    AT_RANGES,
    AT_CALL_FILE,
    AT_CALL_LINE,
    AT_DECLARED_LINE,
    // Of a unit's first entry.
    AT_LINE_PROGRAM,
    AT_FOLDER,
    AT_LANGUAGE,
    AT_SPLIT_NAME,
    AT_SPLIT_ID,
    AT_ADDRESSES_BASE,
    AT_STRINGS_BASE,
    AT_LISTS_BASE,
    AT_SPLIT_RANGES_BASE,
    ATTRIBUTE_COUNT
};

struct die {
    struct value at[ATTRIBUTE_COUNT];
};

struct abbreviation {
    uint64_t code;
    uint32_t tag, first_field, field_count;
    int32_t size;       // of all its values, or -1 if that varies
    int32_t sibling_at; // among its values, if AT_SIBLING is at a fixed place and of 4 bytes; or -1
    bool has_children;
    bool has_sibling, has_code; // AT_SIBLING; AT_HIGH_PC or AT_RANGES
};

struct field {
    int64_t constant; // for DW_FORM_implicit_const
    uint16_t form;
    uint8_t attribute;
    int8_t size; // of its value, or -1 if that varies
};

// All zeroes is an empty table.
struct abbreviations {
    struct encoding encoding;
    VEC(struct abbreviation) by_code;
    VEC(struct field) fields;
};

// Reads the whole table, or if `only_code` is not 0, just that one.
void abbreviations_read(struct abbreviations *table, struct cursor cursor, struct encoding encoding,
                        uint64_t only_code);
void abbreviations_deinit(struct abbreviations *table);

// Reads an entry's code. NULL at the end of a list of children, and if the cursor fails.
const struct abbreviation *die_begin(const struct abbreviations *table, struct cursor *cursor);
// One of these follows it.
void die_read(const struct abbreviations *table, const struct abbreviation *abbreviation,
              struct cursor *cursor, struct die *entry);
void die_skip(const struct abbreviations *table, const struct abbreviation *abbreviation,
              struct cursor *cursor);
// This stops right after the value.
struct value die_value(const struct abbreviations *table, const struct abbreviation *abbreviation,
                       struct cursor *cursor, enum attribute attribute);

struct value value_read(struct cursor *cursor, uint64_t code, struct encoding encoding);
uint64_t read_sized(struct cursor *cursor, unsigned size);
// Takes what follows a length field, which also tells the size of offsets.
struct cursor read_with_length(struct cursor *cursor, uint8_t *offset_size);

static inline uint64_t read_uleb(struct cursor *cursor) {
    return cursor_left(cursor) && *cursor->at < 0x80 ? *cursor->at++ : cursor_uleb128(cursor);
}
