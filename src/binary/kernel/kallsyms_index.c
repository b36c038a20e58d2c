#include "binary/kernel/kallsyms_index.h"

#include "base/threads/once.h"

enum {
    PIECE_BYTES = 2048,
    SPOT_CHECKS = 32
};

// The lines that start in so many bytes.
struct piece {
    _Atomic(uint64_t) first; // the address of the first symbol from here on, or 0 until it is known
    _Atomic(struct kallsyms *) parsed;
};

struct kallsyms_index {
    struct bytes own, rest;
    size_t count;
    struct piece pieces[];
};

// Of the first line that starts at `offset` or later.
static size_t line_start(struct bytes text, size_t offset) {
    if (!offset || offset >= text.size)
        return min_u64(offset, text.size);
    const uint8_t *end = memchr(text.data + offset - 1, '\n', text.size - offset + 1);
    return end ? (size_t)(end + 1 - text.data) : text.size;
}

static struct bytes lines_between(struct bytes text, size_t from, size_t to) {
    from = line_start(text, from);
    return (struct bytes){text.data + from, line_start(text, to) - from};
}

static size_t start_of_modules(struct bytes text) {
    size_t low = 0, high = text.size;
    while (low < high) {
        size_t middle = low + (high - low) / 2, start = line_start(text, middle);
        struct bytes line = lines_between(text, start, start + 1);
        if (!line.size || memchr(line.data, '[', line.size))
            high = middle;
        else
            low = middle + 1;
    }
    return line_start(text, low);
}

// UINT64_MAX past the last symbol.
static uint64_t first_address(struct kallsyms_index *index, size_t number) {
    if (number >= index->count)
        return UINT64_MAX;
    uint64_t first = index->pieces[number].first;
    if (first)
        return first;
    for (size_t at = line_start(index->own, number * PIECE_BYTES); !first;) {
        struct bytes line = lines_between(index->own, at, at + 1);
        first = line.size ? kallsyms_line_address(line) : UINT64_MAX;
        at += line.size;
    }
    index->pieces[number].first = first;
    return first;
}

static bool seems_in_order(struct kallsyms_index *index) {
    uint64_t last = 0;
    for (size_t check = 0; check < SPOT_CHECKS; check++) {
        uint64_t address = first_address(index, (index->count - 2) * check / (SPOT_CHECKS - 1));
        if (address <= last || address == UINT64_MAX)
            return false;
        last = address;
    }
    return true;
}

struct kallsyms_index *kallsyms_index_create(struct bytes text) {
    size_t size = start_of_modules(text), count = size / PIECE_BYTES + 1;
    if (count <= SPOT_CHECKS)
        return NULL;
    AUTO(kallsyms_index) *index = mem_zeroed(1, sizeof *index + count * sizeof(struct piece));
    index->own = (struct bytes){text.data, size};
    index->rest = (struct bytes){text.data + size, text.size - size};
    index->count = count;
    return seems_in_order(index) ? TAKE(index) : NULL;
}

static void destroy_parsed(struct kallsyms *parsed) {
    if (parsed)
        kallsyms_deinit(parsed);
    free(parsed);
}

void kallsyms_index_destroy(struct kallsyms_index *index) {
    for (size_t i = 0; index && i < index->count; i++)
        destroy_parsed(index->pieces[i].parsed);
    free(index);
}

struct bytes kallsyms_index_rest(const struct kallsyms_index *index) {
    return index->rest;
}

// NULL if it has no symbol.
static const struct kallsyms_group *symbols_of_piece(struct kallsyms_index *index, size_t number) {
    struct piece *piece = &index->pieces[number];
    if (!piece->parsed) {
        struct kallsyms *parsed = NEW(struct kallsyms);
        kallsyms_parse(parsed,
                       lines_between(index->own, number * PIECE_BYTES, (number + 1) * PIECE_BYTES),
                       first_address(index, number + 1));
        KEEP_FIRST(&piece->parsed, parsed, destroy_parsed);
    }
    return kallsyms_group(piece->parsed, "");
}

const struct symbol_table *kallsyms_index_table(struct kallsyms_index *index, uint64_t address) {
    static const struct symbol_table empty;
    size_t low = 0, high = index->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(first_address(index, middle) <= address ? &low : &high) = middle;
    }
    const struct kallsyms_group *group = symbols_of_piece(index, low);
    return group ? &group->table : &empty;
}

uint64_t kallsyms_index_address(struct kallsyms_index *index, const char *name) {
    uint64_t address = 0;
    for (size_t i = 0; i < index->count && !address; i++) {
        const struct kallsyms_group *group = symbols_of_piece(index, i);
        address = group ? kallsyms_address(group, name) : 0;
    }
    return address;
}
