// How many threads are running at each moment, from the context switches of a recording.
//
// A thread runs from its switch-in to its switch-out or exit. One that was running when the
// recording began has no switch-in, so its first sample starts it.
#pragma once

#include "base/containers/map.h"
#include "stream/stream.h"

struct parallelism {
    struct map threads;
    uint32_t running;
};

struct parallelism parallelism_empty(void);
void parallelism_deinit(struct parallelism *parallelism);

// Takes every item of one recording, in order. Returns how many threads run after it.
uint32_t parallelism_apply(struct parallelism *parallelism, const struct stream_item *item);
