#include "record/rotate/rotation.h"

#include <inttypes.h>

#include "base/clock.h"
#include "record/rotate/counter_rebase.h"
#include "record/rotate/flight_buffer.h"
#include "record/rotate/live_tasks.h"
#include "record/rotate/reading_rebase.h"

// By then all that happened before a cut has come through, if we have caught up.
#define CUT_PATIENCE (200 * NS_PER_MS)
#define CLOSEST_TRIGGERS (100 * NS_PER_MS)

struct rotation {
    const struct rotation_options *options;
    struct file_series *series;
    const struct header *header;

    // The records lag behind the clock, so a cut waits for those that belong before it.
    uint64_t cut_instant; // by CLOCK_MONOTONIC; 0 if none is pending
    uint64_t cut_time;    // by the records' clock, as all that follow
    uint64_t last_cut_time, latest_time;
    bool was_idle;

    struct flight_buffer flight;
    uint64_t flight_start; // from when on the buffer is complete
    bool flight_overflowed;

    struct live_tasks *tasks;
    struct counter_rebase *counters;
    struct reading_rebase readings;
};

struct rotation *rotation_create(const struct rotation_options *options, struct file_series *series,
                                 const struct header *header) {
    struct rotation *rotation = NEW(struct rotation);
    *rotation = (struct rotation){.options = options,
                                  .series = series,
                                  .header = header,
                                  .tasks = live_tasks_create(header),
                                  .counters = counter_rebase_create()};
    return rotation;
}

void rotation_destroy(struct rotation *rotation) {
    if (!rotation)
        return;
    flight_buffer_deinit(&rotation->flight);
    live_tasks_destroy(rotation->tasks);
    counter_rebase_destroy(rotation->counters);
    reading_rebase_deinit(&rotation->readings);
    free(rotation);
}

static void pass_on(struct rotation *rotation, struct record record, bool writes) {
    live_tasks_add(rotation->tasks, &record);
    record.bytes = reading_rebase_apply(&rotation->readings, &record);
    record.bytes = counter_rebase_apply(rotation->counters, &record);
    if (writes)
        file_series_write(rotation->series, &record);
}

static void begin_file(struct rotation *rotation, uint64_t time) {
    AUTO_OUTPUT struct output records = {0};
    live_tasks_restate(rotation->tasks, &records);
    file_series_write_all(rotation->series, &records);
    writer_end_init(file_series_writer(rotation->series));
    counter_rebase_reset(rotation->counters);
    reading_rebase_begin_file(&rotation->readings, time, &records);
    live_tasks_resume_waits(rotation->tasks, time, &records);
    file_series_write_all(rotation->series, &records);
}

static void drop_old_records(struct rotation *rotation, uint64_t now) {
    const struct rotation_options *options = rotation->options;
    if (options->keep_ns && now > options->keep_ns)
        rotation->flight_start = max_u64(rotation->flight_start, now - options->keep_ns);
    struct record oldest;
    while (flight_buffer_peek(&rotation->flight, rotation->header, &oldest)) {
        // One without a time, such as the end of a round, goes with the record before it.
        bool is_recent = oldest.time && oldest.time >= rotation->flight_start;
        if (is_recent && rotation->flight.bytes <= options->keep_bytes)
            return;
        rotation->flight_overflowed |= is_recent;
        rotation->flight_start = max_u64(rotation->flight_start, oldest.time);
        pass_on(rotation, oldest, false);
        flight_buffer_drop(&rotation->flight, &oldest);
    }
}

static void write_flight(struct rotation *rotation, uint64_t now) {
    drop_old_records(rotation, now);
    begin_file(rotation, rotation->flight_start);
    for (struct record record; flight_buffer_peek(&rotation->flight, rotation->header, &record);) {
        pass_on(rotation, record, true);
        flight_buffer_drop(&rotation->flight, &record);
    }
    rotation->flight_start = now;
}

