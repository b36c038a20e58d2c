#include "profile/counts.h"

#include <assert.h>

#include "base/containers/map.h"
#include "base/containers/sort.h"

enum {
    FEWEST_SLOTS = 1 << 9, // of a worker's own table, which is emptied when half full
    MOST_SLOTS = 1 << 15,
    GROWTH = 8,
    AT_ONCE = 32,
    PART_BITS = 20, // of a rank, below its position
    SLICES = 256    // of the ranks, each sorted by itself
};

// One cache line.
struct counted {
    const struct stack *stack;
    uint32_t context;
    uint32_t turn; // these three are the lowest rank
    uint64_t time, place;
    struct weights weights;
};

struct table {
    VEC(struct counted) items;
    struct hash_index index;
    pthread_mutex_t lock; // of a shard
    char apart[64];       // from the next table's cache line
};

struct context {
    struct entry_key key;
    uint32_t number_after;
};

struct own {
    struct map contexts;
    struct context last;
    // Entries lie in their slots, so a sample touches one line. A free slot has no stack.
    struct counted *slots;
    size_t slot_count, used;
};

struct entry_counts {
    struct workers *workers;
    pthread_mutex_t lock;
    struct map contexts; // by number
    struct table shards[LOCK_SHARDS];
    struct own own[];
};

struct entry_counts *entry_counts_create(struct workers *workers) {
    struct entry_counts *counts =
        mem_zeroed(1, sizeof *counts + workers_count(workers) * sizeof(struct own));
    counts->workers = workers;
    pthread_mutex_init(&counts->lock, NULL);
    counts->contexts = MAP_OF(struct context, key);
    for (size_t i = 0; i < workers_count(workers); i++)
        counts->own[i].contexts = MAP_OF(struct context, key);
    for (size_t i = 0; i < LOCK_SHARDS; i++)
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
    for (size_t i = 0; i < workers_count(counts->workers); i++) {
        free(counts->own[i].slots);
        map_deinit(&counts->own[i].contexts);
    }
    for (size_t i = 0; i < LOCK_SHARDS; i++) {
        table_free(&counts->shards[i]);
        pthread_mutex_destroy(&counts->shards[i].lock);
    }
    map_deinit(&counts->contexts);
    pthread_mutex_destroy(&counts->lock);
    free(counts);
}

uint32_t entry_counts_context(struct entry_counts *counts, size_t worker,
                              const struct entry_key *key) {
    struct own *own = &counts->own[worker];
    if (own->last.number_after && memcmp(&own->last.key, key, sizeof *key) == 0)
        return own->last.number_after - 1;
    struct context *known = map_upsert(&own->contexts, key, NULL);
    if (!known->number_after) {
        HOLD_LOCK(&counts->lock);
        const struct context *shared = map_upsert(&counts->contexts, key, NULL);
        known->number_after = map_position(&counts->contexts, shared) + 1;
    }
    own->last = *known;
    return known->number_after - 1;
}

// Adding.

static inline uint64_t hash_key(const struct stack *stack, uint32_t context) {
    return hash_u64((uintptr_t)stack + context * HASH_MULTIPLIER);
}

static inline uint64_t hash_of(const struct counted *item) {
    return hash_key(item->stack, item->context);
}

static inline int compare_ranks(const struct counted *a, const struct counted *b) {
    return a->turn != b->turn   ? compare_u64(a->turn, b->turn)
           : a->time != b->time ? compare_u64(a->time, b->time)
                                : compare_u64(a->place, b->place);
}

static inline bool is_same(const struct counted *a, const struct counted *b) {
    return a->stack == b->stack && a->context == b->context;
}

static inline void absorb(struct counted *known, const struct counted *more) {
    weights_add(&known->weights, &more->weights);
    if (compare_ranks(more, known) < 0) {
        known->turn = more->turn;
        known->time = more->time;
        known->place = more->place;
    }
}

static inline void table_add(struct table *table, const struct counted *more, uint64_t hash) {
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&table->index, &probe))
        if (is_same(&table->items.items[probe.position], more)) {
            absorb(&table->items.items[probe.position], more);
            return;
        }
    hash_index_add(&table->index, hash, table->items.count);
    vec_push(&table->items, *more);
}

