// Pairs the samples of raw_syscalls:sys_enter and sys_exit into system calls, and adds them up.
//
// A call counts when it returns, as in `strace -c`: exit_group does not count, and a fork counts
// once although it returns twice. One that was under way when tracing began, or whose entry was
// lost, counts without a duration.
#pragma once

#include "analysis/syscalls/names.h"
#include "perfdata/tracepoint/format.h"
#include "stream/stream.h"

enum {
    SYSCALL_ARGUMENTS = 6
};

struct syscall_totals {
    const char *name; // "syscall_999" if it has none
    uint64_t calls, errors;
    uint64_t total_ns, max_ns;
};

typedef VEC(struct syscall_totals) syscall_totals_vec;

struct syscall {
    const char *name, *comm;
    int32_t tid;
    bool entered, returned; // which of its ends were seen
    uint64_t start, duration;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    int64_t result;
    // From Linux 6.19 on, syscalls:sys_enter_NAME holds the strings that the arguments point at.
    // This is that sample, if there was one; else its format is NULL.
    struct trace_sample details;
};

static inline bool syscall_failed(const struct syscall *call) {
    return call->returned && call->result < 0 && call->result >= -4095;
}

struct syscall_options {
    const struct syscall_choice *choice;
    uint64_t shortest_ns;
    bool only_failures;
    int32_t ignored_pid; // or 0
    // Told of each chosen call when it ends, even if it does not return. May be NULL.
    void (*tell)(void *context, const struct syscall *call);
    void *context;
};

struct syscall_tracker;

// Refuses a recording without the two tracepoints.
MUST_USE struct error *syscall_tracker_create(const struct header *header,
                                              const struct syscall_options *options,
                                              struct syscall_tracker **tracker);
void syscall_tracker_destroy(struct syscall_tracker *tracker);
DEFINE_AUTO(syscall_tracker);

// Takes every item of a stream with other_records.
void syscall_tracker_add(struct syscall_tracker *tracker, const struct stream_item *item);
// Tells of the calls that are still under way, and returns the totals, longest first. The caller
// frees the array; the names live as long as the tracker.
syscall_totals_vec syscall_tracker_finish(struct syscall_tracker *tracker);
