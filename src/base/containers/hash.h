// Hash functions, and an index from hashes to the positions of items that are stored elsewhere.
#pragma once

#include "base/memory.h"

#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15) // 2^64 over the golden ratio

uint64_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t hash_u64(uint64_t value) {
    __uint128_t product = (__uint128_t)(value ^ UINT64_C(0x2d358dccaa6c78a5)) * HASH_MULTIPLIER;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

struct hash_slot {
    uint32_t hash;
    uint32_t position_after; // position + 1, so that 0 is a free slot
};

// All zeroes is an empty index. It never sees the items, so the caller compares them:
//
//     struct hash_probe probe = hash_probe(hash);
//     while (hash_index_next(&index, &probe))
//         if (same(&items[probe.position], wanted))
//             return probe.position;
struct hash_index {
    struct hash_slot *slots;
    uint32_t mask, count;
};

struct hash_probe {
    uint32_t hash, next_slot, position;
};

static inline struct hash_probe hash_probe(uint64_t hash) {
    return (struct hash_probe){.hash = (uint32_t)hash, .next_slot = (uint32_t)hash};
}

static inline bool hash_index_next(const struct hash_index *index, struct hash_probe *probe) {
    while (index->slots) {
        struct hash_slot slot = index->slots[probe->next_slot++ & index->mask];
        if (!slot.position_after)
            break;
        if (slot.hash == probe->hash) {
            probe->position = slot.position_after - 1;
            return true;
        }
    }
    return false;
}

static inline void hash_index_prefetch(const struct hash_index *index, uint64_t hash) {
    if (index->slots)
        prefetch(&index->slots[(uint32_t)hash & index->mask]);
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t position);
// The pair must be in the index.
void hash_index_remove(struct hash_index *index, uint64_t hash, size_t position);
// Empties it, and keeps its memory.
void hash_index_clear(struct hash_index *index);
void hash_index_deinit(struct hash_index *index);
