// Estimates the CPU time that a sample stands for, where its event is no clock.
// docs/time.md gives the method.
#pragma once

#include "base/containers/map.h"
#include "perfdata/header.h"
#include "stream/weights/counter_deltas.h"

// One thread's time on CPUs, and when each event last sampled it. All zeroes at first.
struct thread_gaps {
    uint64_t ran,
        running_since; // running_since is 0 while it is off the CPU, or not known to be on
    bool switched;     // a switch record was seen
    VEC(struct last_sample) events;
};

// The same for a whole recording.
struct gaps {
    u64_vec usual; // the usual gap, by event
    struct map by_cpu;
};

void gaps_init(struct gaps *gaps);
void gaps_deinit(struct gaps *gaps);
void thread_gaps_deinit(struct thread_gaps *thread);

void gaps_switch(struct thread_gaps *thread, uint64_t time, bool out);

// A gap far longer than is usual for the event held a sleep, and counts as the usual one.
static inline uint64_t gap_without_sleep(uint64_t gap, uint64_t usual) {
    return gap / 2 > usual ? usual : gap;
}

// The same, and learns what is usual.
uint64_t gaps_cap(struct gaps *gaps, const struct event *event, uint64_t gap);
// The time since the event's last sample of that thread or CPU. Sets `capped` unless switch records
// told running from sleep.
uint64_t gaps_next(struct gaps *gaps, struct thread_gaps *thread, const struct event *event,
                   uint64_t time, int32_t cpu, bool *capped);

// Whether what is usual for this event is known beforehand, so that threads do not depend on each
// other.
bool gaps_are_independent(const struct event *event);

// All that a worker needs for the samples of a run after its first.
struct run_gaps {
    uint64_t since; // 0 if no time is wanted
    uint64_t usual; // 0 if switch records tell that the thread did not sleep
};

// For a run of such an event, whose first sample gaps_next has just had, and within which its
// thread has neither another sample nor a switch. Leaves all as if it had had the others too.
struct run_gaps gaps_skip_run(struct gaps *gaps, struct thread_gaps *thread,
                              const struct event *event, int32_t cpu, uint64_t last_time);

// Without switch records, the gap while the event had no counter was taken for a sleep.
static inline uint64_t run_gaps_next(struct run_gaps *run, uint64_t time, struct interval scale) {
    if (!run->since)
        return 0;
    uint64_t gap = time - min_u64(time, run->since);
    run->since += gap;
    return run->usual ? interval_scale(scale, gap_without_sleep(gap, run->usual)) : gap;
}
