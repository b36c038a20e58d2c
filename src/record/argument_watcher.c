#include "record/argument_watcher.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "base/threads/workers.h"
#include "events/open/refusal.h"
#include "perfdata/arguments.h"
#include "perfdata/sample.h"
#include "record/priority.h"
#include "record/sampling.h"
#include "record/source/perf/ring.h"
#include "record/source/perf/scheduler_events.h"

enum {
    // The pointers to the arguments and the environment, up to 8 KB of padding, and the arguments.
    STACK_COPY = 16384 + MOST_ARGUMENT_BYTES,
    STACK_RING_SIZE = 2 << 20,
    PLAIN_RING_PAGES = 4,
    POLL_INTERVAL_MS = 10,
    PROC_ATTEMPTS = 20,
    PROC_RETRY_US = 100,
    WATCHER_NICE = -20
};

struct argument_watcher {
    const struct kernel *kernel;
    struct notes *notes;
    struct event_list events;
    struct header header; // of the one event, to parse its samples
    struct counters *counters;
    struct quiet_thread thread;
    int quit_fd;

    pthread_mutex_t lock; // for the rest
    ring_vec rings;
    struct output payload;
    uint64_t missed;
};

static bool add_from_proc(struct argument_watcher *watcher, pid_t pid, uint64_t time) {
    AUTO_FREE char *path = str_format("/proc/%d/cmdline", pid);
    AUTO_OUTPUT struct output words = {0};
    watcher->kernel->read_file(watcher->kernel->context, path, &words);
    command_line_encode(&watcher->payload,
                        (struct command_line){pid, time, words.data, words.size});
    return words.size;
}

// The stack of a new program starts with argc and then the pointers of argv. A random gap lies
// between those and the words. One time in four it holds an untouched page, which ends the copy.
static bool add_from_stack(struct argument_watcher *watcher, const struct sample *sample) {
    if (!sample->user_registers.mask)
        return false;
    bool wide = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_64;
    uint64_t sp = load_u64(sample->user_registers.values);
    struct cursor stack = cursor_over(sample->stack, sample->stack_valid);
    uint64_t count = wide ? cursor_u64(&stack) : cursor_u32(&stack);
    cursor_seek(&stack, (wide ? cursor_u64(&stack) : cursor_u32(&stack)) - sp);
    const char *words = (const char *)stack.at;
    size_t size = 0;
    while (count-- && !stack.failed && size < MOST_ARGUMENT_BYTES)
        size += strlen(cursor_string(&stack)) + 1;
    if (stack.failed)
        return false;
    command_line_encode(&watcher->payload,
                        (struct command_line){sample->head.pid, sample->head.time, words, size});
    return true;
}

// The kernel reports an exec a moment before the new arguments are in place. What is read belongs
// to the program that runs at the time of reading.
static void add_after_exec(struct argument_watcher *watcher, pid_t pid, uint64_t reported) {
    const struct perf_event_attr *attr = &watcher->header.events.items[0]->attr;
    for (int attempt = 0; attempt < PROC_ATTEMPTS && (kill(pid, 0) == 0 || errno == EPERM);
         attempt++) {
        uint64_t now = attr->use_clockid ? clock_ns(attr->clockid) : reported + NS_PER_MS / 10;
        if (add_from_proc(watcher, pid, now))
            return;
        usleep(PROC_RETRY_US);
    }
    watcher->missed++;
}

static void add_record(struct argument_watcher *watcher, const struct perf_event_header *bytes) {
    const struct event *event = watcher->header.events.items[0];
    struct record record = {.bytes = (const uint8_t *)bytes,
                            .event = event,
                            .type = bytes->type,
                            .misc = bytes->misc,
                            .size = bytes->size};
    struct sample sample;
    struct comm_record comm;
    uint64_t lost;
    if (record.type == PERF_RECORD_SAMPLE && sample_parse(&record, &sample) &&
        !add_from_stack(watcher, &sample))
        add_after_exec(watcher, sample.head.pid, sample.head.time);
    else if (record.type == PERF_RECORD_COMM && record_comm(&record, &comm) && comm.exec)
        add_after_exec(watcher, comm.pid,
                       load_u64(record.bytes + record.size - event->trailer_time_at));
    else if (record.type == PERF_RECORD_LOST && record_lost(&record, &lost))
        watcher->missed += lost;
}

static void drain_rings(struct argument_watcher *watcher) {
    AUTO_VEC u64_vec scratch = {0};
    VEC_EACH (ring, &watcher->rings) {
        ring_begin(ring);
        for (const struct perf_event_header *record; (record = ring_next(ring, &scratch));)
            add_record(watcher, record);
    }
}

