// What `sched latency` and `sched timehist` print, in the columns of perf's.
#pragma once

#include "analysis/sched/delays.h"

void delay_rows_print(const delay_row_vec *rows, struct output *out);
void delay_rows_print_json(const delay_row_vec *rows, struct output *out);

struct timehist_options {
    bool wakeups, migrations, next, state, priority, cpu_marks, stacks;
    uint64_t most_frames;
};

struct timehist_printer {
    const struct timehist_options *options;
    struct names *names;
    uint32_t cpu_count;
    struct output *out;
    bool has_heading;
};

// A `tell` of struct schedule_options, whose context is a struct timehist_printer.
void timehist_print_event(void *context, const struct sched_event *event);
// The run time of each task, and the idle time of each CPU.
void timehist_print_summary(const struct schedule *schedule, struct output *out);
