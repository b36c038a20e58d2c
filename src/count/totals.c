#include "count/totals.h"

#include <math.h>

void average_add(struct average *average, double value) {
    double distance = value - average->mean;
    average->mean += distance / (double)++average->count;
    average->squares += distance * (value - average->mean);
}

double average_error(const struct average *average) {
    double count = (double)average->count;
    return count < 2 ? 0 : sqrt(average->squares / (count - 1) / count);
}

double count_share(const struct count *count) {
    return count->possible_ns ? (double)count->running_ns / (double)count->possible_ns : 1;
}

void totals_init(struct totals *totals, const struct aggregation *aggregation,
                 const struct target *target, bool unscaled) {
    *totals = (struct totals){.aggregation = aggregation,
                              .target = target,
                              .unscaled = unscaled,
                              .rows = MAP_OF(struct count, key)};
}

void totals_deinit(struct totals *totals) {
    map_deinit(&totals->rows);
    vec_free(&totals->elapsed_ns);
}

// A task's event is enabled wherever the task runs, also on CPUs where it is not meant to count.
// Scaling by that time would make up events, so the yardstick tells the time on each CPU.
static bool is_confined(const struct event_spec *spec, const struct target *target) {
    return target->kind != TARGET_CPUS && !spec->uncore && (target->chose_cpus || spec->cpus.count);
}

static bool can_be_multiplexed(const struct event_list *list, const struct event_spec *spec) {
    const struct event *leader = &list->specs.items[spec->event.group_leader]->event;
    for (uint32_t i = 0; i < leader->group_size; i++)
        if (event_spec_is_hardware(list->specs.items[leader->index + i]))
            return true;
    return false;
}

