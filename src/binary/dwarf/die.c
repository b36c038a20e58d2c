#include "binary/dwarf/die.h"

enum {
    READ_AHEAD = 1024 // bytes; entries are skipped at strides that the processor cannot foresee
};

// A form's width is its size in bytes, or one of these.
enum {
    WIDTH_NONE = 32,
    WIDTH_ADDRESS,
    WIDTH_OFFSET,
    WIDTH_ULEB,
    WIDTH_SLEB,
    WIDTH_TEXT,
    WIDTH_BLOCK_ULEB,
    WIDTH_BLOCK, // plus the size of its length
};

struct form {
    uint8_t kind, width; // an unknown form has width 0
};

static const struct form standard_forms[] = {
    [DW_FORM_addr] = {VALUE_ADDRESS, WIDTH_ADDRESS},
    [DW_FORM_addrx] = {VALUE_ADDRESS_INDEX, WIDTH_ULEB},
    [DW_FORM_addrx1] = {VALUE_ADDRESS_INDEX, 1},
    [DW_FORM_addrx2] = {VALUE_ADDRESS_INDEX, 2},
    [DW_FORM_addrx3] = {VALUE_ADDRESS_INDEX, 3},
    [DW_FORM_addrx4] = {VALUE_ADDRESS_INDEX, 4},
    [DW_FORM_block] = {VALUE_NONE, WIDTH_BLOCK_ULEB},
    [DW_FORM_block1] = {VALUE_NONE, WIDTH_BLOCK + 1},
    [DW_FORM_block2] = {VALUE_NONE, WIDTH_BLOCK + 2},
    [DW_FORM_block4] = {VALUE_NONE, WIDTH_BLOCK + 4},
    [DW_FORM_data1] = {VALUE_NUMBER, 1},
    [DW_FORM_data2] = {VALUE_NUMBER, 2},
    [DW_FORM_data4] = {VALUE_NUMBER, 4},
    [DW_FORM_data8] = {VALUE_NUMBER, 8},
    [DW_FORM_data16] = {VALUE_NONE, 16},
    [DW_FORM_exprloc] = {VALUE_NONE, WIDTH_BLOCK_ULEB},
    [DW_FORM_flag] = {VALUE_NUMBER, 1},
    [DW_FORM_flag_present] = {VALUE_NONE, WIDTH_NONE},
    [DW_FORM_implicit_const] = {VALUE_NUMBER, WIDTH_NONE},
    [DW_FORM_line_strp] = {VALUE_LINE_STRING, WIDTH_OFFSET},
    [DW_FORM_loclistx] = {VALUE_NONE, WIDTH_ULEB},
    [DW_FORM_ref1] = {VALUE_UNIT_REFERENCE, 1},
    [DW_FORM_ref2] = {VALUE_UNIT_REFERENCE, 2},
    [DW_FORM_ref4] = {VALUE_UNIT_REFERENCE, 4},
    [DW_FORM_ref8] = {VALUE_UNIT_REFERENCE, 8},
    [DW_FORM_ref_addr] = {VALUE_FILE_REFERENCE, WIDTH_OFFSET},
    [DW_FORM_ref_sig8] = {VALUE_NONE, 8},
    [DW_FORM_ref_sup4] = {VALUE_SHARED_REFERENCE, 4},
    [DW_FORM_ref_sup8] = {VALUE_SHARED_REFERENCE, 8},
    [DW_FORM_ref_udata] = {VALUE_UNIT_REFERENCE, WIDTH_ULEB},
    [DW_FORM_rnglistx] = {VALUE_LIST_INDEX, WIDTH_ULEB},
    [DW_FORM_sdata] = {VALUE_NUMBER, WIDTH_SLEB},
    [DW_FORM_sec_offset] = {VALUE_NUMBER, WIDTH_OFFSET},
    [DW_FORM_string] = {VALUE_TEXT, WIDTH_TEXT},
    [DW_FORM_strp] = {VALUE_STRING, WIDTH_OFFSET},
    [DW_FORM_strp_sup] = {VALUE_SHARED_STRING, WIDTH_OFFSET},
    [DW_FORM_strx] = {VALUE_STRING_INDEX, WIDTH_ULEB},
    [DW_FORM_strx1] = {VALUE_STRING_INDEX, 1},
    [DW_FORM_strx2] = {VALUE_STRING_INDEX, 2},
    [DW_FORM_strx3] = {VALUE_STRING_INDEX, 3},
    [DW_FORM_strx4] = {VALUE_STRING_INDEX, 4},
    [DW_FORM_udata] = {VALUE_NUMBER, WIDTH_ULEB},
};

