#include "record/source/perf/drain.h"

#include <poll.h>

#include "perfdata/read/decode.h"
#include "perfdata/write/encode.h"

enum {
    LOST_COUNT_AT = 16,
    // The tracker wakes us for nearly every record, so after one we let some more gather.
    SIDE_BAND_REST_MS = 2
};

enum pressure {
    KEEP_ALL,
    DROP_STACKS,
    DROP_SAMPLES
};

void drain_deinit(struct drain *drain) {
    rings_unmap(&drain->samples);
    rings_unmap(&drain->side_band);
    output_deinit(&drain->side_band_records);
    output_deinit(&drain->sample_records);
    vec_free(&drain->dropped_by_event);
    map_deinit(&drain->exited_counts);
    vec_free(&drain->scratch);
}

static const struct event *first_event(const struct drain *drain) {
    return drain->header->events.items[0];
}

// All events keep the time in the same place.
static void note_time(struct drain *drain, const struct perf_event_header *record) {
    const struct event *event = first_event(drain);
    size_t at = record->type == PERF_RECORD_SAMPLE ? event->head_layout.time
                                                   : (size_t)record->size - event->trailer_time_at;
    drain->latest_time = max_u64(drain->latest_time, load_u64((const uint8_t *)record + at));
}

static struct record decoded(const struct drain *drain, const struct perf_event_header *header) {
    struct record record = {0};
    decode_record(drain->header, (const uint8_t *)header, &record);
    return record;
}

static bool parse_stack(const struct drain *drain, const struct perf_event_header *header,
                        struct sample *sample) {
    struct record record = decoded(drain, header);
    return sample_parse(&record, sample) && sample->stack_size;
}

static void hold_mapped_file(const struct drain *drain, const struct perf_event_header *header) {
    struct record record = decoded(drain, header);
    struct mmap_record mmap;
    if (record_mmap(&record, &mmap) && mmap.executable && mmap.path[0] == '/' &&
        (mmap.build_id.size || mmap.inode))
        held_files_add(drain->held, mmap.tid, mmap.path, &mmap.build_id, mmap.inode);
}

// PID TID VALUE ENABLED RUNNING ID, unless the event is read as a group.
static void add_exited_count(struct drain *drain, const struct perf_event_header *header) {
    struct record record = decoded(drain, header);
    struct cursor body = record_body(&record);
    cursor_skip(&body, sizeof(uint64_t));
    uint64_t value = cursor_u64(&body);
    cursor_skip(&body, 2 * sizeof(uint64_t));
    uint64_t id = cursor_u64(&body);
    if (!record.event || record.event->attr.read_format & PERF_FORMAT_GROUP)
        return;
    if (!drain->exited_counts.item_size)
        drain->exited_counts = MAP_OF(struct exited_count, id);
    ((struct exited_count *)map_upsert(&drain->exited_counts, &id, NULL))->value += value;
}

static void count_dropped(struct drain *drain, const struct perf_event_header *header) {
    const struct event *event = decoded(drain, header).event;
    vec_resize(&drain->dropped_by_event, drain->header->events.count);
    drain->dropped_by_event.items[event ? event->index : 0]++;
    drain->dropped_samples++;
}

// Copies a sample with only `kept` bytes of room for its stack.
static void copy_with_less_stack(struct output *out, const struct perf_event_header *record,
                                 const struct sample *sample, uint64_t kept) {
    const uint8_t *start = (const uint8_t *)record, *end = start + record->size;
    const uint8_t *rest = sample->stack + sample->stack_size + sizeof(uint64_t);
    size_t at = out->size;
    output_bytes(out, start, (size_t)(sample->stack - start) - sizeof(uint64_t));
    put_u64(out, kept);
    if (kept) {
        output_bytes(out, sample->stack, kept);
        put_u64(out, sample->stack_valid);
    }
    output_bytes(out, rest, (size_t)(end - rest));
    uint16_t size = (uint16_t)(out->size - at);
    memcpy(out->data + at + offsetof(struct perf_event_header, size), &size, sizeof size);
}

