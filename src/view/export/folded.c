// "comm;root;...;leaf COUNT", in the order of each stack's first sample.
#include "base/containers/map.h"
#include "view/export/export.h"
#include "view/export/spelling.h"

struct line {
    struct line_key {
        uint32_t comm, stack;
    } key;
    uint64_t count;
};

void export_folded(const struct export_request *request, struct output *out) {
    AUTO(spelling) *spelling = spelling_create(request->profile, escape_folded);
    spelling->for_people = true;
    CLEANUP(map_deinit) struct map lines = MAP_OF(struct line, key);
    const char *comm = NULL;
    struct line_key key = {0};
    VEC_EACH (entry, &request->profile->entries) {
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
    MAP_EACH (struct line, line, &lines) {
        spelling_write_word(spelling, line->key.comm, out);
        output_char(out, ';');
        spelling_write_stack(spelling, line->key.stack, ';', out);
        output_char(out, ' ');
        output_decimal(out, line->count, 0);
        output_char(out, '\n');
    }
}
