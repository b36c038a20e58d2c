#include "perfdata/tally.h"

#include "base/clock.h"

// A throttled event runs again at its CPU's next tick. Any longer gap is time that its task slept.
#define LONGEST_TICK_NS (10 * NS_PER_MS)

struct open_throttle {
    uint64_t stream_id, since;
};

static void add_throttle(struct tally *tally, const struct record *record) {
    struct throttle_record throttle;
    if (!record_throttle(record, &throttle))
        return;
    if (!tally->throttled.item_size)
        tally->throttled = MAP_OF(struct open_throttle, stream_id);
    if (record->type == PERF_RECORD_THROTTLE) {
        if (tally->throttled.count >= HEADER_MOST_IDS)
            map_deinit(&tally->throttled);
        struct open_throttle *open = map_upsert(&tally->throttled, &throttle.stream_id, NULL);
        open->since = throttle.time;
        tally->throttles++;
        return;
    }
    const struct open_throttle *open = map_find(&tally->throttled, &throttle.stream_id);
    if (!open)
        return;
    if (throttle.time > open->since)
        tally->throttled_ns += min_u64(throttle.time - open->since, LONGEST_TICK_NS);
    map_remove(&tally->throttled, &throttle.stream_id);
}

static void add_loss(struct tally *tally, const struct record *record) {
    uint64_t count;
    if (!record_lost(record, &count))
        return;
    bool is_marked = record->type == PERF_RECORD_LOST && (record->misc & MISC_LOST_SIDE_BAND);
    uint64_t side_band = is_marked || (record->event && event_is_dummy(record->event)) ? count : 0;
    if (record->type == PERF_RECORD_LOST) {
        tally->lost_in_rings += count;
        tally->side_band_in_rings += side_band;
    } else if (record->misc & MISC_LOST_TO_FILTER) {
        tally->filtered += count;
    } else if (record->time) {
        tally->lost_in_hardware += count;
    } else {
        tally->lost_at_exit += count;
        tally->side_band_at_exit += side_band;
    }
}

void tally_add(struct tally *tally, const struct record *record) {
    uint32_t type = record->type;
    if (type == PERF_RECORD_SAMPLE) {
        tally->records[type]++;
        tally_add_time(tally, record->time);
        return;
    }
    if (record_type_name(type))
        tally->records[type]++;
    else
        tally->unknown_records++;
    if (type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES)
        add_loss(tally, record);
    else if (type == PERF_RECORD_THROTTLE || type == PERF_RECORD_UNTHROTTLE)
        add_throttle(tally, record);
}

void tally_deinit(struct tally *tally) {
    map_deinit(&tally->throttled);
}

uint64_t tally_lost(const struct tally *tally) {
    return max_u64(tally->lost_in_rings, tally->lost_at_exit) + tally->lost_in_hardware;
}

uint64_t tally_lost_side_band(const struct tally *tally) {
    return max_u64(tally->side_band_in_rings, tally->side_band_at_exit);
}

bool tally_has_hardware_trace(const struct tally *tally) {
    return tally->records[RECORD_AUXTRACE] || tally->records[RECORD_AUXTRACE_INFO];
}

uint64_t tally_total(const struct tally *tally) {
    uint64_t total = tally->unknown_records;
    for (size_t type = 0; type < RECORD_TYPE_COUNT; type++)
        total += tally->records[type];
    return total;
}

uint32_t tally_cpus(const struct header *header, const struct event *event) {
    if (event->cpu_wide && event->cpu_count)
        return event->cpu_count;
    return event->cpu_wide && header->cpus_recorded ? header->cpus_recorded : header->cpus_online;
}

const char *tally_why_no_ratio(const struct tally *tally, const struct header *header,
                               const struct event *event, uint64_t samples) {
    // The members of a group that is read are sampled whenever their leader is.
    if (!event->attr.sample_period)
        event = header->events.items[event->group_leader];
    if (!event->attr.sample_period)
        return "no rate of its own";
    if (!event->attr.freq)
        return "a fixed period";
    if (samples < 2)
        return samples ? "a single sample" : "no samples";
    if (tally->last_time == tally->first_time)
        return tally->last_time ? "all samples at one instant" : "samples without times";
    return tally_cpus(header, event) ? NULL : "an unknown number of CPUs";
}

uint64_t tally_frequency(const struct header *header, const struct event *event) {
    if (!event->attr.sample_period)
        event = header->events.items[event->group_leader];
    return event->attr.freq ? event->attr.sample_freq : 0;
}

bool tally_sampling_ratio(const struct tally *tally, const struct header *header,
                          const struct event *event, uint64_t samples, double *percent) {
    if (tally_why_no_ratio(tally, header, event, samples))
        return false;
    double seconds = (double)(tally->last_time - tally->first_time) / (double)NS_PER_SECOND;
    *percent = 100.0 * (double)samples / tally_cpus(header, event) / seconds /
               (double)tally_frequency(header, event);
    return true;
}