static struct error *cut(struct rotation *rotation, uint64_t wanted_time) {
    uint64_t time = rotation->last_cut_time = max_u64(rotation->latest_time, wanted_time);
    rotation->cut_instant = 0;
    if (rotation->options->overwrites)
        write_flight(rotation, time);
    AUTO_OUTPUT struct output records = {0};
    live_tasks_end_waits(rotation->tasks, time, &records);
    reading_rebase_end_file(&rotation->readings, time, &records);
    file_series_write_all(rotation->series, &records);
    TRY(file_series_close(rotation->series, true));
    TRY(file_series_open(rotation->series));
    if (rotation->options->overwrites)
        return NULL;
    begin_file(rotation, time);
    return file_series_claim(rotation->series);
}

void rotation_request_cut(struct rotation *rotation, uint64_t instant, uint64_t sample_now) {
    if (rotation->cut_instant)
        return;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    rotation->cut_instant = instant;
    rotation->cut_time = sample_now ? sample_now - (now - min_u64(now, instant)) : 0;
}

void rotation_trigger_cut(struct rotation *rotation) {
    uint64_t earliest = rotation->last_cut_time ? rotation->last_cut_time + CLOSEST_TRIGGERS : 0;
    uint64_t time = max_u64(rotation->latest_time, earliest);
    if (rotation->cut_instant && rotation->cut_time <= time)
        return;
    rotation->cut_time = time;
    rotation->cut_instant = clock_ns(CLOCK_MONOTONIC);
}

bool rotation_cut_is_pending(const struct rotation *rotation) {
    return rotation->cut_instant;
}

static bool file_is_full(const struct rotation *rotation) {
    const struct writer *writer = file_series_writer(rotation->series);
    uint64_t most = rotation->options->file_bytes;
    return most && writer_samples(writer) && writer_size(writer) >= most;
}

struct error *rotation_add(struct rotation *rotation, const struct record *record) {
    rotation->was_idle = false;
    if (rotation->cut_instant && record->time > rotation->cut_time)
        TRY(cut(rotation, rotation->cut_time));
    else if (record->type == PERF_RECORD_SAMPLE && file_is_full(rotation))
        TRY(cut(rotation, 0));
    rotation->latest_time = max_u64(rotation->latest_time, record->time);
    if (!rotation->options->overwrites) {
        pass_on(rotation, *record, true);
    } else if (record->type < RECORD_FIRST_SYNTHETIC || record->type == RECORD_FINISHED_ROUND) {
        if (!rotation->flight_start)
            rotation->flight_start = record->time;
        flight_buffer_push(&rotation->flight, record);
        drop_old_records(rotation, rotation->latest_time);
    }
    return NULL;
}

struct error *rotation_idle(struct rotation *rotation) {
    bool caught_up = rotation->was_idle;
    rotation->was_idle = true;
    bool is_due = caught_up && rotation->cut_instant &&
                  clock_ns(CLOCK_MONOTONIC) > rotation->cut_instant + CUT_PATIENCE;
    return is_due ? cut(rotation, rotation->cut_time) : NULL;
}

struct error *rotation_finish(struct rotation *rotation, struct notes *notes) {
    const struct rotation_options *options = rotation->options;
    if (!file_series_writer(rotation->series))
        return NULL;
    if (options->overwrites)
        write_flight(rotation, rotation->latest_time);
    if (options->overwrites && !options->stamps_last)
        TRY(file_series_claim(rotation->series));
    if (rotation->flight_overflowed && options->keep_ns)
        notes_add(notes,
                  "the time of --keep took more than %" PRIu64 " MB at times, so less was kept; "
                  "add a larger size, as in --keep 10s,2G",
                  options->keep_bytes >> 20);
    return file_series_close(rotation->series, options->stamps_last);
}

uint64_t rotation_unwritten_from(const struct rotation *rotation) {
    return rotation->options->overwrites ? max_u64(rotation->flight_start, 1) : 0;
}