static inline struct form form_of(uint64_t code, struct encoding encoding) {
    struct form form = {0};
    if (code < COUNT_OF(standard_forms))
        form = standard_forms[code];
    else if (code == DW_FORM_GNU_addr_index)
        form = standard_forms[DW_FORM_addrx];
    else if (code == DW_FORM_GNU_str_index)
        form = standard_forms[DW_FORM_strx];
    else if (code == DW_FORM_GNU_strp_alt)
        form = standard_forms[DW_FORM_strp_sup];
    else if (code == DW_FORM_GNU_ref_alt)
        form = (struct form){VALUE_SHARED_REFERENCE, WIDTH_OFFSET};

    if (form.width == WIDTH_ADDRESS || (code == DW_FORM_ref_addr && encoding.version == 2))
        form.width = encoding.address_size;
    else if (form.width == WIDTH_OFFSET)
        form.width = encoding.offset_size;
    return form;
}

uint64_t read_sized(struct cursor *cursor, unsigned size) {
    switch (size) {
    case 1:
        return cursor_u8(cursor);
    case 2:
        return cursor_u16(cursor);
    case 3: {
        uint64_t first = cursor_u8(cursor), rest = cursor_u16(cursor);
        bool big_endian = cursor->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
        return big_endian ? first << 16 | rest : rest << 8 | first;
    }
    case 4:
        return cursor_u32(cursor);
    case 8:
        return cursor_u64(cursor);
    default:
        cursor_skip(cursor, size ?: UINT64_MAX);
        return 0;
    }
}

struct cursor read_with_length(struct cursor *cursor, uint8_t *offset_size) {
    uint32_t length = cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_slice(cursor, length == UINT32_MAX ? cursor_u64(cursor) : length);
}

struct value value_read(struct cursor *cursor, uint64_t code, struct encoding encoding) {
    struct form form = form_of(code == DW_FORM_indirect ? read_uleb(cursor) : code, encoding);
    struct value value = {form.kind, 0};
    if (form.width < WIDTH_NONE)
        value.number = read_sized(cursor, form.width);
    else if (form.width == WIDTH_ULEB)
        value.number = read_uleb(cursor);
    else if (form.width == WIDTH_SLEB)
        value.number = (uint64_t)cursor_sleb128(cursor);
    else if (form.width == WIDTH_TEXT)
        value.number = (uintptr_t)cursor_string(cursor);
    else if (form.width == WIDTH_BLOCK_ULEB)
        cursor_skip(cursor, read_uleb(cursor));
    else if (form.width > WIDTH_BLOCK)
        cursor_skip(cursor, read_sized(cursor, form.width - (unsigned)WIDTH_BLOCK));
    return value;
}

static enum attribute attribute_of(uint64_t code) {
    switch (code) {
    case DW_AT_name:
        return AT_NAME;
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return AT_LINKAGE_NAME;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
        return AT_ORIGIN;
    case DW_AT_sibling:
        return AT_SIBLING;
    case DW_AT_low_pc:
        return AT_LOW_PC;
    case DW_AT_high_pc:
        return AT_HIGH_PC;
    case DW_AT_ranges:
        return AT_RANGES;
    case DW_AT_call_file:
        return AT_CALL_FILE;
    case DW_AT_call_line:
        return AT_CALL_LINE;
    case DW_AT_decl_line:
        return AT_DECLARED_LINE;
    case DW_AT_language:
        return AT_LANGUAGE;
    case DW_AT_stmt_list:
        return AT_LINE_PROGRAM;
    case DW_AT_comp_dir:
        return AT_FOLDER;
    case DW_AT_dwo_name:
    case DW_AT_GNU_dwo_name:
        return AT_SPLIT_NAME;
    case DW_AT_GNU_dwo_id:
        return AT_SPLIT_ID;
    case DW_AT_addr_base:
    case DW_AT_GNU_addr_base:
        return AT_ADDRESSES_BASE;
    case DW_AT_str_offsets_base:
        return AT_STRINGS_BASE;
    case DW_AT_rnglists_base:
        return AT_LISTS_BASE;
    case DW_AT_GNU_ranges_base:
        return AT_SPLIT_RANGES_BASE;
    default:
        return AT_IGNORED;
    }
}

