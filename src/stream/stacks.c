#include "stream/stacks.h"

#include <stdatomic.h>

#include "base/containers/arena.h"
#include "base/containers/hash.h"

enum {
    SHARDS = 64,
    PAGE_BITS = 13,
    PAGE_SLOTS = 1 << PAGE_BITS,
    PAGES = 1 << (LOCATION_ID_BITS - PAGE_BITS)
};

struct slot {
    struct location location;
    // The stack of this location only. Having it here spares a flat profile a second table.
    uint32_t alone[sizeof(struct stack) / sizeof(uint32_t) + 1];
};

// The top bits of a hash choose the shard, so that workers seldom want the same lock.
struct shard {
    pthread_mutex_t lock;
    struct hash_index location_index, stack_index;
    VEC(const struct stack *) stacks;
    struct arena arena;
};

struct stacks {
    _Atomic(struct slot *) pages[PAGES]; // slots never move, so reading them takes no lock
    struct shard shards[SHARDS];
    atomic_uint location_count, stack_count;
};

struct stacks *stacks_create(void) {
    struct stacks *stacks = NEW(struct stacks);
    for (size_t i = 0; i < SHARDS; i++)
        pthread_mutex_init(&stacks->shards[i].lock, NULL);
    return stacks;
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks)
        return;
    for (struct shard *shard = stacks->shards; shard < stacks->shards + SHARDS; shard++) {
        pthread_mutex_destroy(&shard->lock);
        hash_index_deinit(&shard->location_index);
        hash_index_deinit(&shard->stack_index);
        vec_free(&shard->stacks);
        arena_deinit(&shard->arena);
    }
    for (size_t i = 0; i < PAGES && stacks->pages[i]; i++)
        free(stacks->pages[i]);
    free(stacks);
}

static struct shard *shard_of(struct stacks *stacks, uint64_t hash) {
    return &stacks->shards[(hash >> 48) % SHARDS];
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
    struct shard *shard = shard_of(stacks, hash);
    HOLD_LOCK(&shard->lock);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&shard->location_index, &probe))
        if (memcmp(&slot_of(stacks, probe.position)->location, location, sizeof *location) == 0)
            return probe.position;
    uint32_t id = add_slot(stacks);
    slot_of(stacks, id)->location = *location;
    fill_stack((struct stack *)slot_of(stacks, id)->alone, &id, 1);
    hash_index_add(&shard->location_index, hash, id);
    return id;
}

const struct stack *stacks_alone(const struct stacks *stacks, uint32_t location) {
    return (const struct stack *)slot_of(stacks, location)->alone;
}

const struct stack *stacks_intern(struct stacks *stacks, const uint32_t *locations, uint32_t depth,
                                  uint64_t hash) {
    if (depth == 1)
        return stacks_alone(stacks, locations[0]);
    struct shard *shard = shard_of(stacks, hash);
    HOLD_LOCK(&shard->lock);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&shard->stack_index, &probe))
        if (stack_has(shard->stacks.items[probe.position], locations, depth))
            return shard->stacks.items[probe.position];
    struct stack *stack = arena_alloc(&shard->arena, sizeof *stack + depth * sizeof *locations);
    fill_stack(stack, locations, depth);
    hash_index_add(&shard->stack_index, hash, shard->stacks.count);
    vec_push(&shard->stacks, stack);
    stacks->stack_count++;
    return stack;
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
    return stacks->stack_count;
}
