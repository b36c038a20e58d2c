#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/profile.h"
#include "view/sched/sched.h"

enum {
    TASK_WIDTH = 30,
    TIME_WIDTH = 9,
    TIMES_WIDTH = 3 * (TIME_WIDTH + 2),
    PRIORITY_WIDTH = 8
};

static void put_task(const struct sched_task *task, int width, struct output *out) {
    char label[128] = "<idle>";
    if (task->pid > 0 && task->pid != task->tid)
        snprintf(label, sizeof label, "%s[%d/%d]", task->comm, task->tid, task->pid);
    else if (task->tid)
        snprintf(label, sizeof label, "%s[%d]", task->comm, task->tid);
    output_text_padded(out, label, width);
}

static void put_milliseconds(uint64_t ns, size_t width, struct output *out) {
    uint64_t us = ns / NS_PER_US;
    output_decimal(out, us / 1000, width - 4);
    char fraction[] = {'.', (char)('0' + us / 100 % 10), (char)('0' + us / 10 % 10),
                       (char)('0' + us % 10)};
    output_bytes(out, fraction, sizeof fraction);
}

static void put_heading(const struct timehist_printer *printer) {
    static const char *const lines[][7] = {
        {"time", "cpu", "task name", "prio", "wait time", "sch delay", "run time"},
        {"", "", "[tid/pid]", "", "(msec)", "(msec)", "(msec)"},
        {"---------------", "------", "------------------------------", "--------", "---------",
         "---------", "---------"}};
    const struct timehist_options *options = printer->options;
    struct output *out = printer->out;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        const char *const *words = lines[i];
        output_printf(out, "%15s %6s  ", words[0], words[1]);
        for (uint32_t cpu = 0; options->cpu_marks && cpu < printer->cpu_count; cpu++)
            output_char(out, (char)(i == 0 ? "0123456789abcdef"[cpu % 16] : i == 1 ? ' ' : '-'));
        output_printf(out, "%s%-*s", options->cpu_marks ? "  " : "", TASK_WIDTH, words[2]);
        if (options->priority)
            output_printf(out, "  %-*s", PRIORITY_WIDTH, words[3]);
        output_printf(out, "  %9s  %9s  %9s", words[4], words[5], words[6]);
        output_str(out, !options->state || i == 1 ? "\n" : i ? "  -----\n" : "  state\n");
    }
}

static void put_opening(const struct timehist_printer *printer, const struct sched_event *event) {
    struct output *out = printer->out;
    uint64_t time = event->item->record.time;
    output_printf(out, "%8" PRIu64 ".%06" PRIu64 " [%04d]  ", time / NS_PER_SECOND,
                  time % NS_PER_SECOND / NS_PER_US, event->item->cpu);
    if (printer->options->cpu_marks) {
        const char *mark = event->kind == SCHED_MIGRATION ? "m"
                           : event->kind == SCHED_WAKEUP  ? " "
                           : event->task->tid             ? "s"
                                                          : "i";
        for (uint32_t cpu = 0; cpu < printer->cpu_count; cpu++)
            output_str(out, (int32_t)cpu == event->item->cpu ? mark : " ");
        output_str(out, "  ");
    }
    put_task(event->task, -TASK_WIDTH, out);
}

// From the caller of the scheduler outward.
static void put_stack(const struct timehist_printer *printer, const struct stream_item *item) {
    uint64_t shown = 0;
    for (uint32_t i = 0; i < item->stack->depth && shown < printer->options->most_frames; i++) {
        const char *name =
            place_symbol(names_place(printer->names, item->stack->locations[i]))->name;
        if (!shown && (str_ends(name, "schedule") || str_starts(name, "perf_trace_") ||
                       str_starts(name, "__traceiter_")))
            continue;
        output_str(printer->out, shown++ ? " <- " : "    ");
        output_text(printer->out, name);
    }
}

