#include "stream/stack_cache.h"

enum {
    SLOTS = 1 << 14
};

struct cached_stack {
    uint64_t hash;
    const struct stack *stack;
};

void stack_cache_deinit(struct stack_cache *cache) {
    free(cache->slots);
    vec_free(&cache->locations);
}

void stack_cache_flush(struct stack_cache *cache) {
    const struct waiting_stack *end = cache->waiting + cache->waiting_count;
    for (const struct waiting_stack *each = cache->waiting; each < end; each++) {
        const struct cached_stack *slot = &cache->slots[each->hash % SLOTS];
        if (slot->hash == each->hash && slot->stack)
            prefetch_bytes(slot->stack, sizeof *slot->stack + each->depth * sizeof(uint32_t));
        else
            stacks_prefetch(cache->stacks, each->hash);
    }
    for (const struct waiting_stack *each = cache->waiting; each < end; each++) {
        const uint32_t *locations = cache->locations.items + each->start;
        struct cached_stack *slot = &cache->slots[each->hash % SLOTS];
        if (slot->hash != each->hash || !slot->stack ||
            !stack_has(slot->stack, locations, each->depth))
            *slot = (struct cached_stack){
                each->hash, stacks_intern(cache->stacks, locations, each->depth, each->hash)};
        *each->result = slot->stack;
    }
    cache->waiting_count = cache->locations.count = 0;
}

void stack_cache_find(struct stack_cache *cache, const uint32_t *locations, uint32_t depth,
                      const struct stack **result) {
    if (depth == 1) {
        *result = stacks_alone(cache->stacks, locations[0]);
        return;
    }
    if (!cache->slots)
        cache->slots = NEW_ARRAY(struct cached_stack, SLOTS);
    if (cache->waiting_count == MOST_WAITING_STACKS)
        stack_cache_flush(cache);
    u32_vec *kept = &cache->locations;
    uint64_t hash = stacks_hash(locations, depth);
    prefetch(&cache->slots[hash % SLOTS]);
    cache->waiting[cache->waiting_count++] =
        (struct waiting_stack){result, hash, (uint32_t)kept->count, depth};
    vec_reserve(kept, kept->count + depth);
    memcpy(kept->items + kept->count, locations, depth * sizeof(uint32_t));
    kept->count += depth;
}
