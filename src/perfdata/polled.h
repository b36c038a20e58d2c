// Tells the recordings of the ptrace sampler from those of perf events.
#pragma once

#include "perfdata/header.h"

// In config2 of a software event, which the kernel ignores.
#define POLLED_MARK UINT64_C(0x64656c6c6f70) // "polled"

// Its records were made by looking at each thread attr.sample_freq times a second. They have no
// kernel frames. Total waiting time is right on average, but a wait shorter than the interval
// between two looks is either missed or stretched to fill it.
static inline bool event_is_polled(const struct event *event) {
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config2 == POLLED_MARK;
}
