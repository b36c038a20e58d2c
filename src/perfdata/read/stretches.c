// Collects the reader's records in stretches, and says when they may be released.
#include "perfdata/read/stretches.h"

#include "perfdata/read/decode.h"
#include "perfdata/read/interleaving.h"

enum {
    MOST_RESIDENT = 10, // chunks of a mapped file; the pages of any more that wait are given back
    MOST_HELD = 384 << 20, // on the heap; beyond that, records go out before their round ends
    COPIES_SIZE = 64 << 10,
    // Once so many stretches wait, runs of fewer bytes are joined into one, and found again later.
    MANY_STRETCHES = 8192,
    SMALLEST_KEPT_RUN = 1024,
    MOST_SCATTERED = 1 << 18 // stretches; beyond that, no more are made of scattered runs
};

static void release(struct order *order, uint64_t until) {
    order->growing = NULL;
    order->last_mapped = NULL;
    barriers_settle(&order->barriers);
    order->release_until = until;
    order->turn++;
}

static bool evicts(const struct order *order, const struct chunk *chunk) {
    return chunk->mapped && order->waiting_mapped >= MOST_RESIDENT * chunk->size;
}

static struct stretch *start_stretch(struct order *order, stretch_heap *into,
                                     const struct record *record) {
    if (record->chunk->mapped) {
        if (order->last_mapped && order->last_mapped != record->chunk &&
            evicts(order, order->last_mapped))
            reader_sweep(order->reader, order->last_mapped);
        order->last_mapped = record->chunk;
    }
    struct stretch *stretch = order->spare ? order->spare : NEW(struct stretch);
    order->spare = stretch->next_spare;
    prefetch_bytes(order->spare, sizeof *stretch);
    *stretch =
        (struct stretch){.first = *record, .end = record->bytes, .position = order->position};
    chunk_retain(record->chunk);
    if (record->chunk->waiting_stretches++ == 0)
        *waiting_like(order, record->chunk) += record->chunk->size;
    stretch_heap_push(into, (struct heap_item){record->time, stretch});
    return order->growing = stretch;
}

static inline bool continues_stretch(const struct order *order, const struct record *record) {
    const struct stretch *stretch = order->growing;
    return stretch && stretch->end == record->bytes && stretch->first.chunk == record->chunk &&
           record->time >= order->growing_time &&
           (!record->chunk->inflated || record->offset == stretch->first.offset);
}

// The collecting functions return how many bytes they took, which go to any growing stretch.
static inline size_t collect_any(struct order *order, const struct record *record) {
    if (!continues_stretch(order, record))
        start_stretch(order, &order->others, record);
    order->growing_time = record->time;
    return record->size + reader_skip_in_order(order->reader, &order->growing_time);
}

// A run that the next release would cut is cut now, while its pages are at hand.
static uint64_t next_cut(const struct order *order, const struct record *first) {
    return first->time <= order->latest_at_marker ? order->latest_at_marker : UINT64_MAX;
}

// `found` is the scout's, or NULL.
static struct sample_run run_at_hand(struct order *order, const struct record *record,
                                     struct found_run *found) {
    const struct head_layout *layout = &record->event->head_layout;
    size_t size = record->size + reader_at_hand(order->reader);
    uint64_t until = next_cut(order, record);
    if (!found || found->run.steps || found->run.size > size)
        return sample_run_from(layout, record->bytes, record->bytes + size, until);
    if (found->run.last_time <= until)
        return found->run;
    struct sample_run start =
        sample_run_from(layout, record->bytes, record->bytes + found->run.size, until);
    *found =
        (struct found_run){found->start + start.size, .run = sample_run_after(found->run, start)};
    return start;
}

// It starts so far after `record`, whose position it gets: no two of these runs share a time.
static void collect_scattered(struct order *order, const struct record *record, size_t distance,
                              struct sample_run rest) {
    while (rest.count) {
        struct record first = decode_later(order->header, *record, distance);
        uint64_t until = next_cut(order, &first);
        struct stretch *stretch = start_stretch(order, &order->samples, &first);
        stretch->run = rest.last_time <= until
                           ? rest
                           : scattered_run_from(&record->chunk->layout, first.bytes,
                                                first.bytes + rest.size, rest.steps, until);
        stretch->end += stretch->run.size;
        stretch->steps = rest.steps;
        stretch->has_runs = true;
        stretch->has_head = sample_parse_head(&first, &stretch->head);
        keep_thread_order(order, stretch);
        distance += stretch->run.size;
        rest = sample_run_after(rest, stretch->run);
    }
}

