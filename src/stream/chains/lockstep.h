// Unwinds several stack copies in step, a frame of each at a time.
//
// One walk is a chain of cache misses: a return address leads to its rule, and that to the next
// return address. The misses of different walks can overlap. Only plain steps are taken here, and a
// stack that needs any other is left to unwind_sample, which would give the rest the same frames.
#pragma once

#include "stream/address_cache.h"
#include "unwind/plain.h"

enum {
    LOCKSTEP_LANES = 32,
    LOCKSTEP_MOST_FRAMES = 248
};

struct lane {
    const uint8_t *record;
    struct address_scope scope;
    struct plain_walk walk;
    const struct unwind_rule *rule; // for the frame at hand
    uint32_t count;                 // of its frames; 0 unless they reach the first function
    uint64_t addresses[LOCKSTEP_MOST_FRAMES]; // innermost first; the others are return addresses
};

// All zeroes is an empty one.
struct lockstep {
    size_t count, taken;
    struct lane lanes[LOCKSTEP_LANES];
};

static inline void lockstep_clear(struct lockstep *lockstep) {
    lockstep->count = lockstep->taken = 0;
}

// Up to LOCKSTEP_LANES times. A sample without a usable copy is ignored.
void lockstep_add(struct lockstep *lockstep, const struct record *record, const struct space *space,
                  uint16_t machine);
void lockstep_run(struct lockstep *lockstep, struct address_cache *cache);
// The record's lane, if it was walked to its thread's first function. Ask in the order of adding.
const struct lane *lockstep_take(struct lockstep *lockstep, const struct record *record);
