#include "record/capture.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/threads/quiet_thread.h"
#include "base/threads/workers.h"
#include "perfdata/write/writer.h"
#include "record/proc_snapshot.h"
#include "record/source/perf/drain.h"
#include "record/source/perf/sampler.h"
#include "record/source/perf/waits.h"
#include "target/mapped_build_id.h"

enum {
    PASS_INTERVAL_MS = 40,
    // A new binary is taken hold of one pass after its mapping, and may be deleted soon.
    HURRIED_PASS_INTERVAL_MS = 10,
    COMM_LENGTH = 15
};

struct capture {
    struct capture_options *options;
    struct notes *notes;
    struct target target;
    struct workload workload;
    struct sampler sampler;
    struct drain drain;
    struct output opening; // the header and the records of what exists, until the reader has them

    struct quiet_thread thread;
    int stop_fd, command_fd;
    atomic_bool stopping, command_started;
    pthread_mutex_t pass_lock, enable_lock;
    bool ended, sees_waits; // under enable_lock
};

static struct error *set_up(struct capture *capture) {
    struct capture_options *options = capture->options;
    capture->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (capture->stop_fd < 0)
        return error_system(errno, "cannot create an event descriptor");
    TRY(target_init(&capture->target, &real_kernel, &options->target, options->command != NULL));
    TRY(sampling_configure(&options->sampling, &capture->target, capture->notes,
                           &capture->drain.trims_stacks));
    if (options->command) {
        TRY(workload_prepare(&capture->workload, options->command, options->command_output));
        target_set_command(&capture->target, capture->workload.pid);
        // Before Linux 5.3 this fails, and the command's end is noticed at the next pass.
        capture->command_fd = (int)syscall(SYS_pidfd_open, capture->workload.pid, 0);
    }
    TRY(sampler_open(&capture->sampler, &options->sampling, &capture->target, capture->notes));
    TRY(sampler_map(&capture->sampler, options->sampling.ring_size, &capture->drain.samples,
                    &capture->drain.side_band));
    VEC_EACH (word, &options->command_line)
        vec_push(&capture->sampler.header.command_line, str_copy(*word));
    capture->drain.header = &capture->sampler.header;
    return NULL;
}

struct error *capture_create(struct capture_options *options, struct notes *notes,
                             struct capture **result) {
    AUTO(capture) *capture = NEW(struct capture);
    capture->options = options;
    capture->notes = notes;
    capture->stop_fd = capture->command_fd = -1;
    capture->drain.backlog = backlog_create();
    pthread_mutex_init(&capture->pass_lock, NULL);
    pthread_mutex_init(&capture->enable_lock, NULL);
    TRY(set_up(capture));
    *result = TAKE(capture);
    return NULL;
}

void capture_destroy(struct capture *capture) {
    if (!capture)
        return;
    capture_stop(capture);
    quiet_thread_join(&capture->thread);
    drain_deinit(&capture->drain);
    backlog_destroy(capture->drain.backlog);
    sampler_deinit(&capture->sampler);
    workload_deinit(&capture->workload);
    target_deinit(&capture->target);
    output_deinit(&capture->opening);
    close_fd_at(&capture->stop_fd);
    close_fd_at(&capture->command_fd);
    pthread_mutex_destroy(&capture->pass_lock);
    pthread_mutex_destroy(&capture->enable_lock);
    free(capture);
}

static const struct event *first_event(const struct capture *capture) {
    return capture->sampler.header.events.items[0];
}

static const struct event *last_event(const struct capture *capture) {
    return *vec_last(&capture->sampler.header.events);
}

uint64_t capture_time(const struct capture *capture) {
    const struct perf_event_attr *attr = &first_event(capture)->attr;
    return attr->use_clockid ? clock_ns(attr->clockid) : 0;
}

