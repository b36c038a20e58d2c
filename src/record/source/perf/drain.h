// Moves records from the rings to the backlog. When the backlog grows, it gives up the copies of
// stacks, then samples, but never the tracker's records.
#pragma once

#include "record/source/backlog.h"
#include "record/source/perf/ring.h"

struct drain {
    ring_vec samples, side_band;
    const struct header *header;
    struct backlog *backlog;
    bool trims_stacks; // they are only unwound, so their unused room can go

    uint64_t dropped_stacks, dropped_samples;
    uint64_t lost_samples, lost_side_band; // as far as the kernel's LOST records have told
    uint64_t latest_time;
    bool saw_side_band; // in the last pass
    bool rings_filled;  // one was at least half full, so it may have overflowed
    u64_vec scratch;
};

void drain_deinit(struct drain *drain);

// One pass over all rings, as one block that ends in FINISHED_ROUND.
void drain_pass(struct drain *drain);
// Waits until a ring is half full, one of the other descriptors is readable, or the time is up.
// Negative descriptors are skipped. False once no task is left that could be sampled.
bool drain_wait(struct drain *drain, const int *other_fds, size_t other_count, int timeout_ms);
// Adds a record that tells of `lost` more samples, which may be 0.
void drain_add_loss(struct drain *drain, uint64_t lost, uint64_t time);
