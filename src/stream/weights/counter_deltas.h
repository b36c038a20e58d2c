// Turns the counter readings in samples into periods, and into the share of time that was counted.
// docs/multiplexing.md gives the method.
#pragma once

#include "base/containers/map.h"
#include "perfdata/sample.h"

// What one thread's samples have said so far. All zeroes at first.
struct thread_counters {
    VEC(struct task_event) events;
    VEC(struct counter) inherited;
};

// The same for a whole recording.
struct counter_deltas {
    struct map shared; // those that are not inherited
    uint64_t exits;    // of any task; the user counts them
};

// The time between a counter's last two samples.
struct interval {
    uint64_t running, enabled; // both 0 if the samples do not say
    bool cpu_wide;
};

struct sampled_counters {
    const struct record *record;
    const struct sample *sample;
    struct thread_counters *thread;
    bool thread_was_first; // the events were opened on it: it did not inherit them
};

void counter_deltas_init(struct counter_deltas *counters);
void counter_deltas_deinit(struct counter_deltas *counters);
void thread_counters_deinit(struct thread_counters *thread);

// Call this once for a sample, and then counter_deltas_advance for each of its values.
struct interval counter_deltas_interval(struct counter_deltas *counters,
                                        const struct sampled_counters *reading);
// How much the value has grown since that counter's last sample.
uint64_t counter_deltas_advance(struct counter_deltas *counters,
                                const struct sampled_counters *reading, uint64_t index);

static inline uint64_t interval_scale(struct interval interval, uint64_t value) {
    if (interval.enabled <= interval.running || !interval.running)
        return value;
    __uint128_t scaled =
        ((__uint128_t)value * interval.enabled + interval.running / 2) / interval.running;
    return scaled > UINT64_MAX ? UINT64_MAX : (uint64_t)scaled;
}
