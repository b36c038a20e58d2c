// The waits of a history that pass the filters: added up in rows, and the longest one by one.
#pragma once

#include "analysis/waits/history.h"

struct wait_row {
    enum wait_reason reason;
    // Three or more names that differ only in a last number are those of a pool: "worker-*".
    const char *comm;
    // NULL if the waits have no stack. A thread is preempted anywhere, so its waits for a CPU make
    // one row, which has a function only if most of the time is in it.
    const struct function *function;
    struct call_chain callers; // innermost first, as far as half of the time shares them
    uint64_t count, total, median, p99, longest;
};

typedef VEC(struct wait_row) wait_row_vec;

struct single_wait {
    const struct history_thread *thread;
    const struct wait *wait;
};

typedef VEC(struct single_wait) single_wait_vec;

// `reasons` has a bit for each that is wanted. The caller frees the arrays.

// By falling total.
wait_row_vec wait_rows_of(const struct history *history, unsigned reasons);
// The longest first.
single_wait_vec longest_waits_of(const struct history *history, unsigned reasons, size_t count);
