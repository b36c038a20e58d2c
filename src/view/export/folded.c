// "comm;root;...;leaf COUNT", in the order of each stack's first sample.
#include "base/containers/map.h"
#include "base/threads/parallel_print.h"
#include "view/export/export.h"
#include "view/export/spelling.h"

enum {
    LINES_PER_PART = 128,
    READ_AHEAD = 8
};

struct line {
    struct line_key {
        uint32_t comm, stack;
    } key;
    uint64_t count;
};

struct folded {
    const struct spelling *spelling;
    const struct line *lines;
    size_t count;
};

static void print_lines(void *context, size_t part, struct output *out) {
    const struct folded *folded = context;
    size_t end = min_u64((part + 1) * LINES_PER_PART, folded->count);
    for (const struct line *line = folded->lines + part * LINES_PER_PART;
         line < folded->lines + end; line++) {
        spelling_write_word(folded->spelling, line->key.comm, out);
        output_char(out, ';');
        spelling_write_stack(folded->spelling, line->key.stack, ';', out);
        output_char(out, ' ');
        output_decimal(out, line->count, 0);
        output_char(out, '\n');
    }
}

void export_folded(const struct export_request *request, struct output *out) {
    AUTO(spelling) *spelling = spelling_create(request->profile, escape_folded);
    spelling->for_people = true;
    CLEANUP(map_deinit) struct map lines = MAP_OF(struct line, key);
    const char *comm = NULL;
    struct line_key key = {0};
    VEC_EACH (entry, &request->profile->entries) {
        if (vec_last(&request->profile->entries) - entry >= READ_AHEAD)
            prefetch_bytes(entry[READ_AHEAD].path, 256);
        uint64_t count = weight_of(&entry->weights, request->weight);
        if (!count || !export_includes(request, entry))
            continue;
        if (entry->key.comm != comm) {
            comm = entry->key.comm;
            key.comm = spelling_word(spelling, comm);
        }
        key.stack = spelling_stack(spelling, entry->path);
        ((struct line *)map_upsert(&lines, &key, NULL))->count += count;
    }
    parallel_print(request->profile->workspace->workers,
                   (lines.count + LINES_PER_PART - 1) / LINES_PER_PART, print_lines,
                   &(struct folded){spelling, lines.items, lines.count}, out);
}