static void stop_counters(struct capture *capture) {
    HOLD_LOCK(&capture->enable_lock);
    capture->ended = true;
    error_discard(counters_enable(capture->sampler.counters, false));
    error_discard(counters_enable(capture->sampler.tracker, false));
}

static void finish_draining(struct capture *capture) {
    struct drain *drain = &capture->drain;
    stop_counters(capture);
    drain_pass(drain);
    // The kernel reports a loss only before the next record that fits, so never the last ones.
    uint64_t side_band = max_u64(counters_lost(capture->sampler.tracker), drain->lost_side_band);
    uint64_t samples = max_u64(counters_lost(capture->sampler.counters), drain->lost_samples);
    uint64_t untold = side_band - drain->lost_side_band + samples - drain->lost_samples;
    // Waits that are still open end at the time of the last record.
    if (untold || capture->options->sampling.off_cpu)
        drain_add_loss(drain, untold, max_u64(capture_time(capture), drain->latest_time));
    if (side_band)
        notes_add(capture->notes,
                  "%" PRIu64 " records of mappings and threads were lost, so some names may be "
                  "missing or wrong; pass a larger -m",
                  side_band);
    if (!capture->options->sampling.read_counters)
        counters_note_multiplexing(capture->sampler.counters, capture->notes);
    backlog_close(drain->backlog);
}

static void *run_drain(void *context) {
    struct capture *capture = context;
    capture->drain.saw_side_band = true; // a command is about to make its mappings
    for (bool going = true; going;) {
        bool has_command = capture->command_started;
        int others[] = {capture->stop_fd, has_command ? capture->command_fd : -1};
        int interval = capture->drain.saw_side_band ? HURRIED_PASS_INTERVAL_MS : PASS_INTERVAL_MS;
        bool alive = drain_wait(&capture->drain, others, COUNT_OF(others), interval);
        pthread_mutex_lock(&capture->pass_lock);
        drain_pass(&capture->drain);
        pthread_mutex_unlock(&capture->pass_lock);
        if (capture->target.kind == TARGET_COMMAND)
            alive = true; // it outlives its events if it executes a set-user-id program
        going =
            alive && !capture->stopping && !(has_command && workload_has_ended(&capture->workload));
    }
    finish_draining(capture);
    return NULL;
}

static struct error *start_thread(struct capture *capture) {
    TRY(quiet_thread_start(&capture->thread, run_drain, capture));
    int priority = (int)min_u64(capture->options->realtime_priority, INT32_MAX);
    int errnum = priority ? pthread_setschedparam(capture->thread.id, SCHED_FIFO,
                                                  &(struct sched_param){priority})
                          : 0;
    if (errnum == EPERM)
        return error_new("this user may not take real-time priority %d; see ulimit -r", priority);
    return errnum ? error_new("real-time priorities go from 1 to 99") : NULL;
}

static bool samples_kernel(const struct header *header) {
    VEC_EACH (event, &header->events)
        if (!(*event)->attr.exclude_kernel)
            return true;
    return false;
}

static struct error *write_opening(struct capture *capture) {
    const struct header *header = &capture->sampler.header;
    AUTO(writer) *writer = NULL;
    TRY(writer_open_memory(&capture->opening, (struct writer_options){0}, header, &writer));
    AUTO_OUTPUT struct output records = {0};
    struct proc_snapshot snapshot = {.kernel = capture->target.kernel,
                                     .attr = &first_event(capture)->attr,
                                     .build_ids = !capture->options->sampling.no_build_ids,
                                     .notes = capture->notes,
                                     .out = &records};
    if (samples_kernel(header))
        proc_snapshot_kernel(&snapshot);
    if (capture->target.kind == TARGET_COMMAND) {
        // Sampling starts a moment before exec gives the task its name.
        AUTO_FREE char *name = str_copy_n(path_base(capture->options->command[0]), COMM_LENGTH);
        pid_t pid = capture->workload.pid;
        encode_comm(&records, &(struct stamp){.attr = snapshot.attr},
                    &(struct comm_record){.pid = pid, .tid = pid, .name = name});
    } else {
        proc_snapshot_tasks(&snapshot, &capture->target);
    }
    if (records.size)
        writer_add(writer, records.data, records.size);
    writer_end_init(writer);
    return writer_flush(writer);
}

