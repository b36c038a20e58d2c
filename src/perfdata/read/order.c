// Merges the stretches that were released.
#include "perfdata/read/order.h"

#include <assert.h>

#include "perfdata/read/decode.h"
#include "perfdata/read/stretches.h"

enum {
    MOST_PREFETCHED = 1024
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

static void end_release(struct order *order) {
    order->barriers.passed = (struct place_in_time){order->release_until, order->position - 1};
    order->release_until = 0;
    order->turn++;
}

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
        if (order->ended || order_collect(order, record, result))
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
