#include "binary/jit/code.h"

#include "base/text.h"
#include "binary/text_lines.h"

// V8, known by what it pads the header with, counts lines from the start of the ELF file that perf
// would wrap the code in.
#define V8_PADDING 0xdeadbeef
#define V8_LINE_BIAS 64

enum {
    JITDUMP_MAGIC = 0x4a695444,
    JITDUMP_HEADER_SIZE = 40,
    JITDUMP_TIME_IN_CYCLES = 1,
    RECORD_HEADER_SIZE = 16,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_LINES = 2,
    RECORD_UNWINDING = 4
};

struct indexed_load {
    uint64_t index; // the JIT's own number
    size_t position;
};

// START SIZE NAME
size_t perf_map_parse(struct jit_code *code, struct output *text, size_t *bad_lines) {
    char *start = (char *)output_string(text), *end = start + text->size, *at = start;
    const char *last_break = memrchr(start, '\n', text->size);
    for (char *line; (line = next_line(&at, end));) {
        uint64_t address, size;
        if (!*line || *line == '#')
            continue;
        if (next_hex(&line, &address) && next_hex(&line, &size))
            vec_push(&code->table.symbols,
                     (struct symbol){.name = arena_string(&code->arena, line, strlen(line)),
                                     .start = address,
                                     .size = size});
        else
            *bad_lines += at <= end; // the last may be half written
    }
    return last_break ? (size_t)(last_break + 1 - start) : 0;
}

static void add_reused(range_vec *reused, uint64_t start, uint64_t end) {
    if (start >= end)
        return;
    if (reused->count && vec_last(reused)->end >= start)
        vec_last(reused)->end = max_u64(vec_last(reused)->end, end);
    else
        vec_push(reused, (struct range){.start = start, .end = end});
}

void perf_map_find_reused(struct jit_code *code) {
    const struct symbol *symbols = code->table.symbols.items;
    AUTO_VEC range_vec lines = {0};
    symbol_table_list_ranges(&code->table, &lines);
    ranges_sort(&lines);
    code->reused.count = 0;
    struct range furthest = {0}; // of the lines so far, the one that ends last
    VEC_EACH (line, &lines) {
        if (line->start < furthest.end &&
            !str_equal(symbols[line->item].name, symbols[furthest.item].name))
            add_reused(&code->reused, line->start, min_u64(line->end, furthest.end));
        if (line->end > furthest.end)
            furthest = *line;
    }
}

static void drop_unclaimed_lines(struct jit_code *code) {
    code->lines.count -= code->unclaimed_lines;
    code->unclaimed_lines = 0;
}

static bool is_text(const char *name) {
    while (*name) {
        uint32_t character = utf8_next(&name);
        if (character < ' ' || character == REPLACEMENT_CHARACTER)
            return false;
    }
    return true;
}

// Node 20 writes freed memory in place of a script's name, so a table counts only if all is sound.
static bool read_lines(struct jit_code *code, struct cursor *record) {
    uint64_t start = cursor_u64(record) + code->line_bias;
    const char *file = "";
    for (uint64_t count = cursor_u64(record); count; count--) {
        uint64_t address = cursor_u64(record);
        uint32_t line = cursor_u32(record);
        cursor_skip(record, 4); // discriminator
        const char *name = cursor_string(record);
        bool repeats = str_equal(name, "\xff") || str_equal(name, file);
        if (record->failed || address - start > UINT32_MAX || (!repeats && !is_text(name)))
            return false;
        if (!repeats)
            file = arena_string(&code->arena, name, strlen(name));
        vec_push(&code->lines, (struct jit_line){address - start, file, line});
        code->unclaimed_lines++;
    }
    return cursor_left(record) < 8; // padding
}

static void read_unwinding(struct jit_code *code, struct cursor *record) {
    uint64_t size = cursor_u64(record), header_size = cursor_u64(record);
    cursor_skip(record, 8); // how much of it the JIT keeps in memory
    const uint8_t *bytes = cursor_bytes(record, size);
    code->unclaimed_eh_frame = (struct bytes){0};
    if (bytes && header_size < size)
        code->unclaimed_eh_frame =
            (struct bytes){arena_copy(&code->arena, bytes, size - header_size), size - header_size};
}

