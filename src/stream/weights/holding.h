// The samples of a thread that wait for a later record: for their user frames, or for the end of
// the wait that they began.
#pragma once

#include "stream/batch.h"

// All zeroes at first.
struct holding {
    VEC(struct deferred_sample) deferred;
    struct pending wait; // its record has no chunk if there is none
    bool waiting;        // the thread has left the CPU, at the time of `wait`
};

void holding_deinit(struct holding *holding);

// Adds the sample to the batch, or holds it if its chain ends in a cookie.
void holding_add_sample(struct holding *holding, const struct pending *sample, struct batch *batch);
// For CALLCHAIN_DEFERRED; without a record, the samples go on without user frames.
void holding_release(struct holding *holding, const struct record *record, struct batch *batch);

// The stack with which the thread is about to leave the CPU.
void holding_set_wait(struct holding *holding, const struct pending *sample);
void holding_drop_wait(struct holding *holding);
static inline bool holding_has_wait(const struct holding *holding) {
    return holding->wait.item.record.chunk;
}
