// A ring's records are in order already, so a round is a few sorted stretches that only need
// merging. A stretch is known by where it lies in its chunk: nothing is stored for each record.
#include "perfdata/read/order.h"

#include <assert.h>

#include "base/containers/heap.h"
#include "perfdata/read/barriers.h"
#include "perfdata/read/decode.h"
#include "perfdata/read/interleaving.h"

enum {
    MOST_RESIDENT = 10, // chunks of a mapped file; the pages of any more that wait are given back
    MOST_HELD = 384 << 20, // on the heap; beyond that, records go out before their round ends
    COPIES_SIZE = 64 << 10,
    MOST_PREFETCHED = 1024,
    // Once so many stretches wait, runs of fewer bytes are joined into one, and found again later.
    MANY_STRETCHES = 8192,
    SMALLEST_KEPT_RUN = 1024,
    MOST_SCATTERED = 1 << 18 // stretches; beyond that, no more are made of scattered runs
};

struct stretch {
    struct record first; // holds the chunk
    const uint8_t *end;
    uint64_t position;     // of `first`, as in struct rank
    struct sample_run run; // if all of it is known to be one
    const uint32_t *steps; // from `first` on, if it is a scattered run or the rest of one
    bool has_runs;         // some of its samples may be given in runs
    bool has_head;
    struct sample_head head; // of `first`
    struct stretch *next_spare;
};

struct heap_item {
    uint64_t time; // of the stretch's first record
    struct stretch *stretch;
};

static inline bool comes_before(struct heap_item a, struct heap_item b) {
    return a.time != b.time ? a.time < b.time : a.stretch->position < b.stretch->position;
}

DEFINE_HEAP(stretch_heap, struct heap_item, comes_before)

struct order {
    struct reader *reader;
    const struct header *header;
    bool by_directory; // reader_settled_time stands in for rounds
    struct run_policy policy;
    stretch_heap samples, others; // without runs, all records count as others
    struct barriers barriers;
    struct stretch *spare;
    uint64_t position;

    struct stretch *growing;                  // the newest stretch, while it may get longer
    uint64_t growing_time;                    // of its last record
    uint64_t waiting_mapped, waiting_on_heap; // bytes of the chunks that stretches hold
    struct chunk *last_mapped;                // the chunk that is being read, if stretches hold it
    struct chunk *copies;                     // see copy_out
    size_t copied;

    uint64_t latest, latest_at_marker; // the highest time now, and at the previous round's end
    uint64_t release_until;            // 0 while records are being collected
    uint32_t turn;
    struct record marker; // to give after them, if it has bytes
    struct chunk *spent;  // of the record that was given last
    bool ended;
};

struct order *order_create_with_runs(struct reader *reader, struct run_policy policy) {
    struct order *order = NEW(struct order);
    order->reader = reader;
    order->header = reader_header(reader);
    order->by_directory = reader_layout(reader)->container == CONTAINER_DIRECTORY;
    order->policy = policy;
    if (policy.allows)
        reader_want_runs(reader);
    return order;
}

struct order *order_create(struct reader *reader) {
    return order_create_with_runs(reader, (struct run_policy){0});
}

static void heap_free(stretch_heap *stretches) {
    VEC_EACH (item, stretches) {
        chunk_release(item->stretch->first.chunk);
        free(item->stretch);
    }
    vec_free(stretches);
}

void order_destroy(struct order *order) {
    if (!order)
        return;
    heap_free(&order->samples);
    heap_free(&order->others);
    while (order->spare) {
        struct stretch *stretch = order->spare;
        order->spare = stretch->next_spare;
        free(stretch);
    }
    barriers_deinit(&order->barriers);
    chunk_release(order->copies);
    chunk_release(order->spent);
    free(order);
}

// The one that holds the oldest record, or an empty one.
static inline stretch_heap *oldest_heap(struct order *order) {
    bool samples_first =
        order->samples.count &&
        (!order->others.count || comes_before(order->samples.items[0], order->others.items[0]));
    return samples_first ? &order->samples : &order->others;
}

static uint64_t *waiting_like(struct order *order, const struct chunk *chunk) {
    return chunk->mapped ? &order->waiting_mapped : &order->waiting_on_heap;
}

static void release(struct order *order, uint64_t until) {
    order->growing = NULL;
    order->last_mapped = NULL;
    barriers_settle(&order->barriers);
    order->release_until = until;
    order->turn++;
}

static void end_release(struct order *order) {
    order->barriers.passed = (struct place_in_time){order->release_until, order->position - 1};
    order->release_until = 0;
    order->turn++;
}

// Call it whenever a stretch of samples has a new first one, or has just become mixed.
static inline void keep_thread_order(struct order *order, const struct stretch *stretch) {
    if (order->policy.keeps_thread_order && stretch->has_runs)
        barriers_add_for_thread(&order->barriers,
                                stretch->run.count ? stretch->head.tid : ANY_THREAD,
                                (struct place_in_time){stretch->first.time, stretch->position});
}

// Collecting.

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