static void read_load(struct jit_code *code, struct cursor *record, uint64_t time) {
    cursor_skip(record, 16); // pid, tid and a second copy of the address
    uint64_t address = cursor_u64(record), size = cursor_u64(record), index = cursor_u64(record);
    const char *name = cursor_string(record);
    const uint8_t *bytes = cursor_bytes(record, size);
    struct bytes eh_frame = code->unclaimed_eh_frame;
    code->unclaimed_eh_frame = (struct bytes){0};
    if (!bytes || !size)
        return;
    name = *name ? arena_string(&code->arena, name, strlen(name)) : "[unnamed]";
    struct indexed_load *known = map_upsert(&code->by_index, &index, NULL);
    known->position = code->bodies.count;
    vec_push(&code->table.symbols,
             (struct symbol){.name = name, .start = code->next_offset, .size = size});
    vec_push(&code->bodies,
             (struct jit_body){arena_copy(&code->arena, bytes, size), eh_frame,
                               code->lines.count - code->unclaimed_lines, code->unclaimed_lines});
    vec_push(&code->loads,
             (struct jit_load){time, address, size, code->next_offset, code->time_in_cycles});
    code->unclaimed_lines = 0;
    code->next_offset += round_up(size + 1, 16);
}

static void read_move(struct jit_code *code, struct cursor *record, uint64_t time) {
    cursor_skip(record, 24); // pid, tid and the old address, twice
    uint64_t address = cursor_u64(record);
    cursor_skip(record, 8); // the size, which does not change
    uint64_t index = cursor_u64(record);
    const struct indexed_load *known = map_find(&code->by_index, &index);
    if (!known || record->failed)
        return;
    const struct symbol *moved = &code->table.symbols.items[known->position];
    vec_push(&code->loads,
             (struct jit_load){time, address, moved->size, moved->start, code->time_in_cycles});
}

static size_t read_header(struct jit_code *code, struct cursor *file, bool *damaged) {
    uint32_t magic = cursor_u32(file);
    code->swap = file->swap = magic != JITDUMP_MAGIC;
    cursor_skip(file, 4); // version
    uint32_t size = cursor_u32(file);
    code->machine = (uint16_t)cursor_u32(file);
    code->line_bias = cursor_u32(file) == V8_PADDING ? V8_LINE_BIAS : 0;
    cursor_skip(file, 12); // pid and time
    code->time_in_cycles = cursor_u64(file) & JITDUMP_TIME_IN_CYCLES;
    *damaged = !file->failed && (size < JITDUMP_HEADER_SIZE ||
                                 (code->swap && __builtin_bswap32(magic) != JITDUMP_MAGIC));
    cursor_seek(file, size);
    code->has_header = !file->failed && !*damaged;
    code->by_index = MAP_OF(struct indexed_load, index);
    return code->has_header ? size : 0;
}

size_t jitdump_parse(struct jit_code *code, struct bytes bytes, bool *damaged) {
    struct cursor file = cursor_over(bytes.data, bytes.size);
    file.swap = code->has_header && code->swap;
    size_t done = code->has_header ? 0 : read_header(code, &file, damaged);
    while (code->has_header && cursor_left(&file) >= RECORD_HEADER_SIZE) {
        uint32_t kind = cursor_u32(&file), size = cursor_u32(&file);
        uint64_t time = cursor_u64(&file);
        *damaged = size < RECORD_HEADER_SIZE;
        struct cursor record = cursor_slice(&file, size - RECORD_HEADER_SIZE);
        if (*damaged || file.failed)
            break;
        if (kind == RECORD_LINES)
            drop_unclaimed_lines(code);
        if (kind == RECORD_LOAD)
            read_load(code, &record, time);
        else if (kind == RECORD_MOVE)
            read_move(code, &record, time);
        else if (kind == RECORD_UNWINDING)
            read_unwinding(code, &record);
        else if (kind == RECORD_LINES && !read_lines(code, &record))
            drop_unclaimed_lines(code);
        done += size;
    }
    return done;
}

const struct jit_line *jit_code_line(const struct jit_code *code, const struct symbol *symbol,
                                     uint64_t offset) {
    if (!code->bodies.count)
        return NULL;
    const struct jit_body *body = &code->bodies.items[symbol - code->table.symbols.items];
    const struct jit_line *found = NULL;
    for (size_t i = 0; i < body->line_count; i++) {
        const struct jit_line *line = &code->lines.items[body->first_line + i];
        if (!found || line->distance <= offset - symbol->start)
            found = line;
    }
    return found && *found->file ? found : NULL;
}

void jit_code_deinit(struct jit_code *code) {
    symbol_table_deinit(&code->table);
    arena_deinit(&code->arena);
    vec_free(&code->reused);
    vec_free(&code->bodies);
    vec_free(&code->loads);
    vec_free(&code->lines);
    map_deinit(&code->by_index);
}
