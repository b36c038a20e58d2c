// The kernel reports only the switches that it sees. When --off-cpu is switched on, some threads
// are waiting already, and when it is switched off, some still are: these records tell of both.
#pragma once

#include "events/open/counters.h"
#include "perfdata/write/encode.h"

// `event` is the one that marks waits. Adds a switch away from the CPU for each watched thread that
// is asleep, after a sample of its stack if that can be read; or, if sampling `ends`, a switch back
// for each.
void waits_under_way(const struct target *target, const struct counters *counters,
                     const struct event *event, uint64_t time, bool ends, struct output *out);