static void read_fields(struct abbreviations *table, struct cursor *cursor,
                        struct abbreviation *abbreviation) {
    abbreviation->first_field = (uint32_t)table->fields.count;
    for (;;) {
        uint64_t attribute = read_uleb(cursor), form = read_uleb(cursor);
        if (!attribute && !form)
            return;
        int64_t constant = form == DW_FORM_implicit_const ? cursor_sleb128(cursor) : 0;
        uint8_t width = form_of(form, table->encoding).width;
        int8_t size = !width || width > WIDTH_NONE ? -1 : (int8_t)(width % WIDTH_NONE);
        enum attribute known = attribute_of(attribute);
        vec_push(&table->fields, (struct field){constant, (uint16_t)form, (uint8_t)known, size});
        if (known == AT_SIBLING && !abbreviation->has_sibling && form == DW_FORM_ref4)
            abbreviation->sibling_at = abbreviation->size;
        abbreviation->has_sibling |= known == AT_SIBLING;
        abbreviation->has_code |= known == AT_HIGH_PC || known == AT_RANGES;
        abbreviation->field_count++;
        if (size < 0 || abbreviation->size > UINT16_MAX)
            abbreviation->size = -1;
        else if (abbreviation->size >= 0)
            abbreviation->size += size;
    }
}

static int compare_codes(const void *a, const void *b) {
    return compare_u64(((const struct abbreviation *)a)->code,
                       ((const struct abbreviation *)b)->code);
}

void abbreviations_read(struct abbreviations *table, struct cursor cursor, struct encoding encoding,
                        uint64_t only_code) {
    table->encoding = encoding;
    bool in_order = true;
    for (uint64_t code; (code = read_uleb(&cursor));) {
        struct abbreviation abbreviation = {
            .code = code, .tag = (uint32_t)read_uleb(&cursor), .sibling_at = -1};
        abbreviation.has_children = cursor_u8(&cursor);
        read_fields(table, &cursor, &abbreviation);
        if (only_code && code != only_code) {
            table->fields.count = 0;
            continue;
        }
        vec_push(&table->by_code, abbreviation);
        in_order &= code == table->by_code.count;
        if (only_code)
            break;
    }
    if (!in_order)
        vec_sort(&table->by_code, compare_codes);
}

void abbreviations_deinit(struct abbreviations *table) {
    vec_free(&table->by_code);
    vec_free(&table->fields);
}

const struct abbreviation *die_begin(const struct abbreviations *table, struct cursor *cursor) {
    prefetch((const void *)((uintptr_t)cursor->at + READ_AHEAD));
    uint64_t code = read_uleb(cursor);
    const struct abbreviation *all = table->by_code.items;
    if (!code)
        return NULL;
    if (code <= table->by_code.count && all[code - 1].code == code)
        return &all[code - 1];
    struct abbreviation wanted = {.code = code};
    const struct abbreviation *found =
        all ? bsearch(&wanted, all, table->by_code.count, sizeof *all, compare_codes) : NULL;
    if (!found)
        cursor_fail(cursor);
    return found;
}

void die_read(const struct abbreviations *table, const struct abbreviation *abbreviation,
              struct cursor *cursor, struct die *entry) {
    *entry = (struct die){0};
    for (uint32_t i = 0; i < abbreviation->field_count; i++) {
        const struct field *field = &table->fields.items[abbreviation->first_field + i];
        if (field->attribute == AT_IGNORED && field->size >= 0) {
            cursor_skip(cursor, (uint64_t)field->size);
            continue;
        }
        entry->at[field->attribute] = value_read(cursor, field->form, table->encoding);
        entry->at[field->attribute].number += (uint64_t)field->constant;
    }
}

struct value die_value(const struct abbreviations *table, const struct abbreviation *abbreviation,
                       struct cursor *cursor, enum attribute attribute) {
    for (uint32_t i = 0; i < abbreviation->field_count; i++) {
        const struct field *field = &table->fields.items[abbreviation->first_field + i];
        if (field->attribute == attribute)
            return value_read(cursor, field->form, table->encoding);
        if (field->size >= 0)
            cursor_skip(cursor, (uint64_t)field->size);
        else
            value_read(cursor, field->form, table->encoding);
    }
    return (struct value){0};
}

void die_skip(const struct abbreviations *table, const struct abbreviation *abbreviation,
              struct cursor *cursor) {
    if (abbreviation->size >= 0)
        cursor_skip(cursor, (uint64_t)abbreviation->size);
    else
        die_value(table, abbreviation, cursor, ATTRIBUTE_COUNT);
}
