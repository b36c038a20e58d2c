#include "analysis/annotation/hits.h"

#include "base/containers/map.h"

static void add_hit(struct map *hits, const struct profile *profile, const struct entry *entry,
                    const struct function *function) {
    const struct stack *stack = entry->key.stack;
    for (uint32_t i = 0; i < stack->depth; i++) {
        uint32_t id = stack->locations[i];
        const struct location *location = stacks_location(profile->workspace->stacks, id);
        if (location->module != function->module ||
            place_symbol(names_place(profile->names, id)) != function)
            continue;
        bool exact = location->kind == LOCATION_EXACT;
        uint64_t offset = location->offset - !exact;
        struct hit *hit = map_upsert(hits, &offset, NULL);
        hit->exact |= exact;
        bool self = entry_symbol(profile, entry) == function;
        weights_add(self ? &hit->cost.self : &hit->cost.calls, &entry->weights);
        return;
    }
}

static int by_offset(const void *a, const void *b) {
    return compare_u64(((const struct hit *)a)->offset, ((const struct hit *)b)->offset);
}

hit_vec hits_collect(const struct rows *rows, const struct function *function) {
    CLEANUP(map_deinit) struct map found = MAP_OF(struct hit, offset);
    VEC_EACH (entry, &rows->profile->entries)
        if (rows_include(rows, entry) && path_position(entry->path, function) < entry->path->depth)
            add_hit(&found, rows->profile, entry, function);
    hit_vec hits = {0};
    MAP_EACH (struct hit, hit, &found)
        vec_push(&hits, *hit);
    vec_sort(&hits, by_offset);
    return hits;
}

const struct function *enclosing_symbol(const struct rows *rows, const struct function *function) {
    if (function->kind != FUNCTION_INLINED)
        return function->kind == FUNCTION_MARKER ? NULL : function;
    const struct profile *profile = rows->profile;
    AUTO_FREE uint64_t *weights = NEW_ARRAY(uint64_t, names_function_count(profile->names));
    const struct function *heaviest = NULL;
    VEC_EACH (entry, &profile->entries) {
        if (!rows_include(rows, entry))
            continue;
        const struct path *path = entry->path;
        for (uint32_t at = path_position(path, function); at < path->depth; at++) {
            const struct function *outer = profile_function(profile, path->functions[at]);
            if (outer->kind == FUNCTION_INLINED)
                continue;
            weights[outer->id] += entry->weights.scaled;
            if (!heaviest || weights[outer->id] > weights[heaviest->id])
                heaviest = outer;
            break;
        }
    }
    return heaviest;
}
