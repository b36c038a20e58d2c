// The threads that the tracer watches, and their processes.
#pragma once

#include "base/containers/map.h"
#include "record/python/interpreter.h"
#include "record/source/ptrace/restart.h"
#include "record/source/ptrace/weights.h"

struct traced_process {
    pid_t pid;
    size_t thread_count;
    struct memory_map map;
    struct interpreter *interpreter; // or NULL
    pid_t visited;                   // the thread that is seized for a visit, or 0
};

// Times are by CLOCK_MONOTONIC.
struct tracee {
    pid_t pid, tid;
    struct traced_process *process;
    struct task_files files;
    char name[TASK_NAME_SIZE];
    int32_t cpu;
    bool is_sampled; // not the command before its exec, nor a thread that is exiting

    uint64_t born_at; // or 0 if it was there before us
    uint64_t looked_at, next_look;
    struct task_times seen; // at that look
    uint64_t asleep_since;  // 0 unless it was asleep then
    uint64_t requested_at;  // 0 unless we are waiting for it to stop
    uint64_t released_at;   // from its last stop
    uint64_t stack_size;    // at that stop
    unsigned retries; // stops in a row that were no fair sample, and are to be tried again soon

    struct cpu_account account;
    bool has_sample;
    struct restarted_call restarted;
    struct runtime_thread runtime;

    // For --off-cpu, on the events' clock.
    bool in_wait;
    uint64_t last_wait_end, unrecorded_queue_ns;
};

struct tracees {
    struct map threads, processes;
};

void tracees_init(struct tracees *tracees);
void tracees_deinit(struct tracees *tracees);

// Both are NULL if it is not watched.
struct tracee *tracees_find(const struct tracees *tracees, pid_t tid);
struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid);
// Removing a thread moves the last one to its position.
struct tracee *tracees_at(const struct tracees *tracees, size_t position);
struct tracee *tracees_add(struct tracees *tracees, pid_t pid, pid_t tid);
// A process goes with its last thread.
void tracees_remove(struct tracees *tracees, struct tracee *tracee);

// Why PTRACE_SEIZE failed, and what would allow it.
struct error *tracing_refusal(pid_t tid, int errnum);