struct error *capture_start(struct capture *capture) {
    bool attaches = capture->target.kind != TARGET_COMMAND;
    capture->sees_waits = !attaches && !capture->options->sampling.paused;
    // The tracker runs before /proc is read, so that no mapping falls between the two.
    if (attaches)
        TRY(counters_enable(capture->sampler.tracker, true));
    TRY(start_thread(capture));
    TRY(write_opening(capture));
    if (attaches && !capture->options->sampling.paused)
        TRY(capture_enable(capture, NULL, true));
    if (capture->options->command) {
        TRY(workload_start(&capture->workload));
        capture->command_started = true;
    }
    return NULL;
}

static enum read_result next_block(void *context, uint8_t **bytes, size_t *size) {
    struct capture *capture = context;
    if (capture->opening.size) {
        *size = capture->opening.size;
        *bytes = (uint8_t *)output_take(&capture->opening);
        return READ_RECORD;
    }
    struct block block;
    enum read_result result = backlog_take(capture->drain.backlog, &block);
    if (result == READ_END)
        quiet_thread_join(&capture->thread);
    if (result != READ_RECORD)
        return result;
    if (!capture->options->sampling.no_build_ids)
        add_missing_build_ids(block.bytes, block.side_band_size, first_event(capture));
    *bytes = block.bytes;
    *size = block.size;
    return READ_RECORD;
}

struct live_source capture_source(struct capture *capture) {
    return (struct live_source){.next = next_block, .context = capture};
}

const struct header *capture_header(const struct capture *capture) {
    return &capture->sampler.header;
}

bool capture_unwinds(const struct capture *capture) {
    return capture->drain.trims_stacks;
}

static struct error *enable_counters(struct capture *capture, const char *event, bool enable) {
    if (!event)
        return counters_enable(capture->sampler.counters, enable);
    VEC_EACH (each, &capture->sampler.header.events)
        if (str_equal((*each)->name, event))
            return counters_enable_event(capture->sampler.counters, (*each)->index, enable);
    return error_new("no event named '%s' is being recorded", event);
}

// No pass may come between what /proc says and the records that repeat it.
static struct error *enable_with_waits(struct capture *capture, const char *event, bool enable) {
    HOLD_LOCK(&capture->pass_lock);
    uint64_t before = capture_time(capture);
    TRY(enable_counters(capture, event, enable));
    capture->sees_waits = enable;
    AUTO_OUTPUT struct output records = {0};
    waits_under_way(&capture->target, capture->sampler.counters, last_event(capture),
                    enable ? before : capture_time(capture), !enable, &records);
    drain_add_records(&capture->drain, &records);
    return NULL;
}

struct error *capture_enable(struct capture *capture, const char *event, bool enable) {
    HOLD_LOCK(&capture->enable_lock);
    if (capture->ended)
        return NULL;
    const struct event *last = last_event(capture);
    bool changes_waits = event_marks_off_cpu(last) && enable != capture->sees_waits &&
                         (!event || str_equal(event, last->name)) && capture_time(capture);
    return (changes_waits ? enable_with_waits : enable_counters)(capture, event, enable);
}

void capture_stop(struct capture *capture) {
    capture->stopping = true;
    eventfd_write(capture->stop_fd, 1);
}

struct capture_pressure capture_pressure(const struct capture *capture) {
    return (struct capture_pressure){.stacks = capture->drain.dropped_stacks,
                                     .samples = capture->drain.dropped_samples,
                                     .rings_filled = capture->drain.rings_filled};
}

struct workload *capture_workload(struct capture *capture) {
    return &capture->workload;
}
