#include "profile/counts.h"

#include <assert.h>

enum {
    SHARD_BITS = 6,
    SHARDS = 1 << SHARD_BITS,
    MOST_OWN = 1 << 14,
    SLICES = 256 // of the ranks, each sorted by itself
};

struct table {
    VEC(struct counted) items;
    struct hash_index index;
    pthread_mutex_t lock; // of a shard
    char apart[64];       // from the next table's cache line
};

struct entry_counts {
    struct workers *workers;
    struct table shards[SHARDS];
    struct table own[];
};

struct entry_counts *entry_counts_create(struct workers *workers) {
    struct entry_counts *counts =
        mem_zeroed(1, sizeof *counts + workers_count(workers) * sizeof(struct table));
    counts->workers = workers;
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&counts->shards[i].lock, NULL);
    return counts;
}

static void table_free(struct table *table) {
    vec_free(&table->items);
    hash_index_deinit(&table->index);
}

void entry_counts_destroy(struct entry_counts *counts) {
    if (!counts)
        return;
    for (size_t i = 0; i < workers_count(counts->workers); i++)
        table_free(&counts->own[i]);
    for (size_t i = 0; i < SHARDS; i++) {
        table_free(&counts->shards[i]);
        pthread_mutex_destroy(&counts->shards[i].lock);
    }
    free(counts);
}

static inline void table_add(struct table *table, const struct counted *more, uint64_t hash) {
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&table->index, &probe)) {
        struct counted *known = &table->items.items[probe.position];
        if (memcmp(&known->key, &more->key, sizeof more->key) != 0)
            continue;
        weights_add(&known->weights, &more->weights);
        if (rank_compare(&more->first, &known->first) < 0)
            known->first = more->first;
        return;
    }
    hash_index_add(&table->index, hash, table->items.count);
    vec_push(&table->items, *more);
}

// Finding an entry misses the cache twice. For many at once, those misses can overlap.
static void table_add_all(struct table *table, const struct counted *const *samples, size_t count) {
    uint64_t hashes[MOST_COUNTED_AT_ONCE];
    assert(count <= MOST_COUNTED_AT_ONCE);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = entry_key_hash(&samples[i]->key);
        hash_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct hash_probe probe = hash_probe(hashes[i]);
        if (hash_index_next(&table->index, &probe))
            prefetch_bytes(&table->items.items[probe.position], sizeof(struct counted));
    }
    for (size_t i = 0; i < count; i++)
        table_add(table, samples[i], hashes[i]);
}

struct parcel {
    const struct counted *items[MOST_COUNTED_AT_ONCE];
    size_t count;
};

static void deliver(struct table *shard, struct parcel *parcel) {
    HOLD_LOCK(&shard->lock);
    table_add_all(shard, parcel->items, parcel->count);
    parcel->count = 0;
}

static void empty_own(void *context, size_t owner, size_t worker) {
    (void)worker;
    struct entry_counts *counts = context;
    struct table *own = &counts->own[owner];
    if (!own->items.count)
        return;
    AUTO_FREE struct parcel *parcels = NEW_ARRAY(struct parcel, SHARDS);
    VEC_EACH (item, &own->items) {
        size_t shard = entry_key_hash(&item->key) >> (64 - SHARD_BITS);
        parcels[shard].items[parcels[shard].count++] = item;
        if (parcels[shard].count == MOST_COUNTED_AT_ONCE)
            deliver(&counts->shards[shard], &parcels[shard]);
    }
    for (size_t i = 0; i < SHARDS; i++)
        deliver(&counts->shards[(i + owner) % SHARDS], &parcels[(i + owner) % SHARDS]);
    own->items.count = 0;
    hash_index_clear(&own->index);
}

void entry_counts_add(struct entry_counts *counts, size_t worker, const struct counted *samples,
                      size_t count) {
    const struct counted *pointers[MOST_COUNTED_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        pointers[i] = &samples[i];
    if (counts->own[worker].items.count + count > MOST_OWN)
        empty_own(counts, worker, worker);
    table_add_all(&counts->own[worker], pointers, count);
}

// Sorting.

struct sorted {
    uint64_t time;
    uint32_t turn;
    const struct counted *item;
};

struct sorting {
    struct sorted *items;
    size_t starts[SLICES + 1];
    struct entry *entries;
};

static int compare_sorted(const void *left, const void *right) {
    const struct sorted *a = left, *b = right;
    return a->turn != b->turn   ? compare_u64(a->turn, b->turn)
           : a->time != b->time ? compare_u64(a->time, b->time)
                                : rank_compare(&a->item->first, &b->item->first);
}

static void sort_slice(void *context, size_t slice, size_t worker) {
    (void)worker;
    struct sorting *sorting = context;
    size_t start = sorting->starts[slice], end = sorting->starts[slice + 1];
    qsort(sorting->items + start, end - start, sizeof(struct sorted), compare_sorted);
    for (size_t i = start; i < end; i++)
        sorting->entries[i] = (struct entry){.key = sorting->items[i].item->key,
                                             .weights = sorting->items[i].item->weights};
}

void entry_counts_finish(struct entry_counts *counts, entry_vec *entries) {
    workers_for(counts->workers, workers_count(counts->workers), empty_own, counts);
    for (size_t i = 0; i < workers_count(counts->workers); i++)
        table_free(&counts->own[i]);
    size_t total = 0;
    uint64_t turns = 1;
    for (struct table *shard = counts->shards; shard < counts->shards + SHARDS; shard++) {
        hash_index_deinit(&shard->index);
        total += shard->items.count;
        VEC_EACH (item, &shard->items)
            turns = max_u64(turns, (uint64_t)item->first.turn + 1);
    }
    if (!total)
        return;

    AUTO_FREE struct sorted *items = mem_resize(NULL, total, sizeof *items);
    vec_reserve(entries, entries->count + total);
    struct sorting sorting = {.items = items, .entries = entries->items + entries->count};
    uint64_t turns_in_slice = (turns + SLICES - 1) / SLICES;
    for (struct table *shard = counts->shards; shard < counts->shards + SHARDS; shard++)
        VEC_EACH (item, &shard->items)
            sorting.starts[item->first.turn / turns_in_slice]++;
    for (size_t i = 1; i <= SLICES; i++)
        sorting.starts[i] += sorting.starts[i - 1];
    for (struct table *shard = counts->shards; shard < counts->shards + SHARDS; shard++)
        VEC_EACH (item, &shard->items)
            items[--sorting.starts[item->first.turn / turns_in_slice]] =
                (struct sorted){item->first.time, item->first.turn, item};
    workers_for(counts->workers, SLICES, sort_slice, &sorting);
    entries->count += total;
}
