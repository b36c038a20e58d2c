// One worker's way to the shared table of stacks. It spares most samples the table's lock, and
// looks for several stacks at once, as each search misses the cache twice.
#pragma once

#include "base/containers/vec.h"
#include "stream/stacks.h"

enum {
    MOST_WAITING_STACKS = 16
};

// Set `stacks`, and leave the rest zero.
struct stack_cache {
    struct stacks *stacks;
    struct cached_stack *slots;
    struct waiting_stack {
        const struct stack **result;
        uint64_t hash;
        uint32_t start, depth; // in `locations`
    } waiting[MOST_WAITING_STACKS];
    size_t waiting_count;
    u32_vec locations;
};

void stack_cache_deinit(struct stack_cache *cache);

// `*result` is set by the next stack_cache_flush, at the latest.
void stack_cache_find(struct stack_cache *cache, const uint32_t *locations, uint32_t depth,
                      const struct stack **result);
void stack_cache_flush(struct stack_cache *cache);
