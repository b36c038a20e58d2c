// Joins samples to their deferred user frames.
//
// With defer_callchain, the kernel ends a sample's chain in a cookie, and writes the user frames
// under that cookie when the thread next returns to user mode. Until then the sample is held here.
#pragma once

#include "stream/batch.h"

// One thread's. All zeroes at first.
struct deferred_chains {
    VEC(struct deferred_sample) held;
};

void deferred_chains_deinit(struct deferred_chains *chains);

// Adds the sample to the batch, or holds it if its chain ends in a cookie.
void deferred_chains_add(struct deferred_chains *chains, const struct pending *sample,
                         struct batch *batch);
// For CALLCHAIN_DEFERRED; without a record, the samples go on without user frames.
void deferred_chains_release(struct deferred_chains *chains, const struct record *record,
                             struct batch *batch);