static void *watch(void *context) {
    struct argument_watcher *watcher = context;
    priority_raise(WATCHER_NICE); // to read /proc before a short process has ended
    AUTO_VEC VEC(struct pollfd) watched = {0};
    vec_push(&watched, (struct pollfd){watcher->quit_fd, POLLIN, 0});
    VEC_EACH (ring, &watcher->rings)
        vec_push(&watched, (struct pollfd){ring->fds.items[0], POLLIN, 0});
    while (!watched.items[0].revents) {
        poll(watched.items, watched.count, POLL_INTERVAL_MS);
        VEC_EACH (each, &watched)
            if (each->revents & (POLLHUP | POLLERR)) // its thread has gone; others may still write
                each->fd = -1;
        HOLD_LOCK(&watcher->lock);
        drain_rings(watcher);
    }
    return NULL;
}

static struct error *open_event(struct argument_watcher *watcher, const struct target *target,
                                const struct perf_event_attr *like) {
    uint64_t stack_pointer = 0;
    struct event_spec *spec = error_discard(registers_parse("sp", &stack_pointer))
                                  ? NULL
                                  : add_tracepoint_if_allowed(&watcher->events, target->kernel,
                                                              "sched:sched_process_exec");
    bool copies = spec;
    if (!copies)
        spec = event_list_add(&watcher->events, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    struct perf_event_attr *attr = &spec->event.attr;
    attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->sample_id_all = attr->watermark = 1;
    attr->wakeup_watermark = 1;
    attr->inherit = like->inherit;
    attr->use_clockid = like->use_clockid;
    attr->clockid = like->clockid;
    attr->exclude_kernel = attr->exclude_hv = attr->comm = attr->comm_exec = !copies;
    spec->chose_privilege = true;
    if (copies) {
        attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        attr->sample_regs_user = stack_pointer;
        attr->sample_stack_user = STACK_COPY;
    }
    TRY(counters_open(&watcher->events, target, (struct counters_options){.per_cpu = true},
                      watcher->notes, &watcher->counters));
    header_add_event(&watcher->header, attr, NULL);
    size_t size = copies ? STACK_RING_SIZE : PLAIN_RING_PAGES * (size_t)getpagesize();
    int errnum = rings_map(&watcher->rings, watcher->counters, size);
    if (errnum)
        return refusal_of_ring(target->kernel, target->cpus.count, size, errnum);
    TRY(rings_connect(&watcher->rings, watcher->counters));
    return counters_enable(watcher->counters, true);
}

static void add_running_processes(struct argument_watcher *watcher, const struct target *target) {
    AUTO_NAMES struct string_pool everything = {0};
    if (target->kind == TARGET_CPUS)
        kernel_list(target->kernel, &everything, "/proc");
    VEC_EACH (name, &everything.strings)
        if (**name >= '1' && **name <= '9')
            add_from_proc(watcher, (pid_t)strtol(*name, NULL, 10), 0);
    pid_t last = 0;
    VEC_EACH (thread, &watcher->counters->threads) {
        if (thread->pid != last && target->kind != TARGET_COMMAND)
            add_from_proc(watcher, thread->pid, 0);
        last = thread->pid;
    }
}

struct error *argument_watcher_start(const struct target *target,
                                     const struct perf_event_attr *like, struct notes *notes,
                                     struct argument_watcher **result) {
    AUTO(argument_watcher) *watcher = NEW(struct argument_watcher);
    watcher->kernel = target->kernel;
    watcher->notes = notes;
    pthread_mutex_init(&watcher->lock, NULL);
    watcher->quit_fd = eventfd(0, EFD_CLOEXEC);
    if (watcher->quit_fd < 0)
        return error_system(errno, "cannot create an event descriptor");
    TRY(error_wrap(open_event(watcher, target, like), "--args"));
    add_running_processes(watcher, target);
    TRY(quiet_thread_start(&watcher->thread, watch, watcher));
    *result = TAKE(watcher);
    return NULL;
}

void argument_watcher_destroy(struct argument_watcher *watcher) {
    if (!watcher)
        return;
    eventfd_write(watcher->quit_fd, 1);
    quiet_thread_join(&watcher->thread);
    rings_unmap(&watcher->rings);
    counters_destroy(watcher->counters);
    event_list_deinit(&watcher->events);
    header_deinit(&watcher->header);
    output_deinit(&watcher->payload);
    close_fd_at(&watcher->quit_fd);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher);
}

void argument_watcher_store(struct argument_watcher *watcher, struct header *header) {
    if (!watcher)
        return;
    HOLD_LOCK(&watcher->lock);
    drain_rings(watcher);
    command_lines_store(header, &watcher->payload);
    if (watcher->missed)
        notes_add(watcher->notes,
                  "--args missed %" PRIu64 " processes, which ended before their arguments could "
                  "be read",
                  watcher->missed);
    watcher->missed = 0;
    watcher->payload.size = 0;
    struct cursor stored = command_lines_of(header);
    for (struct command_line line; command_line_next(&stored, &line);)
        if (kill(line.pid, 0) == 0 || errno == EPERM)
            command_line_encode(&watcher->payload, line);
}
