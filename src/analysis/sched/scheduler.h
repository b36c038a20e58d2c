// Follows the scheduler through its tracepoints, as `sched record` and `perf sched record` keep
// them, and adds up each task's run time and scheduling delay.
//
// A delay is the time from becoming runnable, by a wakeup or by being preempted, to getting a CPU.
// Tasks are known by the ids and names in the tracepoints' fields, which even an exiting one has.
// A time that rests on an event from before the recording is unknown, and counts as none.
#pragma once

#include "base/output.h"
#include "files/input.h"
#include "profile/filter.h"

struct sched_task {
    int32_t tid, pid; // the latter is -1 until the task was seen running
    const char *comm; // the latest
    uint64_t runs, run_ns, longest_run_ns, migrations;
    uint64_t charged_ns; // run time as the scheduler accounts it, in sched_stat_runtime
    uint64_t switches_in, delays, delay_ns, longest_delay_ns, longest_delay_start;

    // Its state; each time is 0 if there is none.
    uint64_t left_at, ready_at, running_since;
    uint64_t last_wait_ns, last_delay_ns; // before the run that is under way
    bool woken_while_running;
};

enum sched_event_kind {
    SCHED_SWITCH,
    SCHED_WAKEUP,
    SCHED_MIGRATION
};

struct sched_event {
    enum sched_event_kind kind;
    const struct stream_item *item;
    const struct sched_task *task;  // that was running
    const struct sched_task *other; // that runs next, is woken, or is moved
    uint64_t run_ns;                // of the run that a switch ends
    char state;                     // in which the task leaves: 'R', 'S', 'D' and so on
    int32_t priority;               // of that task
    int32_t from_cpu, to_cpu;       // of a migration
};

struct sched_cpu {
    int32_t cpu;
    uint64_t last_switch;
    uint64_t span_ns, idle_ns; // between its switches
};

struct schedule {
    VEC(struct sched_task *) tasks; // without the idle task
    struct map cpus;                // of struct sched_cpu
    uint64_t switches;
    bool has_charges; // charged_ns was recorded
};

struct schedule_options {
    struct filter *filter; // chooses the events that count and are told
    bool stacks;
    // May be NULL. The event is valid during the call.
    void (*tell)(void *context, const struct sched_event *event);
    void *context;
};

// `schedule` must be all zeroes, and is to be released even after a failure.
MUST_USE struct error *schedule_read(struct schedule *schedule, struct workspace *workspace,
                                     struct input *input, const struct schedule_options *options);
void schedule_deinit(struct schedule *schedule);
