// Moves records from the kernel's ring buffers to the backlog.
//
// A pass empties all rings into memory, as often as the kernel wakes us. Ending a round hands what
// has gathered to the reader. When the backlog grows, a pass gives up the copies of stacks, then
// samples, but never the tracker's records. The kernel's LOST records are counted, not copied:
// their id is only that of the next event to write.
#pragma once

#include "base/containers/map.h"
#include "binary/find/held.h"
#include "record/source/backlog.h"
#include "record/source/perf/ring.h"

// With -s, what the kernel has reported for the threads that inherited a descriptor and exited.
struct exited_count {
    uint64_t id, value;
};

struct drain {
    ring_vec samples, side_band;
    const struct header *header;
    struct backlog *backlog;
    struct held_files *held; // told of each new mapping of code; or NULL
    bool trims_stacks;       // they are only unwound, so their unused room can go

    struct output side_band_records, sample_records; // of this round; the caller may add some
    uint64_t dropped_stacks, dropped_samples;
    u64_vec dropped_by_event;              // as far as there are any
    uint64_t lost_samples, lost_side_band; // as far as the kernel's LOST records have told
    struct map exited_counts;              // all zeroes until there is one
    uint64_t latest_time;
    bool saw_side_band; // in the last pass
    bool rings_filled;  // one was at least half full, so it may have overflowed
    u64_vec scratch;
};

void drain_deinit(struct drain *drain);

void drain_pass(struct drain *drain);
// Right after a pass.
void drain_end_round(struct drain *drain);
// Waits until a ring needs emptying, one of the other descriptors is readable, or the time is up.
// Negative descriptors are skipped. False once no task is left that could be sampled.
bool drain_wait(struct drain *drain, const int *other_fds, size_t other_count, int timeout_ms);
