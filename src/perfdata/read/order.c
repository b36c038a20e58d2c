// A ring's records are in order already, so a round is a few sorted runs that only need merging.
// A run is known by where it lies in its chunk: nothing is stored for each record.
#include "perfdata/read/order.h"

#include "perfdata/read/decode.h"

enum {
    MOST_RESIDENT = 16 << 20, // of a mapped file; beyond that, waiting pages are given back
    MOST_HELD = 384 << 20     // on the heap; beyond that, records go out before their round ends
};

struct run {
    struct record first; // holds the chunk
    const uint8_t *end;
    uint64_t sequence; // ties keep the order of the file
    struct run *next_spare;
};

struct place {
    uint64_t time; // of the run's first record
    struct run *run;
};

struct order {
    struct reader *reader;
    const struct header *header;
    bool by_directory; // reader_settled_time stands in for rounds
    VEC(struct place) heap;
    struct run *spare;
    uint64_t runs_made;

    struct run *growing;                      // the newest run, while it may get longer
    uint64_t growing_time;                    // of its last record
    uint64_t waiting_mapped, waiting_on_heap; // bytes of the chunks that runs hold

    uint64_t latest, latest_at_marker; // the highest time now, and at the previous round's end
    uint64_t release_until;            // 0 while records are being collected
    struct record marker;              // to give after them, if it has bytes
    struct chunk *spent;               // of the record that was given last
    bool ended;
};

struct order *order_create(struct reader *reader) {
    struct order *order = NEW(struct order);
    order->reader = reader;
    order->header = reader_header(reader);
    order->by_directory = reader_layout(reader)->container == CONTAINER_DIRECTORY;
    return order;
}

void order_destroy(struct order *order) {
    if (!order)
        return;
    VEC_EACH (place, &order->heap) {
        chunk_release(place->run->first.chunk);
        free(place->run);
    }
    while (order->spare) {
        struct run *run = order->spare;
        order->spare = run->next_spare;
        free(run);
    }
    chunk_release(order->spent);
    vec_free(&order->heap);
    free(order);
}

static inline bool comes_before(struct place a, struct place b) {
    return a.time != b.time ? a.time < b.time : a.run->sequence < b.run->sequence;
}

static void heap_add(struct order *order, struct place place) {
    vec_push(&order->heap, place);
    struct place *heap = order->heap.items;
    size_t at = order->heap.count - 1;
    for (; at && comes_before(place, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = place;
}

static inline void heap_replace_top(struct order *order, struct place place) {
    struct place *heap = order->heap.items;
    size_t at = 0, count = order->heap.count;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], place))
            break;
        heap[at] = heap[child];
    }
    heap[at] = place;
}

static uint64_t *waiting_like(struct order *order, const struct chunk *chunk) {
    return chunk->mapped ? &order->waiting_mapped : &order->waiting_on_heap;
}

static void release(struct order *order, uint64_t until) {
    order->growing = NULL;
    order->release_until = until;
}

static void start_run(struct order *order, const struct record *record) {
    const struct run *previous = order->growing;
    if (previous && previous->first.chunk != record->chunk && order->waiting_mapped > MOST_RESIDENT)
        chunk_evict(previous->first.chunk);
    struct run *run = order->spare ? order->spare : NEW(struct run);
    order->spare = run->next_spare;
    *run = (struct run){*record, record->bytes + record->size, order->runs_made++, NULL};
    chunk_retain(record->chunk);
    if (record->chunk->waiting_runs++ == 0)
        *waiting_like(order, record->chunk) += record->chunk->size;
    heap_add(order, (struct place){record->time, run});
    order->growing = run;

    size_t overhead = order->heap.count * (sizeof(struct run) + sizeof(struct place));
    if (order->waiting_on_heap + overhead > MOST_HELD) {
        reader_note(order->reader, "has rounds too large to sort; some records are out of order");
        release(order, UINT64_MAX);
    }
}

static inline void collect(struct order *order, const struct record *record) {
    struct run *run = order->growing;
    if (run && run->end == record->bytes && run->first.chunk == record->chunk &&
        record->time >= order->growing_time &&
        (!record->chunk->inflated || record->offset == run->first.offset))
        run->end += record->size;
    else
        start_run(order, record);
    order->growing_time = record->time;
    if (order->growing)
        order->growing->end += reader_skip_in_order(order->reader, &order->growing_time);
    order->latest = max_u64(order->latest, order->growing_time);
}

static inline void give_oldest(struct order *order, struct record *record) {
    struct run *run = order->heap.items[0].run;
    *record = run->first;
    const uint8_t *next = record->bytes + record->size;
    if (next < run->end) {
        decode_record(order->header, next, &run->first);
        __builtin_prefetch(next + run->first.size);
        if (!record->chunk->inflated)
            run->first.offset += record->size;
        heap_replace_top(order, (struct place){run->first.time, run});
        return;
    }
    order->spent = record->chunk;
    if (--record->chunk->waiting_runs == 0)
        *waiting_like(order, record->chunk) -= record->chunk->size;
    run->next_spare = order->spare;
    order->spare = run;
    order->heap.count--;
    heap_replace_top(order, order->heap.items[order->heap.count]);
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
            if (settled >= order->heap.items[0].time && !order->release_until)
                release(order, settled);
        } else if (*result == READ_RECORD && record->type == RECORD_FINISHED_ROUND &&
                   !order->by_directory) {
            order->marker = *record;
            release(order, order->latest_at_marker);
            order->latest_at_marker = order->latest;
        } else {
            return true;
        }
    }
    return false;
}

enum read_result order_next(struct order *order, struct record *record) {
    if (order->spent)
        chunk_release(TAKE(order->spent));
    for (;;) {
        if (order->release_until && order->heap.count &&
            order->heap.items[0].time <= order->release_until) {
            give_oldest(order, record);
            return READ_RECORD;
        }
        order->release_until = 0;
        if (order->marker.bytes) {
            *record = order->marker;
            order->marker.bytes = NULL;
            return READ_RECORD;
        }
        enum read_result result = READ_END;
        if (order->ended || read_on(order, record, &result))
            return result;
    }
}