// Finding an entry misses the cache twice. For up to AT_ONCE, those misses can overlap.
static void table_add_all(struct table *table, const struct counted *items, size_t count) {
    uint64_t hashes[AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_of(&items[i]);
        hash_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct hash_probe probe = hash_probe(hashes[i]);
        if (hash_index_next(&table->index, &probe))
            prefetch_bytes(&table->items.items[probe.position], sizeof(struct counted) + 1);
    }
    for (size_t i = 0; i < count; i++)
        table_add(table, &items[i], hashes[i]);
}

struct parcel {
    struct counted items[AT_ONCE];
    size_t count;
};

static void deliver(struct table *shard, struct parcel *parcel) {
    HOLD_LOCK(&shard->lock);
    table_add_all(shard, parcel->items, parcel->count);
    parcel->count = 0;
}

static void empty_own(struct entry_counts *counts, size_t owner) {
    struct own *own = &counts->own[owner];
    if (!own->used)
        return;
    AUTO_FREE struct parcel *parcels = NEW_ARRAY(struct parcel, LOCK_SHARDS);
    for (struct counted *item = own->slots; item < own->slots + own->slot_count; item++) {
        if (!item->stack)
            continue;
        size_t shard = lock_shard_of(hash_of(item));
        parcels[shard].items[parcels[shard].count++] = *item;
        item->stack = NULL;
        if (parcels[shard].count == AT_ONCE)
            deliver(&counts->shards[shard], &parcels[shard]);
    }
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        deliver(&counts->shards[(i + owner) % LOCK_SHARDS], &parcels[(i + owner) % LOCK_SHARDS]);
    own->used = 0;
}

static void make_room(struct entry_counts *counts, size_t owner) {
    struct own *own = &counts->own[owner];
    empty_own(counts, owner);
    if (own->slot_count == MOST_SLOTS)
        return;
    own->slot_count = max_u64(own->slot_count * GROWTH, FEWEST_SLOTS);
    free(own->slots);
    own->slots = mem_lines(own->slot_count * sizeof *own->slots);
}

static inline struct counted counted_of(const struct stack_sample *sample, uint32_t context) {
    const struct rank *rank = &sample->rank;
    uint64_t place = (rank->position << PART_BITS) + rank->part;
    return (struct counted){sample->stack, context, rank->turn, rank->time, place, sample->weights};
}

void entry_counts_add(struct entry_counts *counts, size_t worker, uint32_t context,
                      const struct stack_sample *samples, size_t count) {
    assert(count <= MOST_SAMPLES_AT_ONCE);
    struct own *own = &counts->own[worker];
    if (own->used >= own->slot_count / 2)
        make_room(counts, worker);
    struct counted *slots = own->slots;
    size_t mask = own->slot_count - 1, homes[MOST_SAMPLES_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        homes[i] = hash_key(samples[i].stack, context) & mask;
        prefetch(&slots[homes[i]]);
    }
    for (size_t i = 0; i < count; i++) {
        const struct stack_sample *sample = &samples[i];
        struct counted *slot = &slots[homes[i]];
        while ((slot->stack != sample->stack || slot->context != context) && slot->stack)
            slot = &slots[(size_t)(slot - slots + 1) & mask];
        if (!slot->stack) {
            *slot = counted_of(sample, context);
            own->used++;
        } else if (sample->rank.turn >= slot->turn && sample->rank.time > slot->time) {
            weights_add(&slot->weights, &sample->weights);
        } else {
            struct counted more = counted_of(sample, context);
            absorb(slot, &more);
        }
    }
}

// Sorting. Each shard deals its entries out to the slices, and each slice then sorts its own.

struct sorting {
    struct entry_counts *counts;
    uint32_t last_turn[LOCK_SHARDS];
    uint64_t turns_in_slice;
    uint32_t next[LOCK_SHARDS][SLICES]; // first how many it has for a slice, then where they go
    size_t starts[SLICES + 1];
    const struct counted **dealt;
    struct entry *entries;
};

