#include "record/source/perf/perf_source.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "base/threads/workers.h"
#include "record/priority.h"
#include "record/source/perf/accounting.h"
#include "record/source/perf/sampler.h"
#include "record/source/perf/waits.h"

// A record may be stamped a moment before it reaches its ring, so rounds must not be too short.
#define SHORTEST_ROUND (10 * NS_PER_MS)
#define LONGEST_ROUND (40 * NS_PER_MS)

enum {
    DRAIN_NICE = -20
};

struct perf_source {
    struct sample_source base;
    struct source_setup setup;
    struct sampler sampler;
    struct ring_plan plan;
    struct drain drain;           // under the lock
    struct accounting accounting; // the same

    struct quiet_thread thread;
    int stop_fd, command_fd;
    atomic_bool stopping;
    pthread_mutex_t lock;   // held for each pass, and while events are switched on or off
    bool ended, sees_waits; // under the lock
};

static struct perf_source *perf_source_of(struct sample_source *source) {
    return (struct perf_source *)source;
}

static void stop_counters(struct perf_source *perf) {
    HOLD_LOCK(&perf->lock);
    perf->ended = true;
    error_discard(counters_enable(perf->sampler.counters, false));
    error_discard(counters_enable(perf->sampler.tracker, false));
}

static uint64_t record_time(const struct perf_source *perf) {
    return max_u64(source_time(&perf->base), perf->drain.latest_time);
}

static void finish_draining(struct perf_source *perf, uint64_t longest_pause) {
    struct drain *drain = &perf->drain;
    stop_counters(perf);
    drain_pass(drain);
    // Waits that are still open end at the time of these records.
    accounting_finish(&perf->accounting, drain, record_time(perf), perf->setup.notes);
    drain_end_round(drain);
    bool starved = longest_pause > 2 * LONGEST_ROUND && priority_time_starved() > longest_pause / 2;
    perf->base.losses = (struct source_losses){.stacks = drain->dropped_stacks,
                                               .samples = drain->dropped_samples,
                                               .rings_filled = drain->rings_filled,
                                               .starved_ns = starved ? longest_pause : 0,
                                               .needed_mlock_kb = perf->plan.needed_mlock_kb};
    backlog_close(drain->backlog);
}

// It only looks: a source that wraps this one may be tracing the command, and needs its reports.
static bool command_has_ended(pid_t pid) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0)
        return errno == ECHILD;
    return info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
}

static void pass(struct perf_source *perf, bool ends_round) {
    HOLD_LOCK(&perf->lock);
    if (ends_round)
        accounting_add_when_due(&perf->accounting, &perf->drain, record_time(perf));
    drain_pass(&perf->drain);
    if (ends_round)
        drain_end_round(&perf->drain);
}

static void *run_drain(void *context) {
    struct perf_source *perf = context;
    pid_t command = perf->setup.workload->pid;
    AUTO_FREE char *name = str_format(DRAIN_THREAD_NAME, getpid());
    prctl(PR_SET_NAME, name);
    if (!perf->setup.sampling->realtime_priority)
        priority_raise(DRAIN_NICE);
    uint64_t last_pass = clock_ns(CLOCK_MONOTONIC), round_start = last_pass, longest_pause = 0;
    for (bool going = true; going;) {
        int others[] = {perf->stop_fd, perf->command_fd};
        // The reader is to learn of new mappings soon: JIT files are not among those that we hold.
        uint64_t wait = perf->drain.side_band_records.size ? SHORTEST_ROUND : LONGEST_ROUND;
        bool alive = drain_wait(&perf->drain, others, COUNT_OF(others), (int)(wait / NS_PER_MS));
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        longest_pause = max_u64(longest_pause, now - last_pass);
        last_pass = now;
        bool ends_round = now - round_start >= SHORTEST_ROUND;
        pass(perf, ends_round);
        if (ends_round)
            round_start = clock_ns(CLOCK_MONOTONIC);
        if (perf->setup.target->kind == TARGET_COMMAND)
            alive = true; // it outlives its events if it executes a set-user-id program
        going = alive && !perf->stopping && !(command && command_has_ended(command));
    }
    finish_draining(perf, longest_pause);
    return NULL;
}

static struct error *start(struct sample_source *source) {
    struct perf_source *perf = perf_source_of(source);
    const struct sampling_options *sampling = perf->setup.sampling;
    bool attaches = perf->setup.target->kind != TARGET_COMMAND;
    perf->sees_waits = !attaches && !sampling->paused;
    if (attaches)
        TRY(counters_enable(perf->sampler.tracker, true));
    accounting_start(&perf->accounting, &perf->drain, source_time(source));
    TRY(quiet_thread_start(&perf->thread, run_drain, perf));
    int priority = (int)min_u64(sampling->realtime_priority, INT32_MAX);
    int errnum = priority ? pthread_setschedparam(perf->thread.id, SCHED_FIFO,
                                                  &(struct sched_param){priority})
                          : 0;
    if (errnum == EPERM)
        return error_new("this user may not take real-time priority %d; see ulimit -r", priority);
    return errnum ? error_new("real-time priorities go from 1 to 99") : NULL;
}

