#include "binary/dwarf/unit.h"

enum {
    MOST_RANGES = 1 << 24 // entries may share a list, so the file's size is no bound
};

const char *const dwarf_part_names[PART_COUNT] = {
    [PART_INFO] = ".debug_info",
    [PART_STRINGS] = ".debug_str",
    [PART_ABBREVIATIONS] = ".debug_abbrev",
    [PART_LINE_STRINGS] = ".debug_line_str",
    [PART_STRING_OFFSETS] = ".debug_str_offsets",
    [PART_ADDRESSES] = ".debug_addr",
    [PART_OLD_RANGES] = ".debug_ranges",
    [PART_RANGE_LISTS] = ".debug_rnglists",
};

void dwarf_file_init(struct dwarf_file *file, const struct image *image, const char *suffix) {
    *file = (struct dwarf_file){.image = image};
    for (size_t i = 0; i < PART_COUNT; i++) {
        AUTO_FREE char *name = str_format("%s%s", dwarf_part_names[i], suffix);
        file->parts[i] = image_section_bytes(image, name);
    }
}

static struct cursor part_from(const struct dwarf_file *file, enum dwarf_part part,
                               uint64_t offset) {
    struct cursor cursor = image_cursor(file->image, file->parts[part]);
    cursor_skip(&cursor, offset);
    return cursor;
}

static bool read_header(struct unit *unit, struct cursor *header) {
    struct encoding *encoding = &unit->encoding;
    encoding->version = cursor_u16(header);
    uint8_t type = encoding->version >= 5 ? cursor_u8(header) : DW_UT_compile;
    if (encoding->version >= 5)
        encoding->address_size = cursor_u8(header);
    unit->abbreviations_start = read_sized(header, encoding->offset_size);
    if (encoding->version < 5)
        encoding->address_size = cursor_u8(header);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->split_id = cursor_u64(header);
    unit->may_have_code = type != DW_UT_partial;
    return !header->failed && encoding->version >= 2 && encoding->version <= 5 &&
           (encoding->address_size == 4 || encoding->address_size == 8) && type != DW_UT_type &&
           type != DW_UT_split_type;
}

void dwarf_file_list_units(struct dwarf_file *file) {
    for (struct cursor all = part_from(file, PART_INFO, 0); cursor_left(&all);) {
        struct unit unit = {.file = file, .start = cursor_offset(&all)};
        struct cursor header = read_with_length(&all, &unit.encoding.offset_size);
        if (!read_header(&unit, &header))
            continue;
        unit.end = cursor_offset(&all);
        unit.first_entry = unit.end - cursor_left(&header);
        vec_push(&file->units, unit);
    }
}

void dwarf_file_deinit(struct dwarf_file *file) {
    VEC_EACH (unit, &file->units) {
        free(unit->root);
        vec_free(&unit->parents);
        abbreviations_deinit(&unit->abbreviations);
    }
    vec_free(&file->units);
}

static int compare_to_unit(const void *key, const void *item) {
    uint64_t offset = *(const uint64_t *)key;
    const struct unit *unit = item;
    return (offset >= unit->end) - (offset < unit->start);
}

struct unit *dwarf_file_unit_at(const struct dwarf_file *file, uint64_t offset) {
    if (!file || !file->units.count)
        return NULL;
    return bsearch(&offset, file->units.items, file->units.count, sizeof(struct unit),
                   compare_to_unit);
}

struct cursor unit_entries(const struct unit *unit, uint64_t offset) {
    struct cursor cursor =
        image_cursor(unit->file->image, bytes_part(unit->file->parts[PART_INFO], 0, unit->end));
    cursor_skip(&cursor, offset);
    return cursor;
}

static uint64_t table_item(const struct unit *unit, enum dwarf_part part, uint64_t base,
                           uint64_t index, unsigned size) {
    struct cursor table = part_from(unit->file, part, base);
    cursor_array(&table, index, size);
    return read_sized(&table, size);
}

static uint64_t indexed_address(const struct unit *unit, uint64_t index) {
    return table_item(unit, PART_ADDRESSES, unit->addresses_base, index,
                      unit->encoding.address_size);
}

static uint64_t address_of(const struct unit *unit, struct value value) {
    return value.kind == VALUE_ADDRESS_INDEX ? indexed_address(unit, value.number) : value.number;
}

static void read_bases(struct unit *unit) {
    const struct unit *skeleton = unit->file->skeleton;
    const struct value *at = unit->root->at;
    if (!skeleton) {
        unit->addresses_base = at[AT_ADDRESSES_BASE].number;
        unit->strings_base = at[AT_STRINGS_BASE].number;
        unit->lists_base = at[AT_LISTS_BASE].number;
        unit->base_address = address_of(unit, at[AT_LOW_PC]);
        return;
    }
    unit->addresses_base = skeleton->addresses_base;
    unit->base_address = skeleton->base_address;
    unit->old_ranges_base = skeleton->root->at[AT_SPLIT_RANGES_BASE].number;
    // A split unit's own tables start right after their headers.
    uint64_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;
    unit->strings_base = unit->encoding.version >= 5 ? length_size + 4 : 0;
    unit->lists_base = length_size + 8;
}

static struct cursor abbreviations_of(const struct unit *unit) {
    return part_from(unit->file, PART_ABBREVIATIONS, unit->abbreviations_start);
}

