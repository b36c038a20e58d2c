// When the samples of a process must next wait for a record that is no sample. One process's new
// mapping does not concern another's samples, and if it cut their runs, a machine with many busy
// CPUs would have none left.
#pragma once

#include "base/containers/heap.h"
#include "perfdata/record.h"

enum {
    BARRIER_CLASSES = 1024 // of processes; those of one class stop at each other's barriers
};

// Of two with the same time, the one that was read first comes first.
struct place_in_time {
    uint64_t time, position;
};

static inline bool place_is_before(struct place_in_time a, struct place_in_time b) {
    return a.time != b.time ? a.time < b.time : a.position < b.position;
}

// Records that lie side by side and concern the same processes, such as the mappings of a library.
struct barrier {
    struct place_in_time first;
    uint64_t last_time;
};

static inline bool barrier_is_before(struct barrier a, struct barrier b) {
    return place_is_before(a.first, b.first);
}

DEFINE_HEAP(barrier_heap, struct barrier, barrier_is_before)

// All zeroes has none.
struct barriers {
    barrier_heap of_all, of_class[BARRIER_CLASSES];
    // Where threads keep their order: the switches, and the next sample of each stretch.
    barrier_heap of_any_thread, of_thread_class[BARRIER_CLASSES];
    struct place_in_time passed; // so are all that have neither a higher time nor position

    struct barrier growing;
    barrier_heap *growing_for; // NULL if there is none
    uint64_t growing_end;      // the position after it
};

void barriers_deinit(struct barriers *barriers);
void barriers_add(struct barriers *barriers, const struct record *record, uint64_t position);
// Call it between adding them and asking for limits.
void barriers_settle(struct barriers *barriers);
// The highest time to which a run may go on. Its first sample is the oldest record that waits.
uint64_t barriers_limit(struct barriers *barriers, int32_t pid, struct place_in_time first);

// The same for a thread. ANY_THREAD is for a stretch that may hold samples of several.
#define ANY_THREAD INT64_MIN
void barriers_add_for_thread(struct barriers *barriers, int64_t tid, struct place_in_time place);
// The run's own first sample is no barrier to it.
uint64_t barriers_limit_for_thread(struct barriers *barriers, int32_t tid,
                                   struct place_in_time first);

static inline uint64_t last_time_before(struct place_in_time barrier, struct place_in_time first) {
    return barrier.time - (barrier.position < first.position);
}
