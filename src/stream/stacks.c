#include "stream/stacks.h"

#include <stdatomic.h>

#include "base/threads/shared_set.h"

enum {
    PAGE_BITS = 13,
    PAGE_SLOTS = 1 << PAGE_BITS,
    PAGES = 1 << (LOCATION_ID_BITS - PAGE_BITS)
};

struct slot {
    struct location location;
    // The stack of this location only. Having it here spares a flat profile a second table.
    uint32_t alone[sizeof(struct stack) / sizeof(uint32_t) + 1];
};

struct stacks {
    _Atomic(struct slot *) pages[PAGES]; // slots never move, so reading them takes no lock
    struct shared_set locations;         // only its indexes, whose positions are ids
    struct shared_set stacks;
    atomic_uint location_count;
};

struct stacks *stacks_create(void) {
    return NEW(struct stacks);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks)
        return;
    shared_set_deinit(&stacks->locations);
    shared_set_deinit(&stacks->stacks);
    for (size_t i = 0; i < PAGES && stacks->pages[i]; i++)
        free(stacks->pages[i]);
    free(stacks);
}

static struct slot *slot_of(const struct stacks *stacks, uint32_t id) {
    // gcc 12 reads an atomic pointer plainly where it is only subscripted.
    return atomic_load(&stacks->pages[id >> PAGE_BITS]) + id % PAGE_SLOTS;
}

static uint32_t add_slot(struct stacks *stacks) {
    uint32_t id = stacks->location_count++;
    if (id >> LOCATION_ID_BITS)
        out_of_memory();
    _Atomic(struct slot *) *page = &stacks->pages[id >> PAGE_BITS];
    if (!*page) {
        struct slot *none = NULL, *fresh = NEW_ARRAY(struct slot, PAGE_SLOTS);
        if (!atomic_compare_exchange_strong(page, &none, fresh))
            free(fresh);
    }
    return id;
}

static void fill_stack(struct stack *stack, const uint32_t *locations, uint32_t depth) {
    stack->depth = depth;
    memcpy(stack->locations, locations, depth * sizeof *locations);
}

uint32_t stacks_intern_location(struct stacks *stacks, const struct location *location) {
    uint64_t hash =
        hash_u64(hash_u64((uintptr_t)location->module + location->kind) ^ location->offset);
    HOLD_SHARD(shard, &stacks->locations, hash);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&shard->index, &probe))
        if (memcmp(&slot_of(stacks, probe.position)->location, location, sizeof *location) == 0)
            return probe.position;
    uint32_t id = add_slot(stacks);
    slot_of(stacks, id)->location = *location;
    fill_stack((struct stack *)slot_of(stacks, id)->alone, &id, 1);
    hash_index_add(&shard->index, hash, id);
    return id;
}

const struct stack *stacks_alone(const struct stacks *stacks, uint32_t location) {
    return (const struct stack *)slot_of(stacks, location)->alone;
}

const struct stack *stacks_intern(struct stacks *stacks, const uint32_t *locations, uint32_t depth,
                                  uint64_t hash) {
    if (depth == 1)
        return stacks_alone(stacks, locations[0]);
    HOLD_SHARD(shard, &stacks->stacks, hash);
    struct hash_probe probe = hash_probe(hash);
    for (const struct stack *known; (known = set_shard_next(shard, &probe));)
        if (stack_has(known, locations, depth))
            return known;
    struct stack *stack = arena_take(&shard->arena, sizeof *stack + depth * sizeof *locations);
    fill_stack(stack, locations, depth);
    return set_shard_add(shard, hash, stack);
}

uint64_t stacks_hash(const uint32_t *locations, uint32_t depth) {
    return hash_bytes(locations, depth * sizeof *locations);
}

const struct location *stacks_location(const struct stacks *stacks, uint32_t id) {
    return &slot_of(stacks, id)->location;
}

uint32_t stacks_location_count(const struct stacks *stacks) {
    return stacks->location_count;
}

uint32_t stacks_count(const struct stacks *stacks) {
    size_t count = 0;
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        count += stacks->stacks.shards[i].items.count;
    return (uint32_t)count;
}
