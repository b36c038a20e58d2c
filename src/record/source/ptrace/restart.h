// Hides ptrace stops from blocking system calls.
//
// A stop wakes a thread as a signal would. The kernel restarts most calls by itself, but a few
// return EINTR: epoll_wait, sigtimedwait, semop, io_getevents, and I/O on a socket with a timeout.
// That happens when our request for a stop meets a thread that has just gone to sleep. It also
// happens when a signal arrives that the program ignores, as the kernel then stops a traced thread
// where it would have dropped the signal.
//
// So at each stop EINTR is replaced by ERESTARTNOHAND, which asks the kernel for a restart unless a
// signal handler runs. That is one write, which leaves nothing to undo if we are killed.
//
// A restarted call waits for its whole timeout again. After a signal, which may come late in the
// wait, the call is therefore followed with PTRACE_SYSCALL, and ended at its first deadline.
#pragma once

#include "record/source/ptrace/registers.h"

// A restarted call with a timeout. All zeroes is none.
struct restarted_call {
    uint64_t deadline; // by CLOCK_MONOTONIC; when it passes, the thread must be interrupted
    uint64_t pc, sp;
    int64_t timeout_result;
};

enum stop_cause {
    STOPPED_BY_US,      // or by an event of ptrace
    STOPPED_BY_SIGNAL,  // that is about to be delivered
    STOPPED_AT_SYSCALL, // of a restarted call
    STOPPED_BY_JOB_CONTROL
};

struct stop {
    pid_t tid;
    enum stop_cause cause;
    uint64_t time;
    uint64_t asleep_since; // no earlier than the call began; 0 if the call is not to be followed
    struct thread_registers registers;
    struct syscall_state call;
};

// For every stop. While `restarted` has a deadline, resume the thread with PTRACE_SYSCALL.
void restart_at_stop(struct restarted_call *restarted, const struct stop *stop);
// The thread was in a call that would have gone on waiting.
bool stop_interrupted_wait(const struct stop *stop);