static inline bool allows_run(const struct order *order, const struct record *record) {
    return order->policy.allows(order->policy.context, record->event);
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

// Reads until something is to be released, or a record need not wait. True in the second case.
static bool read_on(struct order *order, struct record *record, enum read_result *result) {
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

// Giving.

// Takes so many bytes off the oldest stretch.
static inline void advance(struct order *order, stretch_heap *from, size_t size) {
    struct stretch *stretch = from->items[0].stretch;
    struct chunk *chunk = stretch->first.chunk;
    const uint8_t *next = stretch->first.bytes + size;
    assert(next <= stretch->end);
    if (next < stretch->end) {
        decode_record(order->header, next, &stretch->first);
        prefetch(next + stretch->first.size);
        stretch->first.offset += chunk->inflated ? 0 : size;
        stretch->position += size;
        stretch->has_head = false;
        keep_thread_order(order, stretch);
        stretch_heap_replace_first(from, (struct heap_item){stretch->first.time, stretch});
        return;
    }
    order->spent = chunk;
    if (--chunk->waiting_stretches == 0) {
        *waiting_like(order, chunk) -= chunk->size;
        reader_sweep(order->reader, NULL);
    }
    stretch->next_spare = order->spare;
    order->spare = stretch;
    stretch_heap_pop(from);
    for (size_t i = 1; i < min_u64(from->count, 3); i++) // one of these comes after the next
        prefetch_bytes(from->items[i].stretch, sizeof *stretch);
    if (from == &order->others && from->count) {
        const struct stretch *next_up = from->items[0].stretch;
        prefetch_bytes(next_up->first.bytes,
                       min_u64((size_t)(next_up->end - next_up->first.bytes), MOST_PREFETCHED));
    }
}

// A task that is being reaped may have lost its pid, and then stops at every record.
static uint64_t limit_of_run(struct order *order, const struct stretch *stretch) {
    struct place_in_time first = {stretch->first.time, stretch->position};
    if (stretch->has_head && stretch->head.pid != -1)
        return barriers_limit(&order->barriers, stretch->head.pid, first);
    if (!order->others.count)
        return UINT64_MAX;
    const struct stretch *other = order->others.items[0].stretch;
    return last_time_before((struct place_in_time){other->first.time, other->position}, first);
}

// The idle task is one tid on many CPUs, each of which counts by itself.
static uint64_t limit_in_thread(struct order *order, const struct stretch *stretch) {
    const struct sample_head *head = &stretch->head;
    if (!order->policy.keeps_thread_order ||
        (!head->tid && head->cpu >= 0 && stretch->first.event->cpu_wide))
        return UINT64_MAX;
    return barriers_limit_for_thread(
        &order->barriers, head->tid,
        (struct place_in_time){stretch->first.time, stretch->position});
}

// As much of the oldest stretch of samples as is released and comes before any barrier.
static struct sample_run take_run(struct order *order, struct stretch *stretch) {
    uint64_t until = min_u64(order->release_until, limit_of_run(order, stretch));
    until = min_u64(until, limit_in_thread(order, stretch));
    struct sample_run *rest = &stretch->run;
    if (rest->count && rest->last_time <= until)
        return *rest;
    const struct record *first = &stretch->first;
    struct sample_run run = stretch->steps ? scattered_run_from(&first->chunk->layout, first->bytes,
                                                                stretch->end, stretch->steps, until)
                                           : sample_run_from(&first->event->head_layout,
                                                             first->bytes, stretch->end, until);
    if (rest->count)
        *rest = sample_run_after(*rest, run);
    return run;
}

// The heap whose oldest record is next. NULL if the next is `record`, or there is none.
static inline stretch_heap *next_heap(struct order *order, struct record *record,
                                      enum read_result *result) {
    if (order->spent)
        chunk_release(TAKE(order->spent));
    for (;;) {
        *result = READ_RECORD;
        stretch_heap *oldest = oldest_heap(order);
        if (order->release_until && oldest->count && oldest->items[0].time <= order->release_until)
            return oldest;
        if (order->release_until)
            end_release(order);
        if (order->marker.bytes) {
            *record = order->marker;
            order->marker.bytes = NULL;
            return NULL;
        }
        *result = READ_END;
        if (order->ended || read_on(order, record, result))
            return NULL;
    }
}

enum read_result order_next(struct order *order, struct record *record) {
    enum read_result result;
    stretch_heap *from = next_heap(order, record, &result);
    if (from) {
        assert(from == &order->others);
        *record = from->items[0].stretch->first;
        advance(order, from, record->size);
    }
    return result;
}

enum read_result order_next_run(struct order *order, struct ordered *next) {
    enum read_result result;
    stretch_heap *from = next_heap(order, &next->record, &result);
    next->run = (struct sample_run){0};
    next->has_head = false;
    if (!from) {
        next->rank = (struct rank){.turn = order->turn, .position = order->position++};
        return result;
    }
    struct stretch *stretch = from->items[0].stretch;
    next->record = stretch->first;
    if (from == &order->samples && !stretch->has_head)
        stretch->has_head = sample_parse_head(&stretch->first, &stretch->head);
    next->has_head = stretch->has_head;
    if (stretch->has_head)
        next->head = stretch->head;
    next->rank = (struct rank){order->turn, 0, stretch->first.time, stretch->position};
    if (from == &order->samples && allows_run(order, &stretch->first))
        next->run = take_run(order, stretch);
    else
        stretch->run.count = 0;
    size_t size = next->run.count ? next->run.size : take_step(&stretch->steps, next->record.size);
    if (stretch->steps)
        stretch->steps += next->run.count;
    advance(order, from, size);
    return result;
}
