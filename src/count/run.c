#include "count/run.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "events/open/refusal.h"

#define NEVER UINT64_MAX
#define GRACE_NS NS_PER_SECOND         // for an interrupted command to end by itself
#define LOOK_AGAIN_NS (10 * NS_PER_MS) // no signal tells that another's process has ended

struct run {
    struct stat_run *plan;
    const struct totals *totals; // of the whole run
    struct workload workload;
    struct counters *counters;
    int signals;
    uint64_t start, enable_at, stop_at; // by the monotonic clock
    uint64_t interval_start, intervals;
    reading_vec first_readings, interval_readings;
};

static void run_deinit(struct run *run) {
    counters_destroy(run->counters);
    workload_deinit(&run->workload);
    close_fd_at(&run->signals);
    vec_free(&run->first_readings);
    vec_free(&run->interval_readings);
}

static uint64_t now(void) {
    return clock_ns(CLOCK_MONOTONIC);
}

static struct error *watch_signals(int *fd) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    *fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    return *fd < 0 ? error_system(errno, "cannot wait for signals") : NULL;
}

static void take_signals(struct run *run) {
    struct signalfd_siginfo info;
    while (read(run->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        // The terminal sends its Ctrl-C to the command as well.
        if (info.ssi_code != SI_KERNEL)
            workload_signal(&run->workload, (int)info.ssi_signo);
        bool waits = run->workload.pid && !run->plan->interrupted;
        run->stop_at = min_u64(run->stop_at, now() + (waits ? GRACE_NS : 0));
        run->plan->interrupted = true;
    }
}

static struct error *obey_control(struct run *run) {
    struct stat_run *plan = run->plan;
    for (struct control_request request; (request = control_next(plan->control)).command;) {
        if (request.command == CONTROL_UNKNOWN || request.event)
            notes_add(plan->notes, "the command '%s' is not known, and did nothing", request.line);
        else if (request.command == CONTROL_STOP)
            run->stop_at = 0;
        else if (request.command != CONTROL_PING)
            TRY(counters_enable(run->counters, request.command == CONTROL_ENABLE));
        control_acknowledge(plan->control);
    }
    return NULL;
}

// The times of a cgroup's first event jump when it is enabled, so there the run starts from a
// reading rather than from zero.
static struct error *mark_start(struct run *run) {
    run->start = run->interval_start = now();
    if (run->plan->target->cgroups.count) {
        TRY(counters_read_all(run->counters, &run->first_readings));
        VEC_EACH (reading, &run->first_readings)
            vec_push(&run->interval_readings, *reading);
    }
    if (run->plan->timeout_ms)
        run->stop_at = min_u64(run->stop_at, run->start + run->plan->timeout_ms * NS_PER_MS);
    return NULL;
}

// The kernel starts a command's own events when it calls exec.
static struct error *start(struct run *run) {
    const struct stat_run *plan = run->plan;
    VEC_EACH (spec, &plan->events->specs)
        if (!plan->delay_ms && !(*spec)->event.attr.enable_on_exec)
            TRY(counters_enable_event(run->counters, (*spec)->event.index, true));
    if (plan->delay_ms > 0) {
        run->start = run->interval_start = now();
        run->enable_at = run->start + (uint64_t)plan->delay_ms * NS_PER_MS;
    } else {
        TRY(mark_start(run));
    }
    return workload_start(&run->workload);
}

static struct error *end_delay(struct run *run) {
    run->enable_at = NEVER;
    TRY(counters_enable(run->counters, true));
    return mark_start(run);
}

static struct error *write_round(const struct run *run, const reading_vec *readings,
                                 struct run_usage usage) {
    if (!run->plan->writer)
        return NULL;
    AUTO_VEC reading_vec progress = {0};
    counters_progress(run->plan->target, run->counters, &run->first_readings, readings,
                      usage.elapsed_ns, &progress);
    return stat_writer_add_round(run->plan->writer, &progress, &usage);
}

static struct error *end_interval(struct run *run, uint64_t time) {
    const struct stat_run *plan = run->plan;
    AUTO_VEC reading_vec before = run->interval_readings;
    run->interval_readings = (reading_vec){0};
    TRY(counters_read_all(run->counters, &run->interval_readings));
    AUTO_TOTALS struct totals totals;
    totals_init(&totals, plan->aggregation, plan->target, run->totals->unscaled);
    totals.merges_pmus = run->totals->merges_pmus;
    totals_add_run(&totals, run->counters, &before, &run->interval_readings,
                   (struct run_usage){.elapsed_ns = time - run->interval_start});
    run->interval_start = time;
    run->intervals++;
    TRY(write_round(run, &run->interval_readings,
                    (struct run_usage){.elapsed_ns = time - run->start}));
    return plan->show_interval(plan->context, &totals, time - run->start);
}

// Intervals keep to multiples of their length, however late one of them was.
static uint64_t next_interval(const struct run *run) {
    uint64_t length = run->plan->interval_ms * NS_PER_MS;
    if (!length || run->enable_at != NEVER)
        return NEVER;
    return run->start + round_up(run->interval_start - run->start + 1, length);
}

static bool had_all_intervals(const struct run *run) {
    return run->intervals && run->intervals == run->plan->interval_count;
}

static void sleep_until(const struct run *run, uint64_t deadline) {
    const struct control *control = run->plan->control;
    struct pollfd inputs[] = {{.fd = run->signals, .events = POLLIN},
                              {.fd = control ? control_fd(control) : -1, .events = POLLIN}};
    uint64_t span = deadline - min_u64(now(), deadline);
    if (!run->workload.pid && run->plan->target->ids.count)
        span = min_u64(span, LOOK_AGAIN_NS);
    struct timespec timeout = {(time_t)min_u64(span / NS_PER_SECOND, INT32_MAX),
                               (long)(span % NS_PER_SECOND)};
    ppoll(inputs, COUNT_OF(inputs), &timeout, NULL);
}

static struct error *wait_for_end(struct run *run) {
    while (!had_all_intervals(run)) {
        sleep_until(run, min_u64(min_u64(run->enable_at, run->stop_at), next_interval(run)));
        take_signals(run);
        if (run->plan->control)
            TRY(obey_control(run));
        uint64_t time = now();
        if (run->workload.pid ? workload_has_ended(&run->workload)
                              : target_has_ended(run->plan->target))
            break;
        if (time >= run->stop_at)
            break;
        if (time >= run->enable_at)
            TRY(end_delay(run));
        else if (time >= next_interval(run))
            TRY(end_interval(run, time));
    }
    return NULL;
}

static struct error *finish(struct run *run, struct totals *totals) {
    struct stat_run *plan = run->plan;
    const struct workload *workload = &run->workload;
    TRY(counters_enable(run->counters, false));
    uint64_t end = now();
    if (plan->interval_ms && !had_all_intervals(run))
        TRY(end_interval(run, end));
    AUTO_VEC reading_vec readings = {0};
    TRY(counters_read_all(run->counters, &readings));
    struct run_usage usage = {.elapsed_ns = end - run->start};
    if (workload->ended && plan->target->kind == TARGET_COMMAND)
        run_usage_add_rusage(&usage, &workload->usage);
    totals_add_run(totals, run->counters, &run->first_readings, &readings, usage);
    plan->exit_status = workload_exit_status(workload);
    bool killed = workload->ended && WIFSIGNALED(workload->wait_status) && !plan->interrupted;
    plan->fatal_signal = killed ? WTERMSIG(workload->wait_status) : 0;
    return plan->interval_ms ? NULL : write_round(run, &readings, usage);
}

// rusage is known only at the end, and only of a whole command.
static bool rusage_would_do(const struct stat_run *plan) {
    return plan->target->kind == TARGET_COMMAND && !plan->interval_ms && !plan->delay_ms &&
           !plan->control && !plan->timeout_ms;
}

static struct error *open_counters(struct run *run) {
    const struct stat_run *plan = run->plan;
    struct error *error =
        counters_open(plan->events, plan->target, plan->opening, plan->notes, &run->counters);
    struct error *denial =
        error && rusage_would_do(plan) ? refusal_of_everything(plan->target->kernel) : NULL;
    if (!denial)
        return error;
    error_free(error);
    if (!plan->opening.names_suffice)
        notes_add(plan->notes,
                  "only times, page faults and context switches are counted, from rusage: %s",
                  denial->message);
    error_free(denial);
    VEC_EACH (spec, &plan->events->specs)
        (*spec)->unsupported = (*spec)->from_rusage = true;
    return counters_open(plan->events, plan->target, plan->opening, plan->notes, &run->counters);
}

struct error *stat_run_once(struct stat_run *plan, struct totals *totals) {
    CLEANUP(run_deinit)
    struct run run = {
        .plan = plan, .totals = totals, .signals = -1, .enable_at = NEVER, .stop_at = NEVER};
    TRY(watch_signals(&run.signals));
    if (plan->command) {
        TRY(workload_prepare(&run.workload, plan->command, plan->command_output));
        target_set_command(plan->target, run.workload.pid);
    }
    TRY(open_counters(&run));
    aggregation_add_counters(plan->aggregation, plan->target, run.counters);
    if (plan->writer)
        TRY(stat_writer_begin(plan->writer, run.counters, totals));
    TRY(start(&run));
    TRY(wait_for_end(&run));
    return finish(&run, totals);
}
