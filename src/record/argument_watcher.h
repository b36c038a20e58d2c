// Collects the command line of each process, for `record --args`.
//
// A compiler may live for less time than the recorder needs to look at it. So, where tracepoints
// are allowed, sched:sched_process_exec samples the new program's initial stack, which holds argv.
// Elsewhere /proc/PID/cmdline is read as soon as the kernel reports the exec, and a process that is
// gone by then has no arguments. The watcher has ring buffers and a thread of its own, so the
// environment, which is on the same stack, never enters the recording.
#pragma once

#include "base/notes.h"
#include "perfdata/header.h"
#include "target/target.h"

struct argument_watcher;

// Call it before the command starts. `like` gives the clock, and whether children are followed.
MUST_USE struct error *argument_watcher_start(const struct target *target,
                                              const struct perf_event_attr *like,
                                              struct notes *notes,
                                              struct argument_watcher **watcher);
void argument_watcher_destroy(struct argument_watcher *watcher);
DEFINE_AUTO(argument_watcher);

// Puts the command lines into the header of a file that is about to be finished, and then forgets
// those of the processes that have ended. Accepts NULL.
void argument_watcher_store(struct argument_watcher *watcher, struct header *header);
