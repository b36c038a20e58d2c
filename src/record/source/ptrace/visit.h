// Finds the Python threads of a recording that is otherwise made with perf events.
//
// Such a thread is visited: it is seized for one sample, and detached again. Between two samples
// nothing traces it, so signals, debuggers and set-user-id children work as ever. Only processes
// that were offered are looked at: the target, and those that perf's records show descending from
// it. The tracer's notices say from when to when it samples each thread in perf's place.
#pragma once

#include "record/source/ptrace/watcher.h"

// Set the first two members, and leave the rest zero.
struct visits {
    const struct target *target;
    bool inherits;

    VEC(struct candidate) candidates;
    uint64_t last_pid; // that the kernel handed out
};

void visits_deinit(struct visits *visits);

// The process may be running Python by `not_before`, or up to `patience_ns` later.
void visits_offer(struct visits *visits, pid_t pid, uint64_t not_before, uint64_t patience_ns);
// Examines the processes on offer, and finds the new threads of those that are sampled.
void visits_update(struct visits *visits, struct watcher *watcher);

// False if the thread cannot be stopped just now. It may then have been removed.
bool visit_begin(struct watcher *watcher, struct tracee *tracee);
// Lets a stopped thread go, with the signal that it was about to get, or 0.
void visit_end(struct watcher *watcher, struct tracee *tracee, int signal_number);
// Hands a thread back to perf, and forgets it.
void visit_leave(struct watcher *watcher, struct tracee *tracee);
