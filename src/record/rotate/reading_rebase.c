#include "record/rotate/reading_rebase.h"

#include "record/stamp.h"

void reading_rebase_deinit(struct reading_rebase *rebase) {
    vec_free(&rebase->events);
    output_deinit(&rebase->copy);
}

static struct event_level *level_of(struct reading_rebase *rebase, const struct event *event) {
    if (event->index >= rebase->events.count)
        vec_resize(&rebase->events, event->index + 1);
    rebase->events.items[event->index].event = event;
    return &rebase->events.items[event->index];
}

static uint64_t above(uint64_t value, uint64_t zero) {
    return value - min_u64(zero, value);
}

static void put_reading(const struct event_level *level, struct counter_reading reading,
                        uint64_t time, struct output *out) {
    struct stamp stamp = stamp_of_event(level->event, time);
    reading.value = above(reading.value, level->zero.value);
    // An event that was never multiplexed must not come to look so through rounding.
    uint64_t idle = above(above(reading.possible_ns, reading.running_ns),
                          above(level->zero.possible_ns, level->zero.running_ns));
    reading.running_ns = above(reading.running_ns, level->zero.running_ns);
    reading.possible_ns = reading.running_ns + idle;
    encode_counter_reading(out, &stamp, &reading);
}

const uint8_t *reading_rebase_apply(struct reading_rebase *rebase, const struct record *record) {
    struct sample_head head;
    struct counter_reading reading;
    if (record->type == PERF_RECORD_SAMPLE && sample_parse_head(record, &head))
        level_of(rebase, record->event)->sampled_since += head.period;
    if (record->type != PERF_RECORD_READ || !record_counter_reading(record, &reading))
        return record->bytes;
    struct event_level *level = level_of(rebase, record->event);
    level->begins_with_zeroes |=
        !level->latest.value && !level->sampled_since && !reading.possible_ns;
    level->latest = reading;
    level->sampled_since = 0;
    rebase->copy.size = 0;
    put_reading(level, reading, record->time, &rebase->copy);
    return (const uint8_t *)rebase->copy.data;
}

static struct counter_reading extrapolate(const struct event_level *level) {
    struct counter_reading now = level->latest;
    double growth = now.value ? (double)level->sampled_since / (double)now.value : 0;
    now.value += level->sampled_since;
    now.possible_ns += (uint64_t)((double)now.possible_ns * growth);
    now.running_ns += (uint64_t)((double)now.running_ns * growth);
    return now.value < level->zero.value ? level->zero : now;
}

void reading_rebase_end_file(const struct reading_rebase *rebase, uint64_t time,
                             struct output *out) {
    VEC_EACH (level, &rebase->events)
        if (level->event && event_is_read(level->event))
            put_reading(level, extrapolate(level), time, out);
}

void reading_rebase_begin_file(struct reading_rebase *rebase, uint64_t time, struct output *out) {
    VEC_EACH (level, &rebase->events) {
        level->zero = extrapolate(level);
        if (level->begins_with_zeroes)
            put_reading(level, level->zero, time, out);
    }
}
