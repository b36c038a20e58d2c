// The rows of `sched latency`: scheduling delays by task, or by name.
#pragma once

#include "analysis/sched/scheduler.h"

struct delay_row {
    const char *comm;
    int32_t tid;    // of the first of its tasks
    uint64_t tasks; // how many it stands for
    uint64_t run_ns, switches;
    uint64_t delays, delay_ns, longest_ns, longest_start;
    uint64_t order[5]; // what it is sorted by
};

typedef VEC(struct delay_row) delay_row_vec;

// `sort` is a list of avg, max, switch, runtime and pid. The caller frees the rows.
MUST_USE struct error *delay_rows_of(const struct schedule *schedule, bool by_task,
                                     const char *sort, delay_row_vec *rows);

static inline uint64_t delay_row_average(const struct delay_row *row) {
    return row->delays ? row->delay_ns / row->delays : 0;
}
