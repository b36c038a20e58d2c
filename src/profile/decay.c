// Lets a live profile forget, so that its memory follows what is running and not what has run.
#include "profile/builder.h"

enum {
    SMALLEST_WORTH_COMPACTING = 1 << 14,
    FEWEST_NEW_MODULES = 32,
    // Roughly what compacting frees.
    BYTES_PER_ITEM = 256,
    BYTES_PER_MODULE = 4096
};

static uint64_t fade(uint64_t value, double keep) {
    return (uint64_t)((long double)value * keep);
}

// An entry fades out when less than about a tenth of a sample is left. Until then it counts as
// one, as a row without samples would be a riddle.
static void fade_weights(struct weights *weights, double keep, uint64_t least_scaled) {
    *weights =
        (struct weights){max_u64(fade(weights->samples, keep), 1), fade(weights->period, keep),
                         fade(weights->scaled, keep), fade(weights->time_ns, keep)};
    if (weights->scaled <= least_scaled)
        *weights = (struct weights){0};
}

static bool has_weight(const struct profile *profile, const struct entry *entry) {
    (void)profile;
    return entry->weights.samples;
}

static size_t size_of(const struct profile *profile) {
    const struct stacks *stacks = profile->workspace->stacks;
    return (size_t)stacks_count(stacks) + stacks_location_count(stacks) +
           profile->builder->entries.details.count;
}

static uint32_t move_location(const struct stacks *from, struct stacks *to, uint32_t location) {
    return stacks_intern_location(to, stacks_location(from, location));
}

// Moves what the entries still use to new tables, and drops the old ones with all their names.
static void compact(struct profile *profile) {
    struct profile_builder *builder = profile->builder;
    AUTO(stacks) *old = profile->workspace->stacks;
    struct stacks *stacks = profile->workspace->stacks = stacks_create();
    profile->workspace->stacks_generation++;
    CLEANUP(map_deinit) struct map old_details = builder->entries.details;
    builder->entries.details = MAP_OF(struct stored_detail, detail);

    AUTO_VEC u32_vec moved = {0};
    VEC_EACH (entry, &profile->entries) {
        uint32_t depth = entry->key.stack->depth;
        moved.count = 0;
        for (uint32_t i = 0; i < depth; i++)
            vec_push(&moved, move_location(old, stacks, entry->key.stack->locations[i]));
        entry->key.stack =
            stacks_intern(stacks, moved.items, depth, stacks_hash(moved.items, depth));
        entry->path = NULL;
        if (!entry->key.detail)
            continue;
        struct entry_detail detail =
            *(struct entry_detail *)map_at(&old_details, entry->key.detail - 1);
        if (profile->options.dimensions & BY_BRANCH)
            detail.branch_target = move_location(old, stacks, detail.branch_target);
        entry->key.detail = entry_table_intern_detail(&builder->entries, &detail);
    }
    names_destroy(profile->names);
    profile->names = names_create(stacks, profile->options.detail, profile->workspace->workers);
    builder->entries.sink.names = profile->names;
    path_table_clear(&builder->paths);
    builder->named_entries = 0;
    profile_keep_entries(profile, has_weight); // for the index, as the keys have changed
    builder->size_when_compacted = size_of(profile);
}

void profile_decay(struct profile *profile, double keep) {
    entry_table_settle(&profile->builder->entries);
    AUTO_FREE uint64_t *least_scaled = NEW_ARRAY(uint64_t, profile->events.count);
    AUTO_FREE struct weights *kept = NEW_ARRAY(struct weights, profile->events.count);
    VEC_EACH (entry, &profile->entries)
        weights_add(&kept[entry->key.event], &entry->weights);
    // What the filters left out has no entries, and fades as one.
    for (size_t i = 0; i < profile->events.count; i++) {
        struct weights *total = &profile->events.items[i].total;
        least_scaled[i] = total->samples ? total->scaled / total->samples / 10 : 0;
        *total = (struct weights){fade(total->samples - kept[i].samples, keep),
                                  fade(total->period - kept[i].period, keep),
                                  fade(total->scaled - kept[i].scaled, keep),
                                  fade(total->time_ns - kept[i].time_ns, keep)};
    }
    VEC_EACH (entry, &profile->entries) {
        fade_weights(&entry->weights, keep, least_scaled[entry->key.event]);
        weights_add(&profile->events.items[entry->key.event].total, &entry->weights);
    }
    profile_keep_entries(profile, has_weight);
}

static void release_modules(struct profile *profile) {
    const struct stacks *stacks = profile->workspace->stacks;
    CLEANUP(map_deinit) struct map used = MODULE_SET;
    VEC_EACH (entry, &profile->entries) {
        const struct stack *stack = entry->key.stack;
        for (uint32_t i = 0; i < stack->depth; i++)
            map_upsert(&used, &stacks_location(stacks, stack->locations[i])->module, NULL);
        if (profile->options.dimensions & BY_BRANCH)
            map_upsert(
                &used,
                &stacks_location(stacks, profile_detail(profile, entry)->branch_target)->module,
                NULL);
    }
    stream_release_modules(profile->builder->stream, &used);
}

// Waiting for growth by a share of the size keeps the cost for each sample constant.
void profile_compact(struct profile *profile) {
    struct profile_builder *builder = profile->builder;
    const struct modules *modules = profile->workspace->modules;
    if (size_of(profile) <= 2 * max_u64(builder->size_when_compacted, SMALLEST_WORTH_COMPACTING) &&
        modules_count(modules) <= builder->modules_when_compacted * 5 / 4 + FEWEST_NEW_MODULES)
        return;
    entry_table_settle(&profile->builder->entries);
    size_t freed = size_of(profile) * BYTES_PER_ITEM + modules_count(modules) * BYTES_PER_MODULE;
    compact(profile);
    release_modules(profile);
    mem_give_back(freed);
    builder->modules_when_compacted = modules_count(modules);
}
