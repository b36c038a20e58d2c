// Traces a target for the whole of a recording, and follows it through clone, fork, exec and exit.
// For the tracer's thread only, as ptrace ties a traced thread to the one that attached.
#pragma once

#include "record/source/ptrace/watcher.h"

// Attaching disturbs no thread, not even one that sleeps.
MUST_USE struct error *follow_attach(struct watcher *watcher, const struct target *target,
                                     bool inherits);
// For a thread that reports a stop before its parent has reported its birth. NULL if it is gone.
struct tracee *follow_newcomer(struct watcher *watcher, pid_t tid);
// For a stop at a PTRACE_EVENT_*.
void follow_event(struct watcher *watcher, struct tracee *tracee, int event,
                  const struct stop *stop);
// Settles and forgets a thread that has ended. Call it before the thread is reaped.
void follow_end(struct watcher *watcher, struct tracee *tracee);
