#include "record/source/perf/readings.h"

#define MULTIPLEXED_BELOW 0.95

// One event's descriptors, added up.
struct descriptor_sum {
    struct reading all;
    int32_t tid;                // of the latest descriptor
    uint64_t enabled_of_thread; // its part of all.enabled
    u32_vec cpus;
};

struct readings readings_of(const struct counters *counters, const struct counters *tracker) {
    struct readings readings = {.counters = counters, .tracker = tracker};
    vec_resize(&readings.events, counters->list->specs.count);
    return readings;
}

void readings_deinit(struct readings *readings) {
    vec_free(&readings->events);
}

// A software event in a group takes turns with the group's other members.
static bool may_be_multiplexed(const struct event_list *list, const struct event_spec *spec) {
    const struct event *leader = &list->specs.items[spec->event.group_leader]->event;
    for (uint32_t i = 0; i < max_u64(leader->group_size, 1); i++) {
        const struct event_spec *member = list->specs.items[leader->index + i];
        if (event_spec_is_hardware(member) || member->uncore)
            return true;
    }
    return false;
}

bool readings_may_need_scaling(const struct readings *readings) {
    const struct event_list *list = readings->counters->list;
    VEC_EACH (spec, &list->specs)
        if (may_be_multiplexed(list, *spec))
            return true;
    return false;
}

// By CPU.
static void read_tracker(const struct counters *tracker, u64_vec *running) {
    VEC_EACH (counter, &tracker->all) {
        struct reading reading;
        if (counter->cpu < 0 || error_discard(counter_read(tracker, counter, &reading)))
            continue;
        vec_resize(running, max_u64(running->count, (size_t)counter->cpu + 1));
        running->items[counter->cpu] += reading.running;
    }
}

// The descriptors are sorted by thread. The first of each was read earliest, so taking its time
// enabled never makes a running counter look multiplexed.
static void add_descriptor(struct descriptor_sum *sum, const struct counter *counter,
                           const struct reading *reading) {
    if (counter->tid < 0 || counter->tid != sum->tid || !sum->enabled_of_thread) {
        sum->all.enabled += reading->enabled;
        sum->enabled_of_thread = reading->enabled;
    }
    sum->tid = counter->tid;
    sum->all.value += reading->value;
    sum->all.running += reading->running;
    sum->all.lost += reading->lost;
    if (counter->cpu >= 0) {
        vec_resize(&sum->cpus, max_u64(sum->cpus.count, (size_t)counter->cpu + 1));
        sum->cpus.items[counter->cpu] = true;
    }
}

static uint64_t possible_time(struct read_event *event, const struct descriptor_sum *sum,
                              const u64_vec *tracker_running) {
    uint64_t on_its_cpus = 0, elsewhere = 0;
    for (size_t cpu = 0; cpu < tracker_running->count; cpu++)
        *(cpu < sum->cpus.count && sum->cpus.items[cpu] ? &on_its_cpus : &elsewhere) +=
            tracker_running->items[cpu];
    on_its_cpus = max_u64(on_its_cpus, event->tracker_ns);
    if (sum->all.enabled <= event->enabled_ns)
        event->tracker_paused_ns += on_its_cpus - event->tracker_ns;
    event->tracker_ns = on_its_cpus;
    event->enabled_ns = sum->all.enabled;
    return elsewhere && sum->cpus.count
               ? min_u64(sum->all.enabled, on_its_cpus - event->tracker_paused_ns)
               : sum->all.enabled;
}

void readings_update(struct readings *readings) {
    const struct counters *counters = readings->counters;
    AUTO_VEC u64_vec tracker_running = {0};
    if (readings_may_need_scaling(readings) && counters->threads.count)
        read_tracker(readings->tracker, &tracker_running);
    AUTO_FREE struct descriptor_sum *sums =
        NEW_ARRAY(struct descriptor_sum, readings->events.count);
    VEC_EACH (counter, &counters->all) {
        struct reading reading;
        if (!error_discard(counter_read(counters, counter, &reading)))
            add_descriptor(&sums[counter->event], counter, &reading);
    }
    for (size_t i = 0; i < readings->events.count; i++) {
        struct read_event *event = &readings->events.items[i];
        struct counter_reading *total = &event->total;
        uint64_t possible = may_be_multiplexed(counters->list, counters->list->specs.items[i])
                                ? possible_time(event, &sums[i], &tracker_running)
                                : 0;
        total->value = max_u64(total->value, sums[i].all.value);
        total->running_ns = max_u64(total->running_ns, sums[i].all.running);
        total->possible_ns = max_u64(max_u64(total->possible_ns, possible), total->running_ns);
        event->lost = max_u64(event->lost, sums[i].all.lost);
        vec_free(&sums[i].cpus);
    }
}

void readings_note_multiplexing(const struct readings *readings, struct notes *notes) {
    for (size_t i = 0; i < readings->events.count; i++) {
        const struct counter_reading *total = &readings->events.items[i].total;
        const char *name = readings->counters->list->specs.items[i]->event.name;
        if (total->possible_ns && !total->running_ns)
            notes_add(notes,
                      "%s never got one of the CPU's counters, so it has no samples; record fewer "
                      "events, or smaller groups",
                      name);
        else if ((double)total->running_ns < MULTIPLEXED_BELOW * (double)total->possible_ns)
            notes_add(notes,
                      "%s was multiplexed: it counted %.0f%% of the time, so reports scale its "
                      "totals, which makes them estimates",
                      name, 100 * (double)total->running_ns / (double)total->possible_ns);
    }
}

uint64_t counters_lost(const struct counters *counters) {
    uint64_t lost = 0;
    VEC_EACH (counter, &counters->all) {
        struct reading reading;
        if (!error_discard(counter_read(counters, counter, &reading)))
            lost += reading.lost;
    }
    return lost;
}
