// The scheduler's tracepoints that a recording uses by itself, where this user may open them.
#pragma once

#include "events/event_list.h"

// Adds a tracepoint with a period of 1. NULL, with nothing added, if it cannot be opened.
struct event_spec *add_tracepoint_if_allowed(struct event_list *events, const struct kernel *kernel,
                                             const char *name);

// Adds sched:sched_waking with WAKEUP_MARK, which tells who ended each wait of --off-cpu.
//
// It fires in the waker, so its stack is the waker's. Some kernels also deliver it to the events of
// the thread being woken: a wakeup from outside the target is then seen too, and one inside the
// target twice. Linux 7.3 does not.
void add_wakeup_event(struct event_list *events, const struct kernel *kernel);
