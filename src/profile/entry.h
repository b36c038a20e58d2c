// What a profile is made of: one entry for each distinct sample, with the sum of their weights.
#pragma once

#include "stream/item.h"

// A stack by name: function ids, innermost first, inline frames included.
struct path {
    uint32_t id; // its index in profile.paths; the same in every run
    uint32_t depth;
    uint32_t self; // the index of the enclosing symbol of the sampled address
    uint32_t functions[];
};

// Compared as bytes, so it has no padding.
struct entry_detail {
    uint32_t branch_target; // a location
    uint32_t mispredicted;  // 'Y', 'N', or 0 if unknown
    uint32_t label;         // see struct profile_observer
    uint16_t branch_cycles; // these three with BY_BRANCH_FLAGS
    uint8_t aborted, in_transaction;
};

struct entry {
    struct entry_key {
        const struct stack *stack;
        const char *comm;
        int32_t pid, tid;
        int16_t cpu;
        uint16_t stack_end;        // an enum stack_end, or STACK_END_COUNT if that is not known
        uint16_t event, recording; // indexes in the profile
        uint32_t detail;           // see profile_detail
        uint32_t bucket;           // counted from the recording's first_bucket_time
    } key;
    struct weights weights;
    const struct path *path;
};

static inline uint64_t entry_key_hash(const struct entry_key *key) {
    uint64_t sum = 0;
#pragma GCC unroll 8
    for (size_t at = 0; at < sizeof *key; at += sizeof sum)
        sum = sum * HASH_MULTIPLIER + load_u64((const uint8_t *)key + at);
    return hash_u64(sum);
}

// One sample in time.
struct moment {
    uint64_t time;
    uint64_t period, time_ns;
    uint32_t entry;
};

typedef VEC(struct entry) entry_vec;
typedef VEC(const struct path *) path_vec;
typedef VEC(struct moment) moment_vec;
