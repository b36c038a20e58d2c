// The buffers through which the kernel hands over records: one for each CPU.
#pragma once

#include "events/open/counters.h"

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;         // a power of two
    uint64_t head, tail; // of the pass under way
    int32_t cpu;
    VEC(int) fds; // of the counters that write to it and may still be alive
};

// All zeroes is an empty set.
typedef VEC(struct ring) ring_vec;

// Maps a ring for each CPU of the counters. Returns 0, or an errno and leaves the set empty.
int rings_map(ring_vec *rings, const struct counters *counters, size_t size);
// Directs all counters to their CPU's ring.
MUST_USE struct error *rings_connect(ring_vec *rings, const struct counters *counters);
void rings_unmap(ring_vec *rings);

// Starts a pass over what the kernel has written so far, and returns how many bytes that is.
size_t ring_begin(struct ring *ring);
// The next record of the pass, or NULL. One that wraps around the end of the ring is put together
// in `scratch`. Each call lets the kernel overwrite the record before.
const struct perf_event_header *ring_next(struct ring *ring, u64_vec *scratch);