static void put_switch(const struct timehist_printer *printer, const struct sched_event *event) {
    const struct timehist_options *options = printer->options;
    struct output *out = printer->out;
    if (options->priority)
        output_printf(out, "  %-*d", PRIORITY_WIDTH, event->priority);
    put_milliseconds(event->task->last_wait_ns, TIME_WIDTH + 2, out);
    put_milliseconds(event->task->last_delay_ns, TIME_WIDTH + 2, out);
    put_milliseconds(event->run_ns, TIME_WIDTH + 2, out);
    if (options->state)
        output_printf(out, "  %5c", event->task->tid ? event->state : 'I');
    if (options->next) {
        output_str(out, "  next: ");
        put_task(event->other, 0, out);
    }
    if (event->item->stack && event->task->tid && event_has_stacks(event->item->event))
        put_stack(printer, event->item);
}

void timehist_print_event(void *context, const struct sched_event *event) {
    struct timehist_printer *printer = context;
    const struct timehist_options *options = printer->options;
    struct output *out = printer->out;
    if ((event->kind == SCHED_WAKEUP && !options->wakeups) ||
        (event->kind == SCHED_MIGRATION && !options->migrations))
        return;
    if (!printer->has_heading)
        put_heading(printer);
    printer->has_heading = true;
    put_opening(printer, event);
    if (event->kind == SCHED_SWITCH) {
        put_switch(printer, event);
    } else {
        output_repeat(out, ' ', TIMES_WIDTH + (options->priority ? PRIORITY_WIDTH + 2U : 0));
        output_str(out, event->kind == SCHED_WAKEUP ? "  awakened: " : "  migrated: ");
        put_task(event->other, 0, out);
    }
    if (event->kind == SCHED_MIGRATION)
        output_printf(out, " cpu %d => %d", event->from_cpu, event->to_cpu);
    output_char(out, '\n');
}

static int compare_run_times(const void *left, const void *right) {
    const struct sched_task *a = *(void *const *)left, *b = *(void *const *)right;
    return a->run_ns != b->run_ns ? compare_u64(b->run_ns, a->run_ns)
                                  : (a->tid > b->tid) - (a->tid < b->tid);
}

static int compare_cpus(const void *left, const void *right) {
    const struct sched_cpu *a = left, *b = right;
    return (a->cpu > b->cpu) - (a->cpu < b->cpu);
}

static void put_idle_times(const struct schedule *schedule, struct output *out) {
    AUTO_VEC VEC(struct sched_cpu) cpus = {0};
    MAP_EACH (struct sched_cpu, cpu, &schedule->cpus)
        if (cpu->span_ns)
            vec_push(&cpus, *cpu);
    vec_sort(&cpus, compare_cpus);
    output_str(out, "\nIdle stats:\n");
    VEC_EACH (cpu, &cpus) {
        output_printf(out, "    CPU %2d idle for ", cpu->cpu);
        put_milliseconds(cpu->idle_ns, 10, out);
        output_printf(out, "  msec  (%6.2f%%)\n",
                      100 * (double)cpu->idle_ns / (double)cpu->span_ns);
    }
}

void timehist_print_summary(const struct schedule *schedule, struct output *out) {
    AUTO_VEC VEC(const struct sched_task *) tasks = {0};
    VEC_EACH (task, &schedule->tasks)
        if ((*task)->runs)
            vec_push(&tasks, *task);
    vec_sort(&tasks, compare_run_times);
    uint64_t run_ns = 0;
    output_printf(out, "\nRuntime summary\n%*s %10s %12s %12s %12s %11s\n", TASK_WIDTH, "comm",
                  "sched-in", "run-time", "avg-run", "max-run", "migrations");
    output_printf(out, "%*s %10s %12s %12s %12s\n", TASK_WIDTH, "", "(count)", "(msec)", "(msec)",
                  "(msec)");
    VEC_EACH (each, &tasks) {
        const struct sched_task *task = *each;
        put_task(task, TASK_WIDTH, out);
        output_decimal(out, task->runs, 11);
        put_milliseconds(task->run_ns, 13, out);
        put_milliseconds(task->run_ns / task->runs, 13, out);
        put_milliseconds(task->longest_run_ns, 13, out);
        output_decimal(out, task->migrations, 12);
        output_char(out, '\n');
        run_ns += task->run_ns;
    }
    put_idle_times(schedule, out);
    output_printf(out, "\n    Total number of unique tasks: %zu\n", tasks.count);
    output_printf(out, "Total number of context switches: %" PRIu64 "\n", schedule->switches);
    output_printf(out, "           Total run time (msec): %.3f\n", (double)run_ns / NS_PER_MS);
}
