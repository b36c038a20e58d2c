// The outermost frames of a thread's last sample, with their locations. Its next sample mostly has
// all but a few of them too, and comparing addresses is much quicker than locating them.
#pragma once

#include "stream/chains/callchain.h"

enum {
    OUTER_FRAME_SLOTS = 256
};

// All zeroes holds no frames. They fill the arrays from the end, and leave the first slot free.
struct outer_frames {
    uint64_t tag;
    size_t count;
    uint64_t addresses[OUTER_FRAME_SLOTS];
    uint32_t locations[OUTER_FRAME_SLOTS];
};

static inline size_t outer_frames_repeated(const struct outer_frames *outer, struct chain callers) {
    enum {
        BLOCK = 4 // so few that the compiler compares them in place
    };
    size_t count = 0, most = min_u64(callers.length, outer->count);
    while (count + BLOCK <= most &&
           memcmp(callers.entries + (callers.length - BLOCK - count) * sizeof(uint64_t),
                  &outer->addresses[OUTER_FRAME_SLOTS - BLOCK - count],
                  BLOCK * sizeof(uint64_t)) == 0)
        count += BLOCK;
    while (count < most && chain_at(callers, callers.length - 1 - count) ==
                               outer->addresses[OUTER_FRAME_SLOTS - 1 - count])
        count++;
    return count;
}

// The hottest loop of a report. Makes `callers` the outer frames, and returns their locations,
// before which the caller may put one more. NULL if they are too many, or not all return addresses.
static inline uint32_t *outer_frames_locate(struct outer_frames *outer, struct address_cache *cache,
                                            const struct address_scope *scope,
                                            struct chain callers) {
    if (callers.length >= OUTER_FRAME_SLOTS)
        return NULL;
    outer->count = outer->tag == scope->anonymous_tag ? outer_frames_repeated(outer, callers) : 0;
    outer->tag = scope->anonymous_tag;
    size_t start = OUTER_FRAME_SLOTS - callers.length, fresh = callers.length - outer->count;
    for (size_t i = 0; i < fresh; i++) {
        uint64_t address = outer->addresses[start + i] = chain_at(callers, i);
        if (address >= STACK_END_ADDRESS)
            return NULL;
        outer->locations[start + i] = address_cache_find(cache, scope, address, true);
    }
    outer->count = callers.length;
    return &outer->locations[start];
}