void counting_configure(struct event_list *list, const struct target *target, bool inherit,
                        bool enable_on_exec) {
    bool needs_yardstick = false;
    VEC_EACH (spec, &list->specs)
        needs_yardstick |= is_confined(*spec, target) && event_spec_is_hardware(*spec);
    if (needs_yardstick) {
        struct event_spec *spec =
            event_list_add(list, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
        spec->yardstick = spec->each_cpu = true;
        spec->event.attr.exclude_kernel = true;
    }
    VEC_EACH (each, &list->specs) {
        struct event_spec *spec = *each;
        struct perf_event_attr *attr = &spec->event.attr;
        bool on_task = target->kind != TARGET_CPUS && !spec->uncore;
        spec->optional = true;
        attr->sample_period = attr->freq = 0;
        attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attr->inherit = on_task && (spec->inherit ? spec->inherit == INHERIT_YES : inherit);
        attr->enable_on_exec = on_task && enable_on_exec && event_spec_leads(spec);
    }
}

struct error *counters_read_all(const struct counters *counters, reading_vec *readings) {
    vec_resize(readings, counters->all.count);
    for (size_t i = 0; i < counters->all.count; i++)
        TRY(counter_read(counters, &counters->all.items[i], &readings->items[i]));
    return NULL;
}

// What lies between two readings of all counters.
struct period {
    const struct target *target;
    const struct counters *counters;
    const reading_vec *before, *after;
    uint64_t elapsed_ns;
};

static struct reading progress(const struct period *period, size_t index) {
    struct reading to = period->after->items[index];
    struct reading from =
        period->before->count ? period->before->items[index] : (struct reading){0};
    if (to.enabled < from.enabled) // a pinned event lost its counter
        return (struct reading){0};
    // A cgroup's times on a CPU can still jump after the first reading, when it next runs there.
    uint64_t enabled = to.enabled - from.enabled;
    if (period->target->cgroups.count && enabled > period->elapsed_ns) {
        from.enabled += enabled - period->elapsed_ns;
        from.running += enabled - period->elapsed_ns;
    }
    return (struct reading){.value = to.value - min_u64(from.value, to.value),
                            .enabled = to.enabled - from.enabled,
                            .running = to.running - min_u64(from.running, to.running)};
}

// How long the counter's thread ran on the CPUs where the counter works.
static uint64_t time_on_own_cpus(const struct period *period, size_t index) {
    const struct counter *all = period->counters->all.items, *own = &all[index];
    struct event_spec *const *specs = period->counters->list->specs.items;
    while (index && all[index - 1].tid == own->tid)
        index--;
    uint64_t time = 0;
    for (; index < period->counters->all.count && all[index].tid == own->tid; index++)
        if (specs[all[index].event]->yardstick &&
            (own->cpu < 0 ? cpus_contain(&specs[own->event]->cpus, (uint32_t)all[index].cpu)
                          : all[index].cpu == own->cpu))
            time += progress(period, index).running;
    return time;
}

static uint64_t time_possible(const struct period *period, size_t index, struct reading reading) {
    enum {
        SLACK = 200 // the yardstick is not started and read in the same instant as the others
    };
    const struct event_list *list = period->counters->list;
    const struct event_spec *spec = list->specs.items[period->counters->all.items[index].event];
    if (!is_confined(spec, period->target))
        return max_u64(reading.enabled, reading.running);
    uint64_t time = can_be_multiplexed(list, spec)
                        ? min_u64(time_on_own_cpus(period, index), reading.enabled)
                        : 0;
    return time - time / SLACK <= reading.running ? reading.running : time;
}

void counters_progress(const struct target *target, const struct counters *counters,
                       const reading_vec *before, const reading_vec *after, uint64_t elapsed_ns,
                       reading_vec *readings) {
    struct period period = {target, counters, before, after, elapsed_ns};
    vec_resize(readings, counters->all.count);
    for (size_t i = 0; i < counters->all.count; i++) {
        readings->items[i] = progress(&period, i);
        readings->items[i].enabled = time_possible(&period, i, readings->items[i]);
    }
}

// The event under which this one is shown.
static uint32_t shown_event(const struct totals *totals, const struct event_list *list,
                            uint32_t event) {
    const struct event_spec *spec = list->specs.items[event];
    if (totals->merges_pmus && spec->pmu)
        VEC_EACH (other, &list->specs)
            if ((*other)->position == spec->position && (*other)->pmu && (*other)->event.ids.count)
                return (*other)->event.index;
    return event;
}

// One row's share of one run.
struct sum {
    struct count_key key;
    double value;
    uint64_t possible, running;
    uint64_t unseen; // the possible time of counters that never had their turn
    uint32_t counters;
    bool merged;
};

static void add_counter(struct sum *sum, struct reading reading, bool unscaled) {
    uint64_t possible = reading.enabled;
    sum->counters++;
    sum->possible += possible;
    sum->running += reading.running;
    if (!reading.running)
        sum->unseen += possible;
    else
        sum->value +=
            (double)reading.value * (unscaled ? 1 : (double)possible / (double)reading.running);
}

static struct count *row_of(struct totals *totals, const struct event_list *list,
                            struct count_key key) {
    struct count *row = map_upsert(&totals->rows, &key, NULL);
    row->spec = list->specs.items[key.event];
    const struct event_spec *leader = list->specs.items[row->spec->event.group_leader];
    row->cgroup = leader->uncore ? NULL : target_cgroup_name(totals->target, leader->position);
    return row;
}

static void add_sum(struct count *row, const struct sum *sum, bool unscaled) {
    row->counters = sum->counters;
    row->merged = sum->merged;
    if (event_spec_sees_nothing(row->spec))
        return;
    row->possible_ns += sum->possible;
    row->running_ns += sum->running;
    if (sum->running) {
        double reach = (double)sum->possible / (double)(sum->possible - sum->unseen);
        row->state = COUNT_COUNTED;
        average_add(&row->value, sum->value * (unscaled ? 1 : reach));
    } else if (!sum->possible) {
        average_add(&row->value, 0); // nothing ran, so nothing happened
    }
}

static void add_from_usage(struct count *row, const struct run_usage *usage) {
    uint64_t value;
    row->counters = 1;
    if (!usage_count(usage, row->spec, &value))
        return;
    row->state = COUNT_COUNTED;
    row->possible_ns = row->running_ns += usage_time(usage, row->spec);
    average_add(&row->value, (double)value);
}

// The events that have no counter still get their rows.
static void add_unopened(struct totals *totals, const struct event_list *list,
                         struct run_usage usage) {
    VEC_EACH (each, &list->specs) {
        const struct event_spec *spec = *each;
        struct count_key key = {.event = spec->event.index};
        if (usage_covers(spec))
            add_from_usage(row_of(totals, list, key), &usage);
        else if (!spec->event.ids.count && !spec->yardstick &&
                 shown_event(totals, list, key.event) == key.event)
            for (; key.aggregate < totals->aggregation->names.strings.count; key.aggregate++)
                row_of(totals, list, key)->state =
                    spec->unsupported ? COUNT_NOT_SUPPORTED : COUNT_NOT_COUNTED;
    }
}

void totals_add_run(struct totals *totals, const struct counters *counters,
                    const reading_vec *before, const reading_vec *after, struct run_usage usage) {
    AUTO_VEC reading_vec readings = {0};
    counters_progress(totals->target, counters, before, after, usage.elapsed_ns, &readings);
    CLEANUP(map_deinit) struct map sums = MAP_OF(struct sum, key);
    for (size_t i = 0; i < counters->all.count; i++) {
        const struct counter *counter = &counters->all.items[i];
        if (counters->list->specs.items[counter->event]->yardstick)
            continue;
        struct count_key key = {shown_event(totals, counters->list, counter->event),
                                aggregation_find(totals->aggregation, counter)};
        struct sum *sum = map_upsert(&sums, &key, NULL);
        sum->merged |= key.event != counter->event;
        add_counter(sum, readings.items[i], totals->unscaled);
    }
    MAP_EACH (struct sum, sum, &sums)
        add_sum(row_of(totals, counters->list, sum->key), sum, totals->unscaled);
    add_unopened(totals, counters->list, usage);
    vec_push(&totals->elapsed_ns, usage.elapsed_ns);
    average_add(&totals->elapsed, (double)usage.elapsed_ns);
    if (usage.has_rusage)
        average_add(&totals->peak_bytes, (double)usage.peak_bytes);
    totals->last = usage;
    totals->events = counters->list->specs.count;
}
