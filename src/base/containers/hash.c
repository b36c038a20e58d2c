#include "base/containers/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

static void place(struct hash_index *index, struct hash_slot slot) {
    uint32_t at = slot.hash & index->mask;
    while (index->slots[at].position_after)
        at = (at + 1) & index->mask;
    index->slots[at] = slot;
}

static void grow(struct hash_index *index) {
    size_t old_size = index->slots ? (size_t)index->mask + 1 : 0, size = max_u64(2 * old_size, 16);
    AUTO_FREE struct hash_slot *old = index->slots;
    if (size > UINT32_MAX)
        out_of_memory();
    // Written at once: a page that is read first would fault twice.
    index->slots = memset(mem_block(size * sizeof *old), 0, size * sizeof *old);
    index->mask = (uint32_t)(size - 1);
    for (size_t i = 0; i < old_size; i++)
        if (old[i].position_after)
            place(index, old[i]);
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t position) {
    if (!index->slots || index->count > index->mask / 2)
        grow(index);
    place(index, (struct hash_slot){(uint32_t)hash, (uint32_t)position + 1});
    index->count++;
}

void hash_index_remove(struct hash_index *index, uint64_t hash, size_t position) {
    uint32_t mask = index->mask, hole = (uint32_t)hash & mask;
    while (index->slots[hole].position_after != position + 1)
        hole = (hole + 1) & mask;
    // A probe stops at a free slot, so move back whatever had to step over this one.
    for (uint32_t at = (hole + 1) & mask; index->slots[at].position_after; at = (at + 1) & mask) {
        if (((at - index->slots[at].hash) & mask) >= ((at - hole) & mask)) {
            index->slots[hole] = index->slots[at];
            hole = at;
        }
    }
    index->slots[hole] = (struct hash_slot){0};
    index->count--;
}

void hash_index_deinit(struct hash_index *index) {
    free(index->slots);
    *index = (struct hash_index){0};
}

void hash_index_clear(struct hash_index *index) {
    if (index->slots)
        memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof *index->slots);
    index->count = 0;
}
