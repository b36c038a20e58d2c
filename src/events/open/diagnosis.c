#include "events/open/diagnosis.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "events/open/fallback.h"
#include "events/open/refusal.h"
#include "events/syntax/parser.h"
#include "events/tracepoints.h"

enum {
    RING_BYTES = 512 << 10, // perf's default
    RARELY = 100000000      // as a period
};

// The event is opened disabled and closed again, so nothing is ever measured.
static struct error *try_opening(const struct kernel *kernel, const char *event,
                                 uint64_t sample_type, bool whole_cpu) {
    AUTO_EVENT_LIST struct event_list list = {0};
    AUTO_VEC u32_vec cpus = {0};
    TRY(event_list_parse(&list, kernel, event));
    TRY(cpus_online(kernel, &cpus));
    struct event_spec *spec = list.specs.items[0];
    struct perf_event_attr *attr = &spec->event.attr;
    attr->size = PERF_ATTR_SIZE_VER7;
    attr->disabled = true;
    attr->sample_period = RARELY;
    attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | sample_type;
    attr->inherit = !whole_cpu;
    attr->exclude_guest = attr->precise_ip > 0;
    if (sample_type & PERF_SAMPLE_BRANCH_STACK)
        attr->branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
    struct placement place = {
        .tid = whole_cpu ? -1 : 0, .cpu = whole_cpu ? (int)cpus.items[0] : -1, .group_fd = -1};
    int fd = open_placed(kernel, attr, place);
    if (fd < 0)
        return refusal_cause(kernel, spec, place.tid, -fd);
    kernel->close(kernel->context, fd);
    return NULL;
}

static struct error *try_other_users(const struct kernel *kernel) {
    struct privileges have = privileges_of(kernel);
    return have.perfmon || have.sys_ptrace ? NULL : error_new("run assay with sudo");
}

static struct error *try_inherited_reads(const struct kernel *kernel) {
    return error_discard(try_opening(kernel, "cpu-clock:u", PERF_SAMPLE_READ, false))
               ? error_new("that needs Linux 6.12")
               : NULL;
}

static void ignore_tracepoint(void *context, struct tracepoint found) {
    (void)context;
    (void)found;
}

static struct error *try_tracepoints(const struct kernel *kernel) {
    TRY(tracepoints_each(kernel, "sched", "sched_switch", ignore_tracepoint, NULL));
    return try_opening(kernel, "sched:sched_switch:k", PERF_SAMPLE_RAW, false);
}

// Other recordings of this user draw on the same allowance, so only mapping tells.
static struct error *try_rings(const struct kernel *kernel) {
    AUTO_VEC u32_vec cpus = {0};
    TRY(cpus_online(kernel, &cpus));
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = PERF_COUNT_SW_DUMMY,
                                   .disabled = true,
                                   .exclude_kernel = true};
    size_t size = RING_BYTES + (size_t)getpagesize();
    AUTO_VEC VEC(void *) rings = {0};
    int errnum = 0;
    for (size_t i = 0; i < cpus.count && !errnum; i++) {
        int fd = open_placed(kernel, &attr, (struct placement){0, (int)cpus.items[i], -1, false});
        void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring == MAP_FAILED)
            errnum = fd < 0 ? -fd : errno;
        else
            vec_push(&rings, ring);
        if (fd >= 0)
            kernel->close(kernel->context, fd);
    }
    VEC_EACH (ring, &rings)
        munmap(*ring, size);
    return errnum ? refusal_of_ring(kernel, cpus.count, RING_BYTES, errnum) : NULL;
}

// Each has either an event to open or a function to ask.
static const struct check {
    const char *key, *title, *event;
    uint64_t sample_type;
    bool whole_cpu;
    struct error *(*obstacle)(const struct kernel *kernel);
} checks[] = {
    {"own_programs", "profile your own programs", .obstacle = refusal_of_everything},
    {"kernel_mode", "see their time in the kernel, and the stacks of waits", .event = "cs:k"},
    {"kernel_symbols", "name the kernel's functions", .obstacle = refusal_of_kernel_symbols},
    {"other_users", "attach to other users' processes", .obstacle = try_other_users},
    {"whole_machine", "watch the whole machine (-a, -C, -G)", "cpu-clock:u", .whole_cpu = true},
    {"hardware_counters", "sample hardware events, such as cycles", .event = "cycles:u"},
    {"precise_samples", "take precise samples (:p)", .event = "cycles:up"},
    {"branch_stacks", "record branches (-b)", "cycles:u", .sample_type = PERF_SAMPLE_BRANCH_STACK},
    {"tracepoints", "record tracepoints", .obstacle = try_tracepoints},
    {"breakpoints", "set breakpoints (mem:ADDRESS)", .event = "mem:0x1000:w:u"},
    {"inherited_reads", "read counters in the samples of new threads (:S)",
     .obstacle = try_inherited_reads},
    {"buffers", "lock a buffer of 512 KB for each CPU", .obstacle = try_rings}};

static void add_limit(struct diagnosis *diagnosis, const char *name, rlim_t value, rlim_t unit) {
    vec_push(&diagnosis->settings,
             (struct setting){name, value == RLIM_INFINITY ? INT64_MAX : (int64_t)(value / unit)});
}

static void add_settings(struct diagnosis *diagnosis, const struct kernel *kernel) {
    static const char *const names[] = {"kernel.perf_event_paranoid", "kernel.kptr_restrict",
                                        "kernel.perf_event_mlock_kb", "kernel.perf_event_max_stack",
                                        "kernel.perf_event_max_sample_rate"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int64_t value = kernel_setting(kernel, names[i] + strlen("kernel."), INT64_MIN);
        if (value != INT64_MIN)
            vec_push(&diagnosis->settings, (struct setting){names[i], value});
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        add_limit(diagnosis, "limit.locked_kb", limit.rlim_cur, 1024);
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        add_limit(diagnosis, "limit.open_files", limit.rlim_max, 1);
}

void diagnosis_init(struct diagnosis *diagnosis, const struct kernel *kernel) {
    *diagnosis = (struct diagnosis){0};
    for (const struct check *check = checks; check < checks + COUNT_OF(checks); check++) {
        struct error *obstacle = refusal_of_everything(kernel);
        if (!obstacle)
            obstacle = check->event
                           ? try_opening(kernel, check->event, check->sample_type, check->whole_cpu)
                           : check->obstacle(kernel);
        vec_push(&diagnosis->findings, (struct finding){check->key, check->title, obstacle});
    }
    add_settings(diagnosis, kernel);
}

void diagnosis_deinit(struct diagnosis *diagnosis) {
    VEC_EACH (finding, &diagnosis->findings)
        error_free(finding->obstacle);
    vec_free(&diagnosis->findings);
    vec_free(&diagnosis->settings);
}
