// A hash set of pointers that all workers may add to. It is split into shards, each with a lock of
// its own, and never sees the items, so the caller compares them:
//
//     HOLD_SHARD(shard, &set, hash);
//     struct hash_probe probe = hash_probe(hash);
//     for (struct thing *known; (known = set_shard_next(shard, &probe));)
//         if (same(known, wanted))
//             return known;
//     set_shard_add(shard, hash, make(wanted));
#pragma once

#include <stdatomic.h>

#include "base/containers/arena.h"
#include "base/containers/hash.h"
#include "base/containers/vec.h"
#include "base/threads/workers.h"

// All zeroes is an empty set.
struct shared_set {
    struct set_shard {
        pthread_mutex_t lock;
        struct hash_index index;
        VEC(void *) items;
        struct arena arena; // for the caller's items, while it holds the shard
        // Copies of the index's, to prefetch by without the lock. They seldom change, and so have
        // a cache line to themselves.
        char before[56];
        _Atomic(uintptr_t) slots, mask;
        char after[56];
    } shards[LOCK_SHARDS];
};

// Both leave it empty.
void shared_set_deinit(struct shared_set *set);
void set_shard_deinit(struct set_shard *shard);
// Keeps the items, which can then no longer be found.
void shared_set_drop_indexes(struct shared_set *set);

#define HOLD_SHARD(name, set, hash)                                                                \
    struct set_shard *(name) = &(set)->shards[lock_shard_of(hash)];                                \
    HOLD_LOCK(&(name)->lock)

// The address may be out of date, which does a prefetch no harm.
static inline void shared_set_prefetch(const struct shared_set *set, uint64_t hash) {
    const struct set_shard *shard = &set->shards[lock_shard_of(hash)];
    prefetch_bytes(shard, offsetof(struct set_shard, before));
    uintptr_t slot = hash & atomic_load_explicit(&shard->mask, memory_order_relaxed);
    prefetch((const void *)(atomic_load_explicit(&shard->slots, memory_order_relaxed) +
                            slot * sizeof(struct hash_slot)));
}

static inline void *set_shard_next(const struct set_shard *shard, struct hash_probe *probe) {
    return hash_index_next(&shard->index, probe) ? shard->items.items[probe->position] : NULL;
}

// Returns the item.
static inline void *set_shard_add(struct set_shard *shard, uint64_t hash, void *item) {
    hash_index_add(&shard->index, hash, shard->items.count);
    vec_push(&shard->items, item);
    if (shard->slots != (uintptr_t)shard->index.slots || shard->mask != shard->index.mask) {
        shard->slots = (uintptr_t)shard->index.slots;
        shard->mask = shard->index.mask;
    }
    return item;
}

// A set of strings: equal texts are equal pointers, which live as long as the set. The second takes
// at most `length` bytes.
const char *shared_set_intern(struct shared_set *texts, const char *text);
const char *shared_set_intern_n(struct shared_set *texts, const char *text, size_t length);
