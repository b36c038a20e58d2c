#include "profile/entries.h"

enum {
    ADDITIONS_AT_ONCE = 64
};

uint32_t entry_table_intern_detail(struct entry_table *table, const struct entry_detail *detail) {
    return map_position(&table->details, map_upsert(&table->details, detail, NULL)) + 1;
}

const struct entry_detail *entry_table_detail(const struct entry_table *table, uint32_t detail) {
    static const struct entry_detail none;
    return detail ? map_at(&table->details, detail - 1) : &none;
}

static struct entry *entry_for(struct entry_table *table, const struct entry_key *key,
                               uint64_t hash) {
    const struct entry_sink *sink = &table->sink;
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&table->index, &probe))
        if (memcmp(&sink->entries->items[probe.position].key, key, sizeof *key) == 0)
            return &sink->entries->items[probe.position];
    hash_index_add(&table->index, hash, sink->entries->count);
    vec_push(sink->entries, (struct entry){.key = *key});
    return vec_last(sink->entries);
}

// Finding an entry misses the cache twice. For a run of samples, those misses can overlap.
static void apply_run(struct entry_table *table, const struct addition *additions, size_t count) {
    const struct entry_sink *sink = &table->sink;
    uint64_t hashes[ADDITIONS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = entry_key_hash(&additions[i].key);
        hash_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct hash_probe probe = hash_probe(hashes[i]);
        if (hash_index_next(&table->index, &probe))
            prefetch_bytes(&sink->entries->items[probe.position], sizeof(struct entry));
    }
    for (size_t i = 0; i < count; i++) {
        const struct weights *weights = &additions[i].weights;
        struct entry *entry = entry_for(table, &additions[i].key, hashes[i]);
        weights_add(&entry->weights, weights);
        uint32_t index = (uint32_t)(entry - sink->entries->items);
        if (sink->moments)
            vec_push(sink->moments,
                     (struct moment){additions[i].time, weights->period, weights->time_ns, index});
        if (sink->timeline)
            timeline_add(
                sink->timeline, entry->key.recording, index, additions[i].time,
                additions[i].is_wait,
                (struct timeline_weights){weights->samples, weights->scaled, weights->time_ns});
    }
}

static const struct stack *stack_of_entry(const void *entries, size_t index) {
    return ((const struct entry *)entries)[index].key.stack;
}

static void want_names(struct entry_table *table) {
    const struct entry_sink *sink = &table->sink;
    // More than a block's worth come from the workers' own counting, which knows no branches.
    if (sink->entries->count - table->wanted > ADDITIONS_PER_BLOCK && !sink->has_branches) {
        names_want_stacks(sink->names, sink->entries->count - table->wanted, stack_of_entry,
                          sink->entries->items + table->wanted);
        table->wanted = sink->entries->count;
    }
    while (table->wanted < sink->entries->count) {
        const struct entry *entry = &sink->entries->items[table->wanted++];
        names_want_stack(sink->names, entry->key.stack);
        if (sink->has_branches)
            names_want(sink->names, entry_table_detail(table, entry->key.detail)->branch_target);
    }
}

static void apply_block(void *context, size_t worker) {
    (void)worker;
    struct entry_table *table = context;
    for (size_t at = 0; at < table->to_apply; at += ADDITIONS_AT_ONCE)
        apply_run(table, table->applying + at, min_u64(table->to_apply - at, ADDITIONS_AT_ONCE));
    want_names(table);
}

void entry_table_init(struct entry_table *table, struct entry_sink sink) {
    *table = (struct entry_table){
        .sink = sink,
        .details = MAP_OF(struct stored_detail, detail),
        .filling = mem_resize(NULL, ADDITIONS_PER_BLOCK, sizeof(struct addition)),
        .applying = mem_resize(NULL, ADDITIONS_PER_BLOCK, sizeof(struct addition)),
        .task = {.run = apply_block, .context = table, .state = TASK_DONE}};
}

void entry_table_deinit(struct entry_table *table) {
    workers_wait(table->sink.workers, &table->task);
    map_deinit(&table->details);
    free(table->filling);
    free(table->applying);
    hash_index_deinit(&table->index);
}

static void swap_blocks(struct entry_table *table) {
    workers_wait(table->sink.workers, &table->task);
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
    const struct entry_sink *sink = &table->sink;
    // The reading thread adds to the details of branches, which want_names looks at.
    if (sink->live || sink->has_branches) {
        entry_table_settle(table);
    } else {
        swap_blocks(table);
        workers_start(sink->workers, &table->task);
    }
}

void entry_table_reindex(struct entry_table *table, size_t named) {
    const struct entry_sink *sink = &table->sink;
    hash_index_deinit(&table->index);
    for (size_t i = 0; i < sink->entries->count; i++)
        hash_index_add(&table->index, entry_key_hash(&sink->entries->items[i].key), i);
    table->wanted = named;
}
