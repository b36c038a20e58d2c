#include "stream/weights/multiplexing.h"

enum {
    // Counters are started and read one after another, so their times differ a little. An interval
    // counts as multiplexed only if more than one part in this many is missing.
    LEAST_SHARE = 50,
    MOST_BYTES_AHEAD = 256 << 20
};

static void release_given(struct lookahead *ahead) {
    while (ahead->released < ahead->given)
        chunk_release(ahead->records.items[ahead->released++].record.chunk);
}

void lookahead_deinit(struct lookahead *ahead) {
    ahead->given = ahead->records.count;
    release_given(ahead);
    vec_free(&ahead->records);
}

enum read_result lookahead_next_queued(struct lookahead *ahead, struct ordered *next) {
    release_given(ahead);
    size_t left = ahead->records.count - ahead->given;
    if (left <= ahead->given) {
        memmove(ahead->records.items, ahead->records.items + ahead->given, left * sizeof *next);
        ahead->records.count = left;
        ahead->given = ahead->released = 0;
    }
    if (!left)
        return order_next_run(ahead->order, next);
    *next = ahead->records.items[ahead->given++];
    return READ_RECORD;
}

static void enqueue(struct lookahead *ahead, const struct ordered *next) {
    chunk_retain(next->record.chunk);
    vec_push(&ahead->records, *next);
}

static bool read_one_more(struct lookahead *ahead) {
    struct ordered next;
    enum read_result result;
    while ((result = order_next_run(ahead->order, &next)) == READ_IDLE)
        continue;
    if (result == READ_RECORD)
        enqueue(ahead, &next);
    return result == READ_RECORD;
}

void readings_look_ahead(struct event_readings *readings, struct lookahead *ahead,
                         const struct record *sample) {
    readings->needs_next = false;
    if (ahead->live)
        return;
    if (!ahead->records.count) {
        enqueue(ahead, &(struct ordered){.record = *sample});
        ahead->given = 1;
    }
    uint64_t bytes = 0;
    for (size_t at = ahead->given;
         bytes < MOST_BYTES_AHEAD && (at < ahead->records.count || read_one_more(ahead)); at++) {
        const struct record *record = &ahead->records.items[at].record;
        struct counter_reading next;
        bytes += sizeof(struct ordered) + max_u64(record->size, ahead->records.items[at].run.size);
        if (record->type == PERF_RECORD_READ && record->event == sample->event &&
            record_counter_reading(record, &next)) {
            struct event_readings trial = *readings;
            readings_add(&trial, &next, &(uint64_t){0});
            readings->scale = trial.scale;
            return;
        }
    }
}

struct interval readings_add(struct event_readings *readings, const struct counter_reading *reading,
                             uint64_t *growth) {
    if (reading->value < readings->start.value || reading->running_ns < readings->start.running_ns)
        *readings = (struct event_readings){0};
    readings->needs_next = true;
    uint64_t running = reading->running_ns - readings->start.running_ns;
    *growth = 0;
    if (!running && reading->value == readings->start.value)
        return (struct interval){0};

    uint64_t all_missed = reading->possible_ns - min_u64(reading->running_ns, reading->possible_ns);
    uint64_t missed = all_missed - min_u64(readings->missed_ns, all_missed);
    readings->missed_ns += missed;
    *growth = reading->value - readings->start.value;
    readings->start = *reading;
    readings->scale = (struct interval){
        .running = running, .enabled = running + (missed > running / LEAST_SHARE ? missed : 0)};
    return readings->scale;
}

uint64_t run_scaled_period(const struct ordered *run, struct interval scale) {
    if (scale.enabled <= scale.running)
        return run->run.period;
    uint64_t sum = 0;
    struct record record = run->record;
    struct sample_head head;
    const uint32_t *steps = run->run.steps;
    for (size_t at = 0; at < run->run.size; at += take_step(&steps, record.size)) {
        record.bytes = run->record.bytes + at;
        record.size = load_u16(record.bytes + 6);
        if (record.size > run->run.size - at || record.size < RECORD_HEADER_SIZE ||
            !sample_parse_head(&record, &head))
            break;
        sum += interval_scale(scale, head.period);
    }
    return sum;
}
