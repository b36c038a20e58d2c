// What is known of a run without perf_event_open: the elapsed time, and the command's rusage.
#pragma once

#include <sys/resource.h>

#include "events/event_list.h"

struct run_usage {
    uint64_t elapsed_ns;
    bool has_rusage; // a command ended, which gives the rest
    uint64_t user_ns, system_ns, peak_bytes;
    uint64_t minor_faults, major_faults, switches;
};

void run_usage_add_rusage(struct run_usage *usage, const struct rusage *rusage);

// Whether run_usage has the count of this event: a tool event, or one that is `from_rusage` and
// covers both user and kernel mode.
bool usage_covers(const struct event_spec *spec);
// For such an event. False if this run did not tell.
bool usage_count(const struct run_usage *usage, const struct event_spec *spec, uint64_t *count);
// For how long such an event counts as having been counted.
uint64_t usage_time(const struct run_usage *usage, const struct event_spec *spec);
