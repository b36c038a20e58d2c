#include "events/open/counters.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/resource.h>

#include "base/cursor.h"
#include "events/open/anchor.h"
#include "events/open/fallback.h"
#include "events/open/opener.h"
#include "events/open/refusal.h"
#include "events/pmu.h"
#include "events/uprobe.h"

// Each event takes a descriptor for each thread and CPU.
static uint64_t raise_file_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur == limit.rlim_max)
        return 0;
    uint64_t before = limit.rlim_cur;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 ? before : 0;
}

static void restore_file_limit(uint64_t before) {
    struct rlimit limit;
    if (before && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = before;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

// The kernel lowers its limit by itself when sampling takes too long, so it is read each time.
static struct error *limit_frequency(const struct opener *opener, struct perf_event_attr *attr) {
    if (!attr->freq)
        return NULL;
    int64_t limit = kernel_setting(opener->counters->kernel, "perf_event_max_sample_rate", 0);
    if (limit <= 0 || attr->sample_freq <= (uint64_t)limit)
        return NULL;
    AUTO_FREE char *cure =
        str_format("sudo sysctl kernel.perf_event_max_sample_rate=%llu", attr->sample_freq);
    if (opener->options.strict_frequency)
        return error_new("the kernel allows at most %" PRId64 " samples a second; run: %s", limit,
                         cure);
    notes_add(opener->notes, "sampling at the kernel's limit of %" PRId64 " Hz; for more, run: %s",
              limit, cure);
    attr->sample_freq = (uint64_t)limit;
    return NULL;
}

static bool opens_on_own_cpu(const struct kernel *kernel, const struct event_spec *spec,
                             uint64_t config) {
    struct perf_event_attr attr = {.type = PERF_TYPE_HARDWARE,
                                   .size = PERF_ATTR_SIZE_VER0,
                                   .config = config,
                                   .disabled = true,
                                   .exclude_kernel = true};
    int fd = open_placed(kernel, &attr,
                         (struct placement){.cpu = (int)spec->cpus.items[0], .group_fd = -1});
    if (fd >= 0)
        kernel->close(kernel->context, fd);
    return fd >= 0;
}

// On a hybrid CPU a generic event names its PMU in the upper half of its config, the extended type,
// which Arm's driver refuses before Linux 6.6. There the CPU that an event is opened on picks the
// PMU. Without a CPU, the events of all kinds of core would count on the first PMU.
static void drop_refused_extended_type(const struct opener *opener, struct event_spec *spec) {
    const struct kernel *kernel = opener->counters->kernel;
    struct perf_event_attr *attr = &spec->event.attr;
    uint64_t extended_type = attr->config & ~(uint64_t)UINT32_MAX;
    bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
    if (!generic || !extended_type || !spec->cpus.count ||
        opens_on_own_cpu(kernel, spec, extended_type | PERF_COUNT_HW_CPU_CYCLES) ||
        !opens_on_own_cpu(kernel, spec, PERF_COUNT_HW_CPU_CYCLES))
        return;
    attr->config -= extended_type;
    opener->list->specs.items[spec->event.group_leader]->each_cpu = true;
}

// A probe that was defined only in part must be removed too.
static struct error *define_probe(struct counters *counters, struct event_spec *spec) {
    struct error *error = uprobe_define(counters->kernel, spec);
    if (spec->tracepoint)
        vec_push(&counters->probes, str_copy(spec->tracepoint));
    return error_wrap(error, "cannot open %s", spec->event.name);
}

static struct error *prepare(const struct opener *opener, struct event_spec *spec) {
    struct event *event = &spec->event;
    if (spec->tool && !spec->optional)
        return error_new("%s is measured only by 'assay stat'", event->name);
    event->attr.size = PERF_ATTR_SIZE_VER7;
    event->attr.disabled = event_spec_leads(spec);
    event->cpu_wide = spec->uncore || opener->target->kind == TARGET_CPUS;
    event->ids.count = 0;
    drop_refused_extended_type(opener, spec);
    // Where there are counters, a refusal may be of the :p that was typed, which must not be
    // hidden.
    bool insists = event->attr.precise_ip && !spec->most_precise &&
                   machine_has_counters(opener->counters->kernel);
    if (event->attr.sample_period && event_spec_is_cycles(spec) && !insists)
        spec->or_cpu_clock = true;
    if (event->attr.precise_ip && !spec->chose_guest)
        event->attr.exclude_guest = true; // precise samples cannot be taken in a guest
    if (spec->uncore && opener->target->kind != TARGET_CPUS)
        notes_add(opener->notes, "%s counts for the whole machine, whatever runs", event->name);
    if (spec->probe.path && !spec->unsupported)
        TRY(define_probe(opener->counters, spec));
    return limit_frequency(opener, &event->attr);
}

static int compare_counters(const void *a, const void *b) {
    const struct counter *left = a, *right = b;
    if (left->pid != right->pid)
        return left->pid - right->pid;
    if (left->tid != right->tid)
        return left->tid - right->tid;
    return left->cpu != right->cpu ? left->cpu - right->cpu
                                   : compare_u64(left->event, right->event);
}

// On a hybrid CPU, one typed event stands for an event on each kind of core.
static bool is_counted_elsewhere(const struct event_list *list, const struct event_spec *spec) {
    VEC_EACH (other, &list->specs)
        if ((*other)->position == spec->position && (*other)->event.ids.count)
            return true;
    return false;
}

static void note_limits(const struct opener *opener, const struct event_spec *spec) {
    if (!spec->event.ids.count && !spec->optional && !is_counted_elsewhere(opener->list, spec))
        notes_add(opener->notes, "none of the chosen CPUs can count %s", spec->event.name);
    if (!spec->user_only || opener->options.names_suffice)
        return;
    struct error *why = refusal_of_kernel_mode(opener->counters->kernel);
    notes_add(opener->notes, "only user mode is measured: %s", why->message);
    error_free(why);
    if (event_spec_sees_nothing(spec) && !spec->optional)
        notes_add(opener->notes, "%s happens only in the kernel, so it will have no samples",
                  spec->event.name);
}

struct error *counters_open(struct event_list *list, const struct target *target,
                            struct counters_options options, struct notes *notes,
                            struct counters **counters) {
    AUTO(counters) *opened = NEW(struct counters);
    *opened =
        (struct counters){.kernel = target->kernel, .list = list, .file_limit = raise_file_limit()};
    AUTO_FREE bool *settled = NEW_ARRAY(bool, list->specs.count + 1);
    struct opener opener = {opened, list, target, options, notes, settled};
    VEC_EACH (spec, &list->specs)
        TRY(prepare(&opener, *spec));
    TRY(open_on_cpus(&opener));
    if (target->kind != TARGET_CPUS)
        TRY(open_on_threads(&opener));
    vec_sort(&opened->all, compare_counters);
    VEC_EACH (counter, &opened->all)
        vec_push(&list->specs.items[counter->event]->event.ids, counter->id);
    TRY(open_anchors(&opener));
    VEC_EACH (spec, &list->specs)
        note_limits(&opener, *spec);
    if (!options.names_suffice)
        target_note_children(target, notes);
    *counters = TAKE(opened);
    return NULL;
}

void counters_destroy(struct counters *counters) {
    if (!counters)
        return;
    while (counters->all.count)
        counters->kernel->close(counters->kernel->context,
                                counters->all.items[--counters->all.count].fd);
    VEC_EACH (fd, &counters->anchors)
        counters->kernel->close(counters->kernel->context, *fd);
    VEC_EACH (probe, &counters->probes)
        uprobe_remove(counters->kernel, *probe);
    owned_strings_free(&counters->probes);
    restore_file_limit(counters->file_limit);
    vec_free(&counters->all);
    vec_free(&counters->threads);
    vec_free(&counters->anchors);
    free(counters);
}

static struct error *switch_leaders(const struct counters *counters, uint32_t first, uint32_t last,
                                    bool enable) {
    const struct kernel *kernel = counters->kernel;
    VEC_EACH (counter, &counters->all) {
        const struct event_spec *spec = counters->list->specs.items[counter->event];
        if (counter->event < first || counter->event > last || !event_spec_leads(spec))
            continue;
        int result = kernel->control(kernel->context, counter->fd,
                                     enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, NULL);
        if (result < 0)
            return error_system(-result, "cannot %s %s", enable ? "start" : "stop",
                                spec->event.name);
    }
    return NULL;
}

struct error *counters_enable(const struct counters *counters, bool enable) {
    return switch_leaders(counters, 0, UINT32_MAX, enable);
}

struct error *counters_enable_event(const struct counters *counters, uint32_t event, bool enable) {
    return switch_leaders(counters, event, event, enable);
}

static uint64_t field_if(struct cursor *cursor, uint64_t present) {
    return present ? cursor_u64(cursor) : 0;
}

struct error *counter_read(const struct counters *counters, const struct counter *counter,
                           struct reading *reading) {
    enum {
        READ_LIMIT = 16 << 10 // the kernel refuses a group whose values would take more
    };
    const struct event *event = &counters->list->specs.items[counter->event]->event;
    uint64_t format = event->attr.read_format;
    uint8_t bytes[READ_LIMIT];
    *reading = (struct reading){0};
    ssize_t size;
    // ECHILD: a child is exiting, and its copy of the group is half taken apart.
    for (int tries = 0; tries < 1000; tries++) {
        size = counters->kernel->read(counters->kernel->context, counter->fd, bytes, sizeof bytes);
        if (size != -ECHILD)
            break;
    }
    if (size <= 0)
        return size ? error_system((int)-size, "cannot read %s", event->name) : NULL;
    struct cursor cursor = cursor_over(bytes, (size_t)size);
    uint64_t first = cursor_u64(&cursor);
    reading->enabled = field_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
    reading->running = field_if(&cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
    bool group = format & PERF_FORMAT_GROUP;
    for (uint32_t i = 0; i <= (group ? event->index - event->group_leader : 0); i++) {
        reading->value = group ? cursor_u64(&cursor) : first;
        uint64_t id = field_if(&cursor, format & PERF_FORMAT_ID);
        reading->lost = field_if(&cursor, format & PERF_FORMAT_LOST);
        if (id && id == counter->id)
            break;
    }
    return cursor_check(&cursor, "the kernel's count");
}