static bool is_expendable(uint32_t type) {
    return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH ||
           type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static void copy_record(struct drain *drain, const struct perf_event_header *record,
                        enum pressure pressure, struct output *out) {
    struct sample sample;
    if (pressure == DROP_SAMPLES && is_expendable(record->type)) {
        count_dropped(drain, record);
    } else if (record->type != PERF_RECORD_SAMPLE ||
               (pressure == KEEP_ALL && !drain->trims_stacks) ||
               !parse_stack(drain, record, &sample)) {
        output_bytes(out, record, record->size);
    } else if (pressure == DROP_STACKS) {
        drain->dropped_stacks++;
        copy_with_less_stack(out, record, &sample, 0);
    } else {
        // Some unused room stays, as it tells that the copy reaches the top of the stack.
        uint64_t kept = min_u64(round_up(sample.stack_valid + 1, 8), sample.stack_size);
        copy_with_less_stack(out, record, &sample, kept);
    }
}

static void copy_rings(struct drain *drain, ring_vec *rings, enum pressure pressure, uint64_t *lost,
                       struct output *out) {
    VEC_EACH (ring, rings)
        for (const struct perf_event_header *record; (record = ring_next(ring, &drain->scratch));) {
            note_time(drain, record);
            if (record->type == PERF_RECORD_MMAP2 && drain->held)
                hold_mapped_file(drain, record);
            if (record->type == PERF_RECORD_READ)
                add_exited_count(drain, record);
            if (record->type == PERF_RECORD_LOST)
                *lost += load_u64((const uint8_t *)record + LOST_COUNT_AT);
            else
                copy_record(drain, record, pressure, out);
        }
}

static size_t begin_rings(struct drain *drain, ring_vec *rings) {
    size_t waiting = 0;
    VEC_EACH (ring, rings) {
        size_t used = ring_begin(ring);
        drain->rings_filled |= used >= ring->size / 2;
        waiting += used;
    }
    return waiting;
}

void drain_pass(struct drain *drain) {
    // The tracker's rings are looked at last, so no sample gets ahead of its mapping.
    size_t waiting = begin_rings(drain, &drain->samples);
    size_t side_band = begin_rings(drain, &drain->side_band);
    drain->saw_side_band = side_band > 0;

    size_t backlog = backlog_bytes(drain->backlog);
    enum pressure pressure = backlog >= BACKLOG_WITHOUT_SAMPLES  ? DROP_SAMPLES
                             : backlog >= BACKLOG_WITHOUT_STACKS ? DROP_STACKS
                                                                 : KEEP_ALL;
    copy_rings(drain, &drain->side_band, KEEP_ALL, &drain->lost_side_band,
               &drain->side_band_records);
    if (waiting)
        output_make_room(&drain->sample_records, waiting);
    copy_rings(drain, &drain->samples, pressure, &drain->lost_samples, &drain->sample_records);
}

void drain_end_round(struct drain *drain) {
    backlog_put(drain->backlog, &drain->side_band_records, drain->side_band_records.size);
    backlog_put_round(drain->backlog, &drain->sample_records, 0);
}

static struct ring *ring_at(struct drain *drain, size_t index) {
    return index < drain->samples.count ? &drain->samples.items[index]
                                        : &drain->side_band.items[index - drain->samples.count];
}

// Any counter of a ring is woken for all of them, so one for each ring is watched. It hangs up
// when its task and all that inherited from it have exited, and the next takes its place.
bool drain_wait(struct drain *drain, const int *other_fds, size_t other_count, int timeout_ms) {
    size_t ring_count = drain->samples.count + drain->side_band.count;
    AUTO_FREE struct pollfd *watched = NEW_ARRAY(struct pollfd, ring_count + other_count);
    for (size_t i = 0; i < ring_count; i++) {
        const struct ring *ring = ring_at(drain, i);
        bool rests = drain->saw_side_band && i >= drain->samples.count;
        watched[i] =
            (struct pollfd){ring->fds.count && !rests ? *vec_last(&ring->fds) : -1, POLLIN, 0};
    }
    for (size_t i = 0; i < other_count; i++)
        watched[ring_count + i] = (struct pollfd){other_fds[i], POLLIN, 0};
    poll(watched, ring_count + other_count, drain->saw_side_band ? SIDE_BAND_REST_MS : timeout_ms);

    bool alive = false;
    for (size_t i = 0; i < ring_count; i++) {
        struct ring *ring = ring_at(drain, i);
        if (watched[i].revents & (POLLHUP | POLLERR))
            ring->fds.count--;
        alive |= ring->fds.count > 0;
    }
    return alive;
}