// `whole` is its table of abbreviations, or NULL.
static const struct die *read_root(struct unit *unit, const struct abbreviations *whole) {
    if (once_begin(&unit->root_read)) {
        // Most units are only asked where their code is, which needs just one abbreviation.
        struct cursor entries = unit_entries(unit, unit->first_entry), peek = entries;
        CLEANUP(abbreviations_deinit) struct abbreviations one = {0};
        if (!whole)
            abbreviations_read(&one, abbreviations_of(unit), unit->encoding, read_uleb(&peek));
        const struct abbreviations *table = whole ?: &one;
        const struct abbreviation *abbreviation = die_begin(table, &entries);
        unit->root = NEW(struct die);
        if (abbreviation)
            die_read(table, abbreviation, &entries, unit->root);
        unit->split_id = unit->split_id ?: unit->root->at[AT_SPLIT_ID].number;
        read_bases(unit);
        once_end(&unit->root_read);
    }
    return unit->root;
}

const struct die *unit_root(struct unit *unit) {
    return read_root(unit, NULL);
}

const struct abbreviations *unit_abbreviations(struct unit *unit) {
    if (once_begin(&unit->abbreviations_read)) {
        abbreviations_read(&unit->abbreviations, abbreviations_of(unit), unit->encoding, 0);
        once_end(&unit->abbreviations_read);
    }
    read_root(unit, &unit->abbreviations);
    return &unit->abbreviations;
}

const char *unit_string(const struct unit *unit, struct value value) {
    const struct dwarf_file *file = unit->file;
    switch (value.kind) {
    case VALUE_TEXT:
        return *(const char *)(uintptr_t)value.number ? (const char *)(uintptr_t)value.number
                                                      : NULL;
    case VALUE_STRING:
        return bytes_string(file->parts[PART_STRINGS], value.number);
    case VALUE_LINE_STRING:
        return bytes_string(file->parts[PART_LINE_STRINGS], value.number);
    case VALUE_SHARED_STRING:
        return file->shared ? bytes_string(file->shared->parts[PART_STRINGS], value.number) : NULL;
    case VALUE_STRING_INDEX:
        return bytes_string(file->parts[PART_STRINGS],
                            table_item(unit, PART_STRING_OFFSETS, unit->strings_base, value.number,
                                       unit->encoding.offset_size));
    default:
        return NULL;
    }
}

static void add_range(range_vec *ranges, uint64_t start, uint64_t end, uint32_t item) {
    if (is_linked_code(start, end))
        vec_push(ranges, (struct range){start, end, item});
}

static void add_old_ranges(const struct unit *unit, uint64_t offset, uint32_t item,
                           range_vec *ranges) {
    unsigned size = unit->encoding.address_size;
    struct cursor list = part_from(unit->file, PART_OLD_RANGES, unit->old_ranges_base + offset);
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = read_sized(&list, size), end = read_sized(&list, size);
        if (!start && !end)
            return;
        if (start == (size == 8 ? UINT64_MAX : UINT32_MAX))
            base = end;
        else
            add_range(ranges, base + start, base + end, item);
    }
}

static void add_range_list(const struct unit *unit, uint64_t offset, uint32_t item,
                           range_vec *ranges) {
    unsigned size = unit->encoding.address_size;
    struct cursor list = part_from(unit->file, PART_RANGE_LISTS, offset);
    for (uint64_t base = unit->base_address, start, end;;) {
        switch (cursor_u8(&list)) {
        case DW_RLE_base_addressx:
            base = indexed_address(unit, read_uleb(&list));
            continue;
        case DW_RLE_base_address:
            base = read_sized(&list, size);
            continue;
        case DW_RLE_startx_endx:
            start = indexed_address(unit, read_uleb(&list));
            end = indexed_address(unit, read_uleb(&list));
            break;
        case DW_RLE_startx_length:
            start = indexed_address(unit, read_uleb(&list));
            end = start + read_uleb(&list);
            break;
        case DW_RLE_offset_pair:
            start = base + read_uleb(&list);
            end = base + read_uleb(&list);
            break;
        case DW_RLE_start_end:
            start = read_sized(&list, size);
            end = read_sized(&list, size);
            break;
        case DW_RLE_start_length:
            start = read_sized(&list, size);
            end = start + read_uleb(&list);
            break;
        default:
            return;
        }
        add_range(ranges, start, end, item);
    }
}

void unit_add_ranges(const struct unit *unit, const struct die *entry, uint32_t item,
                     range_vec *ranges) {
    struct value list = entry->at[AT_RANGES], high = entry->at[AT_HIGH_PC];
    if (ranges->count > MOST_RANGES)
        return;
    if (list.kind == VALUE_LIST_INDEX) {
        uint64_t offset = table_item(unit, PART_RANGE_LISTS, unit->lists_base, list.number,
                                     unit->encoding.offset_size);
        add_range_list(unit, unit->lists_base + offset, item, ranges);
    } else if (list.kind) {
        (unit->encoding.version >= 5 ? add_range_list : add_old_ranges)(unit, list.number, item,
                                                                        ranges);
    } else if (high.kind) {
        uint64_t start = address_of(unit, entry->at[AT_LOW_PC]);
        add_range(ranges, start,
                  high.kind == VALUE_NUMBER ? start + high.number : address_of(unit, high), item);
    }
}
