#include "stream/counting.h"

#include <assert.h>

enum {
    AT_ONCE = 64
};

struct counting {
    struct resolver *resolver;
    struct sample_counter counter;
    size_t worker;
    struct stack_sample samples[AT_ONCE];
    const uint8_t *records[AT_ONCE];
};

struct counting *counting_create(struct resolver *resolver, struct sample_counter counter,
                                 size_t worker) {
    struct counting *counting = NEW(struct counting);
    counting->resolver = resolver;
    counting->counter = counter;
    counting->worker = worker;
    return counting;
}

void counting_destroy(struct counting *counting) {
    free(counting);
}

// Lists samples of the run from `*at` on, until `samples` is full. Returns how many it then has.
static size_t take_apart(struct counting *counting, const struct record *first,
                         struct item_run *run, size_t *at, size_t count) {
    const struct head_layout layout = first->event->head_layout;
    bool is_clock = event_is_clock(first->event);
    struct run_gaps gaps = run->gaps;
    size_t next = *at;
    for (; count < AT_ONCE && next < run->size; count++) {
        const uint8_t *bytes = first->bytes + next;
        size_t size = load_u16(bytes + 6);
        // The run was checked, but a mapped file may have been overwritten since.
        if (size > run->size - next || size < layout.end) {
            next = run->size;
            break;
        }
        prefetch_later_records(bytes, size);
        uint64_t period = layout.period ? load_u64(bytes + layout.period) : layout.fixed_period;
        uint64_t scaled = interval_scale(run->scale, period);
        uint64_t time = load_u64(bytes + layout.time);
        counting->records[count] = bytes;
        counting->samples[count] = (struct stack_sample){
            .weights = {1, period, scaled,
                        is_clock ? scaled : run_gaps_next(&gaps, time, run->scale)},
            .rank = {run->rank.turn, 0, time, run->rank.position + next},
            .ip = layout.ip ? load_u64(bytes + layout.ip) : 0,
            .cpu = layout.cpu ? (int32_t)load_u32(bytes + layout.cpu) : -1,
            .misc = load_u16(bytes + 4),
            .size = (uint16_t)size};
        next += size;
    }
    run->gaps = gaps;
    *at = next;
    return count;
}

static void count_run(struct counting *counting, struct batch *batch, struct pending *first,
                      struct item_run *run) {
    const struct stream_item *item = &first->item;
    const struct record record = item->record;
    counting->records[0] = record.bytes;
    counting->samples[0] = (struct stack_sample){.weights = item->weights,
                                                 .rank = run->rank,
                                                 .ip = item->ip,
                                                 .cpu = item->cpu,
                                                 .misc = record.misc,
                                                 .size = record.size,
                                                 .is_first = true};
    for (size_t at = record.size, count = 1; count || at < run->size; count = 0) {
        if (at < run->size)
            count = take_apart(counting, &record, run, &at, count);
        resolver_run_alike(counting->resolver, batch, first, counting->records, counting->samples,
                           count);
        counting->counter.count(counting->counter.context, counting->worker, item,
                                counting->samples, count);
    }
}

void counting_run(struct counting *counting, struct batch *batch) {
    assert(batch->runs.count == batch->items.count);
    size_t left = 0;
    for (size_t i = 0; i < batch->items.count; i++) {
        struct pending *pending = &batch->items.items[i];
        resolver_read_ahead(counting->resolver, pending, vec_last(&batch->items));
        if (pending->item.kind == ITEM_SAMPLE &&
            pending->item.event->index < counting->counter.events)
            count_run(counting, batch, pending, &batch->runs.items[i]);
        else
            batch->items.items[left++] = *pending;
    }
    batch->items.count = left;
    resolver_run(counting->resolver, batch);
}
