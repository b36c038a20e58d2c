// Finds and decodes the entries of a table. cfi_program.c runs their instructions.
#include "unwind/cfi.h"

#include <dwarf.h>

enum {
    FORMAT_BITS = 0x0f,
    BASE_BITS = 0x70,
    LINKER_INDEX_ENTRY_SIZE = 8,
    LONGEST_AUGMENTATION = 16
};

static uint64_t read_number(struct cursor *cursor, uint8_t encoding) {
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)cursor_i32(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case DW_EH_PE_uleb128:
        return cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)cursor_sleb128(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t cfi_read_address(struct cursor *cursor, uint8_t encoding) {
    uint64_t here = cursor_offset(cursor), number = read_number(cursor, encoding);
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        return here + number;
    if (encoding & BASE_BITS)
        cursor_fail(cursor);
    return number;
}

// What CIEs and FDEs begin with.
struct entry_head {
    struct cursor body;
    bool is_cie;
    uint64_t cie_address;
};

// Steps over the whole entry.
static struct entry_head read_head(const struct cfi_table *table, struct cursor *cursor) {
    uint64_t size = cursor_u32(cursor);
    bool wide = size == UINT32_MAX;
    if (wide)
        size = cursor_u64(cursor);
    struct entry_head head = {.body = cursor_slice(cursor, size)};
    uint64_t here = cursor_offset(&head.body);
    if (table->is_debug_frame) {
        uint64_t id = wide ? cursor_u64(&head.body) : cursor_u32(&head.body);
        head.is_cie = id == (wide ? UINT64_MAX : UINT32_MAX);
        head.cie_address = table->section.address + id;
    } else {
        uint64_t id = cursor_u32(&head.body);
        head.is_cie = id == 0;
        head.cie_address = here - id;
    }
    return head;
}

static void read_augmentation(const char *letters, struct cursor data, struct cfi_entry *entry) {
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->address_encoding = cursor_u8(&data);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'P')
            read_number(&data, cursor_u8(&data));
    }
}

static bool read_cie(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry) {
    struct cursor cursor = section_cursor(&table->section, address);
    struct entry_head head = read_head(table, &cursor);
    struct cursor *body = &head.body;
    uint8_t version = cursor_u8(body);
    const char *letters = (const char *)body->at;
    if (!head.is_cie || !memchr(letters, 0, min_u64(cursor_left(body), LONGEST_AUGMENTATION)))
        return false;
    cursor_string(body);
    if (version >= 4)
        cursor_skip(body, 2); // the sizes of an address and a segment
    *entry = (struct cfi_entry){.has_augmentation_data = *letters == 'z'};
    entry->code_unit = cursor_uleb128(body);
    entry->data_unit = cursor_sleb128(body);
    entry->return_column = version == 1 ? cursor_u8(body) : cursor_uleb128(body);
    struct cursor data = cursor_slice(body, *letters == 'z' ? cursor_uleb128(body) : 0);
    read_augmentation(letters, data, entry);
    if (table->is_32_bit && (entry->address_encoding & FORMAT_BITS) == DW_EH_PE_absptr)
        entry->address_encoding |= DW_EH_PE_udata4;
    entry->initial_instructions = *body;
    return !body->failed;
}

// Steps over the entry at the cursor. False if it is no FDE.
static bool read_fde(const struct cfi_table *table, struct cursor *cursor,
                     struct cfi_entry *entry) {
    struct entry_head head = read_head(table, cursor);
    struct cursor *body = &head.body;
    if (head.is_cie || !read_cie(table, head.cie_address, entry))
        return false;
    entry->start = cfi_read_address(body, entry->address_encoding);
    entry->end = entry->start + read_number(body, entry->address_encoding);
    if (entry->has_augmentation_data)
        cursor_skip(body, cursor_uleb128(body));
    entry->instructions = *body;
    return !body->failed;
}

