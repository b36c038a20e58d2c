// What every thread of an --off-cpu recording did over time: when it began, what programs it ran,
// each of its waits, who ended that wait, and when it exited.
//
// Reading only collects; wakeups are matched to waits and stacks are named at the end, so the order
// in which the stream delivers them does not matter. A thread's waits and programs are in order of
// time. A thread comes after its parent. Filters do not drop a wait but mark it, because the
// critical path may lead through any.
#pragma once

#include "analysis/waits/reason.h"
#include "files/input.h"
#include "perfdata/arguments.h"
#include "profile/filter.h"

#define HISTORY_NONE UINT32_MAX // in place of an index

// A distinct stack, with its names.
struct history_stack {
    const struct stack *stack;
    uint32_t *functions, depth; // ids, innermost first
    struct wait_site site;      // its reason means something only for the stack of a wait
};

struct wakeup {
    uint64_t time;
    const char *comm; // these four are the waker's
    int32_t pid, tid;
    uint32_t stack;
    uint32_t thread;              // the waker, if it was recorded and is not an interrupt
    int32_t waker_tid, woken_tid; // as the kernel's first PID namespace knows them
    bool in_softirq, in_interrupt;
    bool by_exit; // not recorded, but inferred from the waker's exit; it has no stack
};

struct wait {
    uint64_t start, length;
    uint64_t counted; // the part of the length that --time chooses
    const char *comm;
    uint32_t stack, wakeup;
    bool kept; // by the filters
};

// A thread's name and command line, from `start` until the next one.
struct program {
    uint64_t start;
    const char *comm;
    struct command_line arguments; // its size is 0 if they are not known
    bool executed;                 // it begins with an exec, not with a fork or a new name
};

struct cpu_sample {
    uint64_t time;
    uint32_t stack;
};

struct history_thread {
    int32_t pid, tid;
    uint32_t parent, leader; // who forked it, if that was seen; the first thread of its process
    uint32_t earlier;        // who had its tid before
    uint64_t origin;         // the start of its recording
    uint64_t start, end;     // of its fork and its exit; 0 if not seen
    uint64_t last_ran;       // within the filter's time; 0 if it was not recorded at all
    VEC(struct wait) waits;
    VEC(struct program) programs; // at least one
    VEC(struct cpu_sample) samples;
};

struct history_options {
    struct filter *filter; // may be NULL
    unsigned name_detail;  // a set of enum name_detail
    uint32_t most_frames;
    bool cpu_samples; // keep those of the first event, to tell what a running thread did
};

struct history {
    struct workspace *workspace;
    struct history_options options;
    struct names *names;
    VEC(struct history_thread) threads;
    VEC(struct wakeup) wakeups;
    struct map stacks; // of struct history_stack

    // These are of the last recording that was read, on its clock and within the filter's time.
    // The end is the command's exit, if that is known.
    uint64_t start, end;
    uint32_t last_thread; // whose work ended it; HISTORY_NONE if the filters leave none

    uint64_t duration; // of all recordings
    uint64_t lost;
    bool has_stacks, has_wakeups, has_arguments;
    bool polled; // the ptrace sampler saw the waits, by looking now and then
};

struct history *history_create(struct workspace *workspace, const struct history_options *options);
void history_destroy(struct history *history);
DEFINE_AUTO(history);

// Adds a whole recording, and refuses one without --off-cpu. The input must outlive the history.
MUST_USE struct error *history_read(struct history *history, struct input *input);

static inline const struct history_stack *history_stack(const struct history *history,
                                                        uint32_t index) {
    return map_at(&history->stacks, index);
}

static inline struct call_chain history_chain(const struct history *history, uint32_t index) {
    const struct history_stack *stack = history_stack(history, index);
    return (struct call_chain){history->names, stack->functions, stack->depth};
}

static inline enum wait_reason wait_reason_of(const struct history *history,
                                              const struct wait *wait) {
    return history_stack(history, wait->stack)->site.reason;
}

// NULL if it is not known.
static inline const struct wakeup *wait_wakeup(const struct history *history,
                                               const struct wait *wait) {
    return wait->wakeup == HISTORY_NONE ? NULL : &history->wakeups.items[wait->wakeup];
}

// From the wakeup until the thread ran again.
static inline uint64_t wait_queued_time(const struct wait *wait, const struct wakeup *wakeup) {
    return wait->start + wait->length - max_u64(wait->start, wakeup->time);
}

static inline const char *wakeup_name(const struct wakeup *wakeup) {
    return wakeup->in_interrupt ? "[interrupt]" : wakeup->comm;
}

// The program's own function in a stack, or NULL.
const struct function *history_function(const struct history *history, uint32_t stack);
// The one that was running just before `time`.
const struct program *history_program(const struct history_thread *thread, uint64_t time);
// Those of the thread's process just before `time`, or NULL.
const struct command_line *history_arguments(const struct history *history,
                                             const struct history_thread *thread, uint64_t time);
// The frames of a waker: for an interrupt, without those of the task that it interrupted.
struct call_chain wakeup_chain(const struct history *history, const struct wakeup *wakeup);

// How many items of an array, sorted by the time with which each item begins, are before `time`.
size_t count_before(const void *items, size_t count, size_t item_size, uint64_t time);
#define COUNT_BEFORE(vec, time) count_before((vec)->items, (vec)->count, sizeof *(vec)->items, time)
