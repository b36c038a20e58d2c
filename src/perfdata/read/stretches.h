// The records that wait to be ordered. Private to order.c, which gives them, and stretches.c.
//
// A ring's records are in order already, so a round is a few sorted stretches that only need
// merging. A stretch is known by where it lies in its chunk: nothing is stored for each record.
#pragma once

#include "base/containers/heap.h"
#include "perfdata/read/barriers.h"
#include "perfdata/read/order.h"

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

// The one that holds the oldest record, or an empty one.
static inline stretch_heap *oldest_heap(struct order *order) {
    bool samples_first =
        order->samples.count &&
        (!order->others.count || comes_before(order->samples.items[0], order->others.items[0]));
    return samples_first ? &order->samples : &order->others;
}

static inline uint64_t *waiting_like(struct order *order, const struct chunk *chunk) {
    return chunk->mapped ? &order->waiting_mapped : &order->waiting_on_heap;
}

static inline bool allows_run(const struct order *order, const struct record *record) {
    return order->policy.allows(order->policy.context, record->event);
}

// Call it whenever a stretch of samples has a new first one, or has just become mixed.
static inline void keep_thread_order(struct order *order, const struct stretch *stretch) {
    if (order->policy.keeps_thread_order && stretch->has_runs)
        barriers_add_for_thread(&order->barriers,
                                stretch->run.count ? stretch->head.tid : ANY_THREAD,
                                (struct place_in_time){stretch->first.time, stretch->position});
}

// Reads until something is to be released, or a record need not wait. True in the second case.
bool order_collect(struct order *order, struct record *record, enum read_result *result);