static int compare_entries(const void *left, const void *right) {
    const struct cfi_index_entry *a = left, *b = right;
    return a->start != b->start ? compare_u64(a->start, b->start)
                                : compare_u64(a->entry_address, b->entry_address);
}

static void build_index(struct cfi_table *table) {
    struct cursor cursor = section_cursor(&table->section, table->section.address);
    while (cursor_left(&cursor)) {
        uint64_t entry_address = cursor_offset(&cursor);
        struct cfi_entry entry;
        // Linkers leave the entries of discarded functions at address 0 or -1.
        if (read_fde(table, &cursor, &entry) && entry.start && entry.start < entry.end)
            vec_push(&table->own_index, (struct cfi_index_entry){entry.start, entry_address});
    }
    vec_sort(&table->own_index, compare_entries);
    table->count = table->own_index.count;
}

struct linker_header {
    uint64_t eh_frame_address, count;
    const uint8_t *index; // NULL if there is none
};

static struct linker_header read_linker_header(struct section header) {
    struct cursor cursor = section_cursor(&header, header.address);
    uint8_t version = cursor_u8(&cursor), address_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor), index_encoding = cursor_u8(&cursor);
    struct linker_header found = {.eh_frame_address = cfi_read_address(&cursor, address_encoding)};
    if (version != 1 || cursor.failed)
        return (struct linker_header){0};
    found.count = read_number(&cursor, count_encoding);
    if (found.count && index_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        found.index = cursor_array(&cursor, found.count, LINKER_INDEX_ENTRY_SIZE);
    return found;
}

uint64_t cfi_eh_frame_address(struct section header) {
    return read_linker_header(header).eh_frame_address;
}

void cfi_table_init_eh_frame(struct cfi_table *table, struct section eh_frame,
                             struct section header, unsigned word_size) {
    struct linker_header linker = read_linker_header(header);
    *table = (struct cfi_table){.section = eh_frame,
                                .is_32_bit = word_size == 4,
                                .header = header,
                                .linker_index = linker.index,
                                .count = linker.count};
    if (!linker.index)
        build_index(table);
}

void cfi_table_init_debug_frame(struct cfi_table *table, struct section debug_frame,
                                unsigned word_size) {
    *table = (struct cfi_table){
        .section = debug_frame, .is_debug_frame = true, .is_32_bit = word_size == 4};
    build_index(table);
}

void cfi_table_deinit(struct cfi_table *table) {
    vec_free(&table->own_index);
}

static inline struct cfi_index_entry index_entry(const struct cfi_table *table, uint64_t position) {
    if (!table->linker_index)
        return table->own_index.items[position];
    const uint8_t *pair = table->linker_index + position * LINKER_INDEX_ENTRY_SIZE;
    return (struct cfi_index_entry){
        .start = table->header.address + (uint64_t)(int32_t)load_u32(pair),
        .entry_address = table->header.address + (uint64_t)(int32_t)load_u32(pair + 4),
    };
}

bool cfi_only_entry(const struct cfi_table *table, struct cfi_entry *entry) {
    return table->count == 1 && cfi_find(table, index_entry(table, 0).start, entry);
}

bool cfi_find(const struct cfi_table *table, uint64_t address, struct cfi_entry *entry) {
    if (!table->count)
        return false;
    uint64_t position = 0;
    for (uint64_t left = table->count; left > 1; left -= left / 2)
        position += index_entry(table, position + left / 2).start <= address ? left / 2 : 0;
    // The entry of an empty function has the same start as its neighbour's, and may hide it.
    for (uint64_t start = index_entry(table, position).start;; position--) {
        struct cursor cursor =
            section_cursor(&table->section, index_entry(table, position).entry_address);
        if (!read_fde(table, &cursor, entry))
            return false;
        if (entry->start != entry->end || !position ||
            index_entry(table, position - 1).start != start)
            return entry->start <= address && address < entry->end;
    }
}
