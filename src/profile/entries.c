#include "profile/entries.h"

enum {
    ADDITIONS_AT_ONCE = 64
};

static inline uint64_t hash_key(const struct entry_key *key) {
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *key; at += sizeof sum)
        sum = sum * HASH_MULTIPLIER + load_u64((const uint8_t *)key + at);
    return hash_u64(sum);
}

static struct entry *entry_for(struct entry_table *table, const struct entry_key *key,
                               uint64_t hash) {
    struct profile *profile = table->profile;
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&table->index, &probe))
        if (memcmp(&profile->entries.items[probe.position].key, key, sizeof *key) == 0)
            return &profile->entries.items[probe.position];
    hash_index_add(&table->index, hash, profile->entries.count);
    vec_push(&profile->entries, (struct entry){.key = *key});
    return vec_last(&profile->entries);
}

// Finding an entry misses the cache twice. For a run of samples, those misses can overlap.
static void apply_run(struct entry_table *table, const struct addition *additions, size_t count) {
    struct profile *profile = table->profile;
    uint64_t hashes[ADDITIONS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_key(&additions[i].key);
        hash_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct hash_probe probe = hash_probe(hashes[i]);
        if (hash_index_next(&table->index, &probe))
            prefetch_bytes(&profile->entries.items[probe.position], sizeof(struct entry));
    }
    for (size_t i = 0; i < count; i++) {
        const struct weights *weights = &additions[i].weights;
        struct entry *entry = entry_for(table, &additions[i].key, hashes[i]);
        weights_add(&entry->weights, weights);
        if (profile->options.moments)
            vec_push(&profile->moments,
                     (struct moment){additions[i].time, weights->period, weights->time_ns,
                                     (uint32_t)(entry - profile->entries.items)});
    }
}

static void want_names(struct entry_table *table) {
    struct profile *profile = table->profile;
    while (table->wanted < profile->entries.count) {
        const struct entry *entry = &profile->entries.items[table->wanted++];
        names_want_stack(profile->names, entry->key.stack);
        if (profile->options.dimensions & BY_BRANCH)
            names_want(profile->names, profile_detail(profile, entry)->branch_target);
    }
}

static void apply_block(void *context, size_t worker) {
    (void)worker;
    struct entry_table *table = context;
    for (size_t at = 0; at < table->to_apply; at += ADDITIONS_AT_ONCE)
        apply_run(table, table->applying + at, min_u64(table->to_apply - at, ADDITIONS_AT_ONCE));
    want_names(table);
}

void entry_table_init(struct entry_table *table, struct profile *profile) {
    *table = (struct entry_table){
        .profile = profile,
        .filling = mem_resize(NULL, ADDITIONS_PER_BLOCK, sizeof(struct addition)),
        .applying = mem_resize(NULL, ADDITIONS_PER_BLOCK, sizeof(struct addition)),
        .task = {.run = apply_block, .context = table, .state = TASK_DONE}};
}

void entry_table_deinit(struct entry_table *table) {
    workers_wait(table->profile->workspace->workers, &table->task);
    free(table->filling);
    free(table->applying);
    hash_index_deinit(&table->index);
}

static void swap_blocks(struct entry_table *table) {
    workers_wait(table->profile->workspace->workers, &table->task);
    struct addition *spare = table->applying;
    table->applying = table->filling;
    table->to_apply = table->filled;
    table->filling = spare;
    table->filled = 0;
}

void entry_table_settle(struct entry_table *table) {
    swap_blocks(table);
    apply_block(table, 0);
}

void entry_table_hand_over(struct entry_table *table) {
    const struct profile *profile = table->profile;
    // The reading thread adds to the details of branches, which want_names looks at.
    if (profile->workspace->live || (profile->options.dimensions & BY_BRANCH)) {
        entry_table_settle(table);
    } else {
        swap_blocks(table);
        workers_start(profile->workspace->workers, &table->task);
    }
}

void entry_table_reindex(struct entry_table *table, size_t named) {
    const struct profile *profile = table->profile;
    hash_index_deinit(&table->index);
    for (size_t i = 0; i < profile->entries.count; i++)
        hash_index_add(&table->index, hash_key(&profile->entries.items[i].key), i);
    table->wanted = named;
}