static size_t collect_interleaved(struct order *order, const struct record *record,
                                  const struct found_run *found, size_t size) {
    order->growing_time = 0;
    for (const struct found_run *each = found; each < found + found->interleaved; each++) {
        collect_scattered(order, record, each->start - found->start, each->run);
        order->growing_time = max_u64(order->growing_time, each->run.last_time);
    }
    order->growing = NULL;
    reader_skip(order->reader, size - record->size, order->growing_time);
    return size;
}

static size_t collect_samples(struct order *order, const struct record *record) {
    struct sample_run run = {.count = 1, .size = record->size};
    bool in_runs = allows_run(order, record);
    if (in_runs) {
        struct found_run *found =
            chunk_found_run(record->chunk, record->bytes, &record->event->head_layout);
        size_t size =
            found && found->interleaved && order->samples.count < MOST_SCATTERED
                ? interleaved_size(order->header, record, found, order->policy.keeps_thread_order)
                : 0;
        if (size && size <= record->size + reader_at_hand(order->reader))
            return collect_interleaved(order, record, found, size);
        run = run_at_hand(order, record, found);
    }
    reader_skip(order->reader, run.size - record->size, run.last_time);
    struct stretch *stretch = order->growing;
    if (continues_stretch(order, record) && stretch->first.type == PERF_RECORD_SAMPLE &&
        (!in_runs || (order->samples.count >= MANY_STRETCHES &&
                      max_u64(run.size, stretch->run.size) < SMALLEST_KEPT_RUN))) {
        bool was_mixed = stretch->has_runs && !stretch->run.count;
        stretch->run = (struct sample_run){0};
        stretch->has_runs |= in_runs;
        if (!was_mixed)
            keep_thread_order(order, stretch);
    } else {
        stretch = start_stretch(order, &order->samples, record);
        stretch->run = in_runs ? run : (struct sample_run){0};
        stretch->has_runs = in_runs;
        stretch->has_head = sample_parse_head(record, &stretch->head);
        keep_thread_order(order, stretch);
    }
    order->growing_time = max_u64(run.last_time, record->time);
    return run.size;
}

// Workers take the faults for the samples of a page that was given back. For the few records
// between them, the reading thread would; so those wait on the heap.
static struct record copy_out(struct order *order, struct record record) {
    if (!order->copies || record.size > order->copies->size - order->copied) {
        chunk_release(order->copies);
        order->copies = chunk_allocate(COPIES_SIZE);
        order->copied = 0;
    }
    record.bytes = memcpy(order->copies->bytes + order->copied, record.bytes, record.size);
    record.chunk = order->copies;
    order->copied += record.size;
    return record;
}

static size_t collect_other(struct order *order, const struct record *read) {
    struct record record = evicts(order, read->chunk) ? copy_out(order, *read) : *read;
    barriers_add(&order->barriers, &record, order->position);
    struct record_trailer who;
    if (order->policy.keeps_thread_order && record_is_switch(&record) &&
        record_trailer(&record, &who))
        barriers_add_for_thread(&order->barriers, who.tid,
                                (struct place_in_time){record.time, order->position});
    if (!continues_stretch(order, &record) || order->growing->first.type == PERF_RECORD_SAMPLE)
        start_stretch(order, &order->others, &record);
    order->growing_time = record.time;
    return record.size;
}

static inline void collect(struct order *order, const struct record *record) {
    size_t size = !order->policy.allows                ? collect_any(order, record)
                  : record->type == PERF_RECORD_SAMPLE ? collect_samples(order, record)
                                                       : collect_other(order, record);
    if (order->growing)
        order->growing->end += size;
    order->position += size;
    order->latest = max_u64(order->latest, order->growing_time);

    size_t stretches = order->samples.count + order->others.count;
    if (order->waiting_on_heap + stretches * (sizeof(struct stretch) + sizeof(struct heap_item)) >
        MOST_HELD) {
        reader_note(order->reader, "has rounds too large to sort; some records are out of order");
        release(order, UINT64_MAX);
    }
}

bool order_collect(struct order *order, struct record *record, enum read_result *result) {
    while (!order->release_until && !order->marker.bytes) {
        *result = reader_next(order->reader, record);
        if (*result == READ_END) {
            order->ended = true;
            release(order, UINT64_MAX);
        } else if (*result == READ_RECORD && record_can_be_sorted(record)) {
            collect(order, record);
            uint64_t settled = order->by_directory ? reader_settled_time(order->reader) : 0;
            if (settled && settled >= oldest_heap(order)->items[0].time && !order->release_until)
                release(order, settled);
        } else if (*result == READ_RECORD && record->type == RECORD_FINISHED_ROUND &&
                   !order->by_directory) {
            order->marker = *record;
            release(order, order->latest_at_marker);
            order->latest_at_marker = order->latest;
        } else {
            order->growing = NULL;
            return true;
        }
    }
    return false;
}
