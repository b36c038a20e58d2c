#include "profile/paths.h"

#define UNNUMBERED UINT32_MAX

enum {
    ENTRIES_PER_TASK = 512,
    READ_AHEAD = 8
};

struct assignment {
    struct path_table *table;
    const struct names *names;
    struct entry *entries;
};

void path_table_clear(struct path_table *table) {
    shared_set_deinit(&table->known);
    for (size_t i = 0; table->arenas && i < workers_count(table->workers); i++)
        arena_deinit(&table->arenas[i]);
    free(TAKE(table->arenas));
    table->paths->count = 0;
}

static const struct path *intern(const struct assignment *assignment, struct arena *arena,
                                 const uint32_t *functions, uint32_t depth) {
    size_t size = depth * sizeof *functions;
    uint64_t hash = hash_bytes(functions, size);
    HOLD_SHARD(shard, &assignment->table->known, hash);
    struct hash_probe probe = hash_probe(hash);
    for (const struct path *path; (path = set_shard_next(shard, &probe));)
        if (path->depth == depth && memcmp(path->functions, functions, size) == 0)
            return path;
    struct path *path = arena_take(arena, sizeof *path + size);
    *path = (struct path){UNNUMBERED, depth, 0};
    while (path->self + 1 < path->depth &&
           names_function(assignment->names, functions[path->self])->kind == FUNCTION_INLINED)
        path->self++;
    memcpy(path->functions, functions, size);
    return set_shard_add(shard, hash, path);
}

static void assign_some(void *context, size_t start, size_t end, size_t worker) {
    const struct assignment *assignment = context;
    struct entry *entries = assignment->entries;
    struct arena arena = assignment->table->arenas[worker]; // its neighbours are being written
    AUTO_VEC u32_vec functions = {0};
    for (size_t i = start; i < end; i++) {
        if (i + READ_AHEAD < end)
            prefetch_bytes(entries[i + READ_AHEAD].key.stack, 128);
        functions.count = 0;
        names_append_functions(assignment->names, entries[i].key.stack, &functions);
        entries[i].path = intern(assignment, &arena, functions.items, (uint32_t)functions.count);
    }
    assignment->table->arenas[worker] = arena;
}

void paths_assign(struct path_table *table, const struct names *names, entry_vec *entries,
                  size_t first) {
    if (!table->arenas)
        table->arenas = NEW_ARRAY(struct arena, workers_count(table->workers));
    if (first == entries->count)
        return;
    workers_for_slices(table->workers, entries->count - first, ENTRIES_PER_TASK, assign_some,
                       &(struct assignment){table, names, entries->items + first});
    for (size_t i = first; i < entries->count; i++) {
        if (i + READ_AHEAD < entries->count)
            prefetch(entries->items[i + READ_AHEAD].path);
        struct path *path = (struct path *)entries->items[i].path;
        if (path->id != UNNUMBERED)
            continue;
        path->id = (uint32_t)table->paths->count;
        vec_push(table->paths, path);
    }
}
