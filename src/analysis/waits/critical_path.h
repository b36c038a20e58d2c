// The chain of threads whose work and waits set a recording's wall time.
//
// The walk starts at the end, with the thread that finished last, and goes back in time. While that
// thread was running or queued for a CPU, the time is its own. Where it was blocked until another
// recorded thread woke it, the time before the wakeup is the waker's; at its fork, the time before
// is its parent's. A wait that a timer, a device or an unrecorded task ended stays on the path as a
// wait.
//
// The steps are in order of time and adjoin, so they add up to history.end - history.start.
#pragma once

#include "analysis/waits/history.h"

enum step_state {
    STEP_RUNNING,
    STEP_QUEUED, // ready to run, without a CPU
    STEP_WAITING
};

struct path_step {
    uint64_t start, length; // on the recording's clock
    const struct history_thread *thread;
    const struct program *program;
    const struct command_line *arguments; // or NULL
    enum step_state state;
    uint32_t stack; // of the wait, or HISTORY_NONE
};

typedef VEC(struct path_step) path_step_vec;

// Of the last recording that the history read. The caller frees the array.
path_step_vec critical_path_of(const struct history *history);

// "running", "queued" or "waiting".
const char *step_state_name(enum step_state state);
// The program's innermost function that is in most of the thread's samples of that time, or NULL.
const struct function *busiest_function(const struct history *history,
                                        const struct history_thread *thread, uint64_t start,
                                        uint64_t end);
