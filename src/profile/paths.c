#include "profile/paths.h"

enum {
    SLICE_ENTRIES = 1024,
    SLICES_AHEAD = 8,
    READ_AHEAD = 8
};

struct slice {
    struct task task;
    const struct names *names;
    struct entry *entries;
    size_t count;
    u32_vec functions; // of one entry after another
    struct spelt {
        uint64_t hash;
        uint32_t depth;
    } spelt[SLICE_ENTRIES];
};

void path_table_clear(struct path_table *table) {
    arena_deinit(&table->arena);
    hash_index_deinit(&table->index);
    table->paths->count = 0;
    *table = (struct path_table){.paths = table->paths};
}

static const struct path *intern(struct path_table *table, const struct names *names,
                                 const uint32_t *functions, const struct spelt *spelt) {
    size_t size = spelt->depth * sizeof *functions;
    struct hash_probe probe = hash_probe(spelt->hash);
    while (hash_index_next(&table->index, &probe)) {
        const struct path *path = table->paths->items[probe.position];
        if (path->depth == spelt->depth && memcmp(path->functions, functions, size) == 0)
            return path;
    }
    struct path *path = arena_alloc(&table->arena, sizeof *path + size);
    *path = (struct path){(uint32_t)table->paths->count, spelt->depth, 0};
    while (path->self + 1 < path->depth &&
           names_function(names, functions[path->self])->kind == FUNCTION_INLINED)
        path->self++;
    memcpy(path->functions, functions, size);
    hash_index_add(&table->index, spelt->hash, path->id);
    vec_push(table->paths, path);
    return path;
}

static void spell_slice(void *context, size_t worker) {
    (void)worker;
    struct slice *slice = context;
    slice->functions.count = 0;
    for (size_t i = 0; i < slice->count; i++) {
        if (i + READ_AHEAD < slice->count)
            prefetch_bytes(slice->entries[i + READ_AHEAD].key.stack, 128);
        size_t start = slice->functions.count;
        names_append_functions(slice->names, slice->entries[i].key.stack, &slice->functions);
        uint32_t depth = (uint32_t)(slice->functions.count - start);
        slice->spelt[i] = (struct spelt){
            hash_bytes(slice->functions.items + start, depth * sizeof(uint32_t)), depth};
    }
}

static void intern_slice(struct path_table *table, const struct slice *slice) {
    const uint32_t *functions = slice->functions.items;
    for (size_t i = 0; i < slice->count; functions += slice->spelt[i++].depth) {
        if (i + READ_AHEAD < slice->count)
            hash_index_prefetch(&table->index, slice->spelt[i + READ_AHEAD].hash);
        slice->entries[i].path = intern(table, slice->names, functions, &slice->spelt[i]);
    }
}

// Workers spell a few slices ahead. Paths are numbered here, in the order of the entries.
void paths_assign(struct path_table *table, const struct names *names, struct workers *workers,
                  entry_vec *entries, size_t first) {
    size_t count = (entries->count - first + SLICE_ENTRIES - 1) / SLICE_ENTRIES;
    size_t ring_size = min_u64(count, SLICES_AHEAD), started = 0;
    AUTO_FREE struct slice *ring = NEW_ARRAY(struct slice, ring_size);
    for (size_t done = 0; done < count; done++) {
        for (; started < count && started < done + ring_size; started++) {
            struct slice *slice = &ring[started % ring_size];
            size_t start = first + started * SLICE_ENTRIES;
            slice->task = (struct task){.run = spell_slice, .context = slice};
            slice->names = names;
            slice->entries = entries->items + start;
            slice->count = min_u64(SLICE_ENTRIES, entries->count - start);
            workers_start(workers, &slice->task);
        }
        workers_wait(workers, &ring[done % ring_size].task);
        intern_slice(table, &ring[done % ring_size]);
    }
    for (size_t i = 0; i < ring_size; i++)
        vec_free(&ring[i].functions);
}