static void finish_own(void *context, size_t owner, size_t worker) {
    (void)worker;
    struct entry_counts *counts = context;
    empty_own(counts, owner);
    free(TAKE(counts->own[owner].slots));
}

static void find_last_turn(void *context, size_t shard, size_t worker) {
    (void)worker;
    struct sorting *sorting = context;
    struct table *table = &sorting->counts->shards[shard];
    hash_index_deinit(&table->index);
    uint32_t last = 0;
    VEC_EACH (item, &table->items)
        last = item->turn > last ? item->turn : last;
    sorting->last_turn[shard] = last;
}

static void deal(void *context, size_t shard, size_t worker) {
    (void)worker;
    struct sorting *sorting = context;
    VEC_EACH (item, &sorting->counts->shards[shard].items) {
        size_t at = sorting->next[shard][item->turn / sorting->turns_in_slice]++;
        if (sorting->dealt)
            sorting->dealt[at] = item;
    }
}

static int compare_ties(const void *left, const void *right, void *context) {
    (void)context;
    return compare_ranks(((const struct keyed *)left)->item, ((const struct keyed *)right)->item);
}

static void sort_slice(void *context, size_t slice, size_t worker) {
    (void)worker;
    struct sorting *sorting = context;
    size_t start = sorting->starts[slice], count = sorting->starts[slice + 1] - start;
    const struct counted **items = sorting->dealt + start;
    uint64_t earliest = UINT64_MAX, latest = 0;
    for (size_t i = 0; i < count; i++) {
        earliest = min_u64(earliest, items[i]->time);
        latest = max_u64(latest, items[i]->time);
    }
    // The key is the turn, and below it as much of the time as fits in three bytes.
    int shift = 64 - __builtin_clzll((latest - earliest) | 0xffffff) - 24;
    AUTO_FREE struct keyed *keyed = mem_resize(NULL, count, sizeof *keyed);
    for (size_t i = 0; i < count; i++)
        keyed[i] = (struct keyed){
            (uint64_t)items[i]->turn << 24 | (items[i]->time - earliest) >> shift, {items[i]}};
    sort_keyed(keyed, count);
    sort_ties(keyed, count, compare_ties, NULL);
    for (size_t i = 0; i < count; i++) {
        const struct counted *item = keyed[i].item;
        const struct context *shared = map_at(&sorting->counts->contexts, item->context);
        sorting->entries[start + i] = (struct entry){.key = shared->key, .weights = item->weights};
        sorting->entries[start + i].key.stack = item->stack;
    }
}

// Turns counts into places, and returns their sum.
static size_t lay_out(struct sorting *sorting) {
    size_t total = 0;
    for (size_t slice = 0; slice < SLICES; sorting->starts[++slice] = total)
        for (size_t shard = 0; shard < LOCK_SHARDS; shard++) {
            size_t count = sorting->next[shard][slice];
            sorting->next[shard][slice] = (uint32_t)total;
            total += count;
        }
    return total;
}

void entry_counts_finish(struct entry_counts *counts, entry_vec *entries) {
    workers_for(counts->workers, workers_count(counts->workers), finish_own, counts);
    AUTO_FREE struct sorting *sorting = NEW(struct sorting);
    sorting->counts = counts;
    workers_for(counts->workers, LOCK_SHARDS, find_last_turn, sorting);
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        sorting->turns_in_slice =
            max_u64(sorting->turns_in_slice, sorting->last_turn[i] / SLICES + 1);
    workers_for(counts->workers, LOCK_SHARDS, deal, sorting);
    size_t total = lay_out(sorting);
    if (!total)
        return;

    mem_give_back(total * 2 * sizeof(struct hash_slot));
    AUTO_FREE const struct counted **dealt = mem_resize(NULL, total, sizeof(void *));
    sorting->dealt = dealt;
    workers_for(counts->workers, LOCK_SHARDS, deal, sorting);
    vec_reserve(entries, entries->count + total);
    sorting->entries = entries->items + entries->count;
    workers_for(counts->workers, SLICES, sort_slice, sorting);
    entries->count += total;
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        table_free(&counts->shards[i]);
    mem_give_back(total * sizeof(struct counted));
}