static struct error *enable_counters(struct perf_source *perf, const struct event *event,
                                     bool enable) {
    const struct counters *counters = perf->sampler.counters;
    if (enable)
        readings_update(&perf->accounting.readings);
    TRY(event ? counters_enable_event(counters, event->index, enable)
              : counters_enable(counters, enable));
    if (!enable)
        readings_update(&perf->accounting.readings);
    return NULL;
}

static const struct event *off_cpu_event(const struct perf_source *perf) {
    for (size_t i = 0; i < perf->sampler.counters->list->specs.count; i++)
        if (event_marks_off_cpu(perf->base.header->events.items[i]))
            return perf->base.header->events.items[i];
    return NULL;
}

// No pass may come between what /proc says and the records that repeat it.
static struct error *enable_with_waits(struct perf_source *perf, const struct event *event,
                                       bool enable) {
    uint64_t before = source_time(&perf->base);
    TRY(enable_counters(perf, event, enable));
    perf->sees_waits = enable;
    AUTO_OUTPUT struct output records = {0};
    waits_under_way(perf->setup.target, perf->sampler.counters, off_cpu_event(perf),
                    enable ? before : source_time(&perf->base), !enable, &records);
    backlog_put(perf->setup.backlog, &records, 0);
    return NULL;
}

static struct error *enable_events(struct sample_source *source, const struct event *event,
                                   bool enable) {
    struct perf_source *perf = perf_source_of(source);
    HOLD_LOCK(&perf->lock);
    if (perf->ended)
        return NULL;
    const struct event *off_cpu = off_cpu_event(perf);
    bool changes_waits = off_cpu && enable != perf->sees_waits && (!event || event == off_cpu) &&
                         source_time(source);
    return (changes_waits ? enable_with_waits : enable_counters)(perf, event, enable);
}

static void stop(struct sample_source *source) {
    struct perf_source *perf = perf_source_of(source);
    perf->stopping = true;
    eventfd_write(perf->stop_fd, 1);
}

static void finish(struct sample_source *source) {
    quiet_thread_join(&perf_source_of(source)->thread);
}

static void destroy(struct sample_source *source) {
    struct perf_source *perf = perf_source_of(source);
    accounting_deinit(&perf->accounting);
    drain_deinit(&perf->drain);
    sampler_deinit(&perf->sampler);
    close_fd_at(&perf->stop_fd);
    close_fd_at(&perf->command_fd);
    pthread_mutex_destroy(&perf->lock);
    free(perf);
}

static struct error *plan_rings(struct perf_source *perf) {
    const struct kernel *kernel = perf->setup.target->kernel;
    AUTO_VEC u32_vec cpus = {0};
    TRY(cpus_online(kernel, &cpus));
    struct rlimit memlock = {0};
    getrlimit(RLIMIT_MEMLOCK, &memlock);
    uint64_t limit = memlock.rlim_cur == RLIM_INFINITY ? UINT64_MAX : memlock.rlim_cur;
    return ring_plan_make(perf->setup.sampling, cpus.count,
                          ring_allowance(kernel, cpus.count, limit), perf->setup.notes,
                          &perf->plan);
}

struct error *perf_source_open(const struct source_setup *setup, struct sample_source **result) {
    static const struct source_methods methods = {.start = start,
                                                  .enable = enable_events,
                                                  .stop = stop,
                                                  .finish = finish,
                                                  .destroy = destroy};
    struct perf_source *perf = NEW(struct perf_source);
    AUTO(sample_source) *source = &perf->base;
    source->methods = &methods;
    perf->setup = *setup;
    source->header = &perf->sampler.header;
    perf->drain =
        (struct drain){.header = source->header, .backlog = setup->backlog, .held = setup->held};
    pthread_mutex_init(&perf->lock, NULL);
    // Before Linux 5.3 this fails, and the command's end is noticed at the next pass.
    pid_t command = setup->workload->pid;
    perf->command_fd = command ? (int)syscall(SYS_pidfd_open, command, 0) : -1;
    perf->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (perf->stop_fd < 0)
        return error_system(errno, "cannot create an event descriptor");

    TRY(sampling_configure(setup->sampling, setup->target, setup->notes, &source->unwinds));
    perf->drain.trims_stacks = source->unwinds;
    TRY(plan_rings(perf));
    TRY(sampler_open(&perf->sampler, setup->sampling, setup->target, setup->notes));
    TRY(sampler_map(&perf->sampler, &perf->plan, &perf->drain.samples, &perf->drain.side_band));
    perf->accounting =
        accounting_of(perf->sampler.counters, perf->sampler.tracker, setup->sampling->reads_often);
    *result = TAKE(source);
    return NULL;
}
