#include "record/source/perf/accounting.h"

#include "base/clock.h"
#include "record/stamp.h"

#define READING_INTERVAL (100 * NS_PER_MS)

enum {
    // With very many descriptors readings grow rarer, to take at most one part in so many of a CPU.
    READING_COST_RATIO = 50
};

struct accounting accounting_of(const struct counters *counters, const struct counters *tracker,
                                bool reads_often) {
    struct accounting accounting = {.readings = readings_of(counters, tracker)};
    accounting.periodic = reads_often || readings_may_need_scaling(&accounting.readings);
    vec_resize(&accounting.lost_told, counters->list->specs.count);
    return accounting;
}

void accounting_deinit(struct accounting *accounting) {
    readings_deinit(&accounting->readings);
    vec_free(&accounting->lost_told);
}

static struct stamp stamp_of(const struct drain *drain, size_t index, uint64_t time) {
    return stamp_of_event(drain->header->events.items[index], time);
}

static void add_readings(const struct accounting *accounting, struct drain *drain, uint64_t time) {
    for (size_t i = 0; i < accounting->readings.events.count; i++) {
        const struct event *event = drain->header->events.items[i];
        struct stamp stamp = stamp_of(drain, i, time);
        if (event_is_read(event))
            encode_counter_reading(&drain->sample_records, &stamp,
                                   &accounting->readings.events.items[i].total);
    }
}

static void add_lost_samples(struct accounting *accounting, struct drain *drain, uint64_t time) {
    size_t count = accounting->readings.events.count;
    uint64_t by_descriptors = 0;
    VEC_EACH (event, &accounting->readings.events)
        by_descriptors += event->lost;
    vec_resize(&drain->dropped_by_event, max_u64(drain->dropped_by_event.count, count));
    for (size_t i = 0; i < count; i++) {
        uint64_t lost =
            accounting->readings.events.items[i].lost + drain->dropped_by_event.items[i];
        // Before Linux 6.0 only the rings tell of losses, and not whose they are.
        if (i == 0 && drain->lost_samples > by_descriptors)
            lost += drain->lost_samples - by_descriptors;
        uint64_t news = lost - min_u64(lost, accounting->lost_told.items[i]);
        struct stamp stamp = stamp_of(drain, i, time);
        if (news)
            encode_lost_samples(&drain->sample_records, &stamp, news);
        accounting->lost_told.items[i] += news;
        accounting->samples_told += news;
    }
}

static void add_lost_side_band(struct accounting *accounting, struct drain *drain, uint64_t lost,
                               uint64_t time) {
    if (lost <= accounting->side_band_told)
        return;
    struct stamp stamp = stamp_of(drain, 0, time);
    encode_lost_side_band(&drain->sample_records, &stamp, lost - accounting->side_band_told);
    accounting->side_band_told = lost;
}

// For -s. The kernel reports each thread that inherited a descriptor as it exits, but not the one
// that the descriptor was opened on, whose count is what remains.
static void add_count_of_owner(const struct counters *counters, const struct counter *counter,
                               struct drain *drain, uint64_t time) {
    const struct event *event = drain->header->events.items[counter->event];
    struct reading reading;
    if (!event->attr.inherit_stat || event->attr.read_format & PERF_FORMAT_GROUP ||
        counter->tid < 0 || error_discard(counter_read(counters, counter, &reading)))
        return;
    const struct exited_count *exited =
        drain->exited_counts.count ? map_find(&drain->exited_counts, &counter->id) : NULL;
    struct stamp stamp = stamp_of_event(event, time);
    stamp.trailer.pid = counter->pid;
    stamp.trailer.tid = counter->tid;
    stamp.trailer.cpu = counter->cpu;
    struct output *out = &drain->sample_records;
    size_t start = encode_begin(out, PERF_RECORD_READ, 0);
    put_i32(out, counter->pid);
    put_i32(out, counter->tid);
    put_u64(out, reading.value - min_u64(reading.value, exited ? exited->value : 0));
    put_u64(out, reading.enabled);
    put_u64(out, reading.running);
    put_u64(out, counter->id);
    if (event->attr.read_format & PERF_FORMAT_LOST)
        put_u64(out, 0);
    encode_end(out, start, &stamp);
}

void accounting_start(struct accounting *accounting, struct drain *drain, uint64_t time) {
    if (readings_may_need_scaling(&accounting->readings))
        add_readings(accounting, drain, time);
    accounting->next_due = clock_ns(CLOCK_MONOTONIC) + READING_INTERVAL;
}

void accounting_add_when_due(struct accounting *accounting, struct drain *drain, uint64_t time) {
    add_lost_side_band(accounting, drain, drain->lost_side_band, time);
    bool has_news = drain->lost_samples + drain->dropped_samples > accounting->samples_told;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < accounting->next_due || !(accounting->periodic || has_news))
        return;
    uint64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    readings_update(&accounting->readings);
    used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used;
    accounting->next_due = now + max_u64(READING_INTERVAL, READING_COST_RATIO * used);
    if (accounting->periodic)
        add_readings(accounting, drain, time);
    add_lost_samples(accounting, drain, time);
}

void accounting_finish(struct accounting *accounting, struct drain *drain, uint64_t time,
                       struct notes *notes) {
    // The kernel reports a loss only before the next record that fits, so never the last ones.
    add_lost_side_band(accounting, drain,
                       max_u64(counters_lost(accounting->readings.tracker), drain->lost_side_band),
                       time);
    readings_update(&accounting->readings);
    add_lost_samples(accounting, drain, time);
    add_readings(accounting, drain, time);
    VEC_EACH (counter, &accounting->readings.counters->all)
        add_count_of_owner(accounting->readings.counters, counter, drain, time);
    readings_note_multiplexing(&accounting->readings, notes);
}
