#include "record/source/perf/perf_source.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "base/threads/workers.h"
#include "record/source/perf/drain.h"
#include "record/source/perf/sampler.h"
#include "record/source/perf/waits.h"

enum {
    PASS_INTERVAL_MS = 40,
    // A new binary is opened one pass after its mapping, and may be deleted soon.
    HURRIED_PASS_INTERVAL_MS = 10
};

struct perf_source {
    struct sample_source base;
    struct source_setup setup;
    struct sampler sampler;
    struct drain drain;

    struct quiet_thread thread;
    int stop_fd, command_fd;
    atomic_bool stopping;
    pthread_mutex_t pass_lock, enable_lock;
    bool ended, sees_waits; // under enable_lock
};

static struct perf_source *perf_source_of(struct sample_source *source) {
    return (struct perf_source *)source;
}

static void stop_counters(struct perf_source *perf) {
    HOLD_LOCK(&perf->enable_lock);
    perf->ended = true;
    error_discard(counters_enable(perf->sampler.counters, false));
    error_discard(counters_enable(perf->sampler.tracker, false));
}

static void finish_draining(struct perf_source *perf) {
    struct drain *drain = &perf->drain;
    stop_counters(perf);
    drain_pass(drain);
    // The kernel reports a loss only before the next record that fits, so never the last ones.
    uint64_t side_band = max_u64(counters_lost(perf->sampler.tracker), drain->lost_side_band);
    uint64_t samples = max_u64(counters_lost(perf->sampler.counters), drain->lost_samples);
    uint64_t untold = side_band - drain->lost_side_band + samples - drain->lost_samples;
    // Waits that are still open end at the time of the last record.
    if (untold || perf->setup.sampling->off_cpu)
        drain_add_loss(drain, untold, max_u64(source_time(&perf->base), drain->latest_time));
    if (side_band)
        notes_add(perf->setup.notes,
                  "%" PRIu64 " records of mappings and threads were lost, so some names may be "
                  "missing or wrong; pass a larger -m",
                  side_band);
    if (!perf->setup.sampling->read_counters)
        counters_note_multiplexing(perf->sampler.counters, perf->setup.notes);
    perf->base.losses = (struct source_losses){.stacks = drain->dropped_stacks,
                                               .samples = drain->dropped_samples,
                                               .rings_filled = drain->rings_filled};
    backlog_close(drain->backlog);
}

// It only looks: a source that wraps this one may be tracing the command, and needs its reports.
static bool command_has_ended(pid_t pid) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0)
        return errno == ECHILD;
    return info.si_code == CLD_EXITED || info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED;
}

static void *run_drain(void *context) {
    struct perf_source *perf = context;
    pid_t command = perf->setup.workload->pid;
    perf->drain.saw_side_band = true; // a command is about to make its mappings
    for (bool going = true; going;) {
        int others[] = {perf->stop_fd, perf->command_fd};
        int interval = perf->drain.saw_side_band ? HURRIED_PASS_INTERVAL_MS : PASS_INTERVAL_MS;
        bool alive = drain_wait(&perf->drain, others, COUNT_OF(others), interval);
        pthread_mutex_lock(&perf->pass_lock);
        drain_pass(&perf->drain);
        pthread_mutex_unlock(&perf->pass_lock);
        if (perf->setup.target->kind == TARGET_COMMAND)
            alive = true; // it outlives its events if it executes a set-user-id program
        going = alive && !perf->stopping && !(command && command_has_ended(command));
    }
    finish_draining(perf);
    return NULL;
}

static struct error *start(struct sample_source *source) {
    struct perf_source *perf = perf_source_of(source);
    const struct sampling_options *sampling = perf->setup.sampling;
    bool attaches = perf->setup.target->kind != TARGET_COMMAND;
    perf->sees_waits = !attaches && !sampling->paused;
    if (attaches)
        TRY(counters_enable(perf->sampler.tracker, true));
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
    return event ? counters_enable_event(counters, event->index, enable)
                 : counters_enable(counters, enable);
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
    HOLD_LOCK(&perf->pass_lock);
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
    HOLD_LOCK(&perf->enable_lock);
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
    drain_deinit(&perf->drain);
    sampler_deinit(&perf->sampler);
    close_fd_at(&perf->stop_fd);
    close_fd_at(&perf->command_fd);
    pthread_mutex_destroy(&perf->pass_lock);
    pthread_mutex_destroy(&perf->enable_lock);
    free(perf);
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
    perf->drain = (struct drain){.header = source->header, .backlog = setup->backlog};
    pthread_mutex_init(&perf->pass_lock, NULL);
    pthread_mutex_init(&perf->enable_lock, NULL);
    // Before Linux 5.3 this fails, and the command's end is noticed at the next pass.
    pid_t command = setup->workload->pid;
    perf->command_fd = command ? (int)syscall(SYS_pidfd_open, command, 0) : -1;
    perf->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (perf->stop_fd < 0)
        return error_system(errno, "cannot create an event descriptor");

    TRY(sampling_configure(setup->sampling, setup->target, setup->notes, &source->unwinds));
    perf->drain.trims_stacks = source->unwinds;
    TRY(sampler_open(&perf->sampler, setup->sampling, setup->target, setup->notes));
    TRY(sampler_map(&perf->sampler, setup->sampling->ring_size, &perf->drain.samples,
                    &perf->drain.side_band));
    *result = TAKE(source);
    return NULL;
}
