#include "count/run.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "target/workload.h"

#define NEVER UINT64_MAX
#define GRACE_NS NS_PER_SECOND         // for an interrupted command to end by itself
#define LOOK_AGAIN_NS (10 * NS_PER_MS) // no signal tells that another's process has ended

struct run {
    struct stat_run *stat_run;
    bool unscaled;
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
        bool waits = run->workload.pid && !run->stat_run->interrupted;
        run->stop_at = min_u64(run->stop_at, now() + (waits ? GRACE_NS : 0));
        run->stat_run->interrupted = true;
    }
}

static struct error *obey_control(struct run *run) {
    struct stat_run *stat_run = run->stat_run;
    for (struct control_request request; (request = control_next(stat_run->control)).command;) {
        if (request.command == CONTROL_UNKNOWN || request.event)
            notes_add(stat_run->notes, "the command '%s' is not known, and did nothing",
                      request.line);
        else if (request.command == CONTROL_STOP)
            run->stop_at = 0;
        else if (request.command != CONTROL_PING)
            TRY(counters_enable(run->counters, request.command == CONTROL_ENABLE));
        control_acknowledge(stat_run->control);
    }
    return NULL;
}

// The times of a cgroup's first event jump when it is enabled, so there the run starts from a
// reading rather than from zero.
static struct error *mark_start(struct run *run) {
    run->start = run->interval_start = now();
    if (run->stat_run->target->cgroups.count) {
        TRY(totals_read(run->counters, &run->first_readings));
        VEC_EACH (reading, &run->first_readings)
            vec_push(&run->interval_readings, *reading);
    }
    if (run->stat_run->timeout_ms)
        run->stop_at = min_u64(run->stop_at, run->start + run->stat_run->timeout_ms * NS_PER_MS);
    return NULL;
}

// The kernel starts a command's own events when it calls exec.
static struct error *start(struct run *run) {
    const struct stat_run *stat_run = run->stat_run;
    VEC_EACH (spec, &stat_run->events->specs)
        if (!stat_run->delay_ms && !(*spec)->event.attr.enable_on_exec)
            TRY(counters_enable_event(run->counters, (*spec)->event.index, true));
    if (stat_run->delay_ms > 0) {
        run->start = run->interval_start = now();
        run->enable_at = run->start + (uint64_t)stat_run->delay_ms * NS_PER_MS;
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

static struct error *end_interval(struct run *run, uint64_t time) {
    const struct stat_run *stat_run = run->stat_run;
    AUTO_VEC reading_vec before = run->interval_readings;
    run->interval_readings = (reading_vec){0};
    TRY(totals_read(run->counters, &run->interval_readings));
    AUTO_TOTALS struct totals totals;
    totals_init(&totals, stat_run->aggregation, stat_run->target, run->unscaled);
    totals_add_run(&totals, run->counters, &before, &run->interval_readings,
                   (struct run_times){.elapsed_ns = time - run->interval_start});
    run->interval_start = time;
    run->intervals++;
    return stat_run->show_interval(stat_run->context, &totals, time - run->start);
}

// Intervals keep to multiples of their length, however late one of them was.
static uint64_t next_interval(const struct run *run) {
    uint64_t length = run->stat_run->interval_ms * NS_PER_MS;
    if (!length || run->enable_at != NEVER)
        return NEVER;
    return run->start + round_up(run->interval_start - run->start + 1, length);
}

static bool had_all_intervals(const struct run *run) {
    return run->intervals && run->intervals == run->stat_run->interval_count;
}

static void sleep_until(const struct run *run, uint64_t deadline) {
    const struct control *control = run->stat_run->control;
    struct pollfd inputs[] = {{.fd = run->signals, .events = POLLIN},
                              {.fd = control ? control_fd(control) : -1, .events = POLLIN}};
    uint64_t span = deadline - min_u64(now(), deadline);
    if (!run->workload.pid && run->stat_run->target->ids.count)
        span = min_u64(span, LOOK_AGAIN_NS);
    struct timespec timeout = {(time_t)min_u64(span / NS_PER_SECOND, INT32_MAX),
                               (long)(span % NS_PER_SECOND)};
    ppoll(inputs, COUNT_OF(inputs), &timeout, NULL);
}

static struct error *wait_for_end(struct run *run) {
    while (!had_all_intervals(run)) {
        sleep_until(run, min_u64(min_u64(run->enable_at, run->stop_at), next_interval(run)));
        take_signals(run);
        if (run->stat_run->control)
            TRY(obey_control(run));
        uint64_t time = now();
        if (run->workload.pid ? workload_has_ended(&run->workload)
                              : target_has_ended(run->stat_run->target))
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

static uint64_t ns_of(struct timeval time) {
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_usec * NS_PER_US;
}

static struct error *finish(struct run *run, struct totals *total) {
    struct stat_run *stat_run = run->stat_run;
    const struct workload *workload = &run->workload;
    TRY(counters_enable(run->counters, false));
    uint64_t end = now();
    if (stat_run->interval_ms && !had_all_intervals(run))
        TRY(end_interval(run, end));
    AUTO_VEC reading_vec readings = {0};
    TRY(totals_read(run->counters, &readings));
    struct run_times times = {.elapsed_ns = end - run->start,
                              .user_ns = ns_of(workload->usage.ru_utime),
                              .system_ns = ns_of(workload->usage.ru_stime),
                              .has_usage =
                                  workload->ended && stat_run->target->kind == TARGET_COMMAND};
    totals_add_run(total, run->counters, &run->first_readings, &readings, times);
    stat_run->exit_status = workload_exit_status(workload);
    bool killed = workload->ended && WIFSIGNALED(workload->wait_status) && !stat_run->interrupted;
    stat_run->fatal_signal = killed ? WTERMSIG(workload->wait_status) : 0;
    return NULL;
}

struct error *stat_run_perform(struct stat_run *stat_run, struct totals *total) {
    CLEANUP(run_deinit)
    struct run run = {.stat_run = stat_run,
                      .unscaled = total->unscaled,
                      .signals = -1,
                      .enable_at = NEVER,
                      .stop_at = NEVER};
    TRY(watch_signals(&run.signals));
    if (stat_run->command) {
        TRY(workload_prepare(&run.workload, stat_run->command, WORKLOAD_OUTPUT_SHARED));
        target_set_command(stat_run->target, run.workload.pid);
    }
    TRY(counters_open(stat_run->events, stat_run->target, stat_run->opening, stat_run->notes,
                      &run.counters));
    aggregation_learn(stat_run->aggregation, stat_run->target, run.counters);
    TRY(start(&run));
    TRY(wait_for_end(&run));
    return finish(&run, total);
}
