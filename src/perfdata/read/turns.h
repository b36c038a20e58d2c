// The files of a directory recording are read in turns, the one that is furthest behind first. They
// have no rounds. Instead, each file is nearly in order, so a time is settled once all have passed
// it by a whole turn.
#pragma once

#include "perfdata/read/source.h"

struct turns {
    size_t current;          // the part whose turn it is
    uint64_t taken, allowed; // bytes of records in this turn, of which the last may go beyond
    uint64_t latest;         // the highest time in that part so far
    uint64_t settled_time;   // no record still to come is expected to be older; 0 for a single file

    // turns.c's own.
    struct part_progress *of_part;
    size_t since_settling, on_heap_since_settling;
};

void turns_init(struct turns *turns, const struct source *source);
void turns_deinit(struct turns *turns);

// False if all parts have ended.
bool turns_next(struct turns *turns, const struct source *source);

static inline uint64_t turns_left(const struct turns *turns) {
    return turns->allowed - min_u64(turns->taken, turns->allowed);
}

static inline void turns_take(struct turns *turns, size_t size, uint64_t latest) {
    turns->taken += size;
    turns->latest = max_u64(turns->latest, latest);
}
