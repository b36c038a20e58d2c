#include "runtime/python/lines.h"

// The forms of an entry since 3.11. Those below ONE_LINE keep the line, and have a byte of columns.
enum {
    FORM_ONE_LINE = 10, // to 12: the line grows by 0 to 2
    FORM_NO_COLUMNS = 13,
    FORM_LONG = 14,
    ENTRY_START = 0x80, // set in the first byte of an entry, and in no other
    NO_LINE_3_10 = -128
};

static void add_range(python_line_vec *lines, uint64_t size, uint32_t line) {
    uint64_t start = lines->count ? vec_last(lines)->end : 0;
    if (lines->count && vec_last(lines)->line == line)
        vec_last(lines)->end += size;
    else if (size)
        vec_push(lines, (struct python_line){start + size, line});
}

// Pairs of bytes: how much bytecode, and how the line changes.
void python_lines_decode_3_10(struct cursor table, uint32_t first_line, python_line_vec *lines) {
    for (uint32_t line = first_line; cursor_left(&table) >= 2;) {
        uint8_t size = cursor_u8(&table);
        int8_t change = (int8_t)cursor_u8(&table);
        if (change != NO_LINE_3_10)
            line = (uint32_t)((int64_t)line + change);
        add_range(lines, size, line);
    }
}

// Six bits in each byte, lowest first, while bit 6 is set. The sign is the lowest bit of all.
static uint32_t read_change(struct cursor *table) {
    uint32_t value = 0;
    uint8_t byte = 0x40;
    for (unsigned shift = 0; (byte & 0x40) && shift < 32; shift += 6) {
        byte = cursor_u8(table);
        value |= (uint32_t)(byte & 0x3f) << shift;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

void python_lines_decode(struct cursor table, uint32_t first_line, python_line_vec *lines) {
    for (uint32_t line = first_line; cursor_left(&table);) {
        uint8_t head = cursor_u8(&table);
        if (!(head & ENTRY_START))
            continue; // columns
        unsigned form = head >> 3 & 15;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG)
            line += read_change(&table);
        else if (form >= FORM_ONE_LINE && form < FORM_NO_COLUMNS)
            line += form - FORM_ONE_LINE;
        add_range(lines, 2 * (uint64_t)((head & 7) + 1), line);
    }
}

uint32_t python_line_at(const python_line_vec *lines, uint64_t offset) {
    size_t low = 0, high = lines->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lines->items[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < lines->count ? lines->items[low].line : 0;
}
