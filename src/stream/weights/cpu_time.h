// Estimates the CPU time that a sample stands for, where its event is no clock.
// docs/time.md gives the method.
#pragma once

#include "base/containers/map.h"
#include "perfdata/header.h"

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

// A gap far longer than is usual for the event held a sleep: this gives the usual one for it.
uint64_t gaps_cap(struct gaps *gaps, const struct event *event, uint64_t gap);
// The time since the event's last sample of that thread or CPU. Sets `capped` unless switch records
// told running from sleep.
uint64_t gaps_next(struct gaps *gaps, struct thread_gaps *thread, const struct event *event,
                   uint64_t time, int32_t cpu, bool *capped);
