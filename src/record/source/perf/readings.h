// Reads a recording's counters, for what the samples alone cannot tell: how much was counted in
// all, for what share of the time a multiplexed event ran, and whose samples were lost.
//
// Each event has one descriptor for each CPU, or for each thread and CPU, and its children's counts
// are included in them. The time that a multiplexed event could have run is its time enabled, but
// a task's descriptor on one CPU is also enabled while the task runs on any other. So that time is
// taken once for each thread. Where the event covers only some CPUs (-C, or one kind of core), it
// is also limited to the time that the tracker ran on those, as a software event always runs.
#pragma once

#include "events/open/counters.h"
#include "perfdata/record.h"

struct read_event {
    struct counter_reading total; // never goes back
    uint64_t lost;                // samples that found no room; 0 before Linux 6.0
    // readings.c's own.
    uint64_t enabled_ns, tracker_ns, tracker_paused_ns;
};

struct readings {
    const struct counters *counters, *tracker;
    VEC(struct read_event) events; // as in the counters' list
};

// Both sets must have been opened with the times in their read_format.
struct readings readings_of(const struct counters *counters, const struct counters *tracker);
void readings_deinit(struct readings *readings);

// Call it before enabling an event and after disabling one too, so that pauses are left out.
void readings_update(struct readings *readings);
// Some event competes for the CPU's counters.
bool readings_may_need_scaling(const struct readings *readings);
void readings_note_multiplexing(const struct readings *readings, struct notes *notes);

// The records that found no room in a ring buffer; 0 before Linux 6.0.
uint64_t counters_lost(const struct counters *counters);
