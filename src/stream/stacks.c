#include "stream/stacks.h"

#include "base/threads/once.h"

enum {
    SHARDS_AT_ONCE = 8
};

struct stacks *stacks_create(void) {
    return NEW(struct stacks);
}

void stacks_destroy(struct stacks *stacks) {
    if (!stacks)
        return;
    shared_set_deinit(&stacks->locations);
    shared_set_deinit(&stacks->stacks);
    for (size_t i = 0; i < COUNT_OF(stacks->pages) && stacks->pages[i]; i++)
        free(stacks->pages[i]);
    free(stacks);
}

static uint32_t add_slot(struct stacks *stacks) {
    uint32_t id = stacks->location_count++;
    if (id >> LOCATION_ID_BITS)
        out_of_memory();
    _Atomic(struct location_slot *) *page = &stacks->pages[id >> LOCATION_PAGE_BITS];
    if (!*page)
        KEEP_FIRST(page, NEW_ARRAY(struct location_slot, 1 << LOCATION_PAGE_BITS), free);
    return id;
}

uint32_t stacks_intern_location(struct stacks *stacks, const struct location *location) {
    uint64_t hash =
        hash_u64(hash_u64((uintptr_t)location->module + location->kind) ^ location->offset);
    HOLD_SHARD(shard, &stacks->locations, hash);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&shard->index, &probe))
        if (memcmp(&stacks_slot(stacks, probe.position)->location, location, sizeof *location) == 0)
            return probe.position;
    uint32_t id = add_slot(stacks);
    stacks_slot(stacks, id)->location = *location;
    stack_fill((struct stack *)stacks_slot(stacks, id)->alone, &id, 1);
    hash_index_add(&shard->index, hash, id);
    return id;
}

const struct stack *stacks_intern(struct stacks *stacks, const uint32_t *locations, uint32_t depth,
                                  uint64_t hash) {
    if (depth == 1)
        return stacks_alone(stacks, locations[0]);
    HOLD_SHARD(shard, &stacks->stacks, hash);
    for (size_t i = shard->index.count; i < shard->items.count; i++) { // after stacks_rest
        const struct stack *old = shard->items.items[i];
        hash_index_add(&shard->index, stacks_hash(old->locations, old->depth), i);
    }
    struct hash_probe probe = hash_probe(hash);
    for (const struct stack *known; (known = set_shard_next(shard, &probe));)
        if (stack_has(known, locations, depth))
            return known;
    struct stack *stack = arena_take(&shard->arena, sizeof *stack + depth * sizeof *locations);
    stack_fill(stack, locations, depth);
    stack->number = stacks->stack_count++;
    return set_shard_add(shard, hash, stack);
}

void stacks_prefetch(const struct stacks *stacks, uint64_t hash) {
    shared_set_prefetch(&stacks->stacks, hash);
}

void stacks_rest(struct stacks *stacks) {
    shared_set_drop_indexes(&stacks->stacks);
}

struct draining {
    struct stacks *stacks;
    void (*visit)(void *context, const struct stack *const *some, size_t count, size_t worker);
    void *context;
};

static void drain_shard(void *context, size_t index, size_t worker) {
    const struct draining *draining = context;
    struct set_shard *shard = &draining->stacks->stacks.shards[index];
    size_t bytes = arena_size(&shard->arena);
    draining->visit(draining->context, (const struct stack *const *)shard->items.items,
                    shard->items.count, worker);
    set_shard_deinit(shard);
    if (index % SHARDS_AT_ONCE == SHARDS_AT_ONCE - 1)
        mem_give_back(SHARDS_AT_ONCE * bytes);
}

void stacks_drain(struct stacks *stacks, struct workers *workers,
                  void (*visit)(void *context, const struct stack *const *some, size_t count,
                                size_t worker),
                  void *context) {
    workers_for(workers, LOCK_SHARDS, drain_shard, &(struct draining){stacks, visit, context});
    stacks->stack_count = 0;
}

uint64_t stacks_hash(const uint32_t *locations, uint32_t depth) {
    return hash_bytes(locations, depth * sizeof *locations);
}

uint32_t stacks_location_count(const struct stacks *stacks) {
    return stacks->location_count;
}

uint32_t stacks_count(const struct stacks *stacks) {
    return stacks->stack_count;
}
