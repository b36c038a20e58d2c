#include "stream/counting.h"

#include <assert.h>

struct counting {
    struct resolver *resolver;
    struct sample_counter counter;
    size_t worker;
    struct batch samples; // holds nothing: they point into the caller's batch
    const struct stream_item *items[MOST_COUNTED_AT_ONCE];
    struct rank ranks[MOST_COUNTED_AT_ONCE];
};

struct counting *counting_create(struct resolver *resolver, struct sample_counter counter,
                                 size_t worker) {
    struct counting *counting = NEW(struct counting);
    counting->resolver = resolver;
    counting->counter = counter;
    counting->worker = worker;
    vec_reserve(&counting->samples.items, MOST_COUNTED_AT_ONCE);
    for (size_t i = 0; i < MOST_COUNTED_AT_ONCE; i++)
        counting->items[i] = &counting->samples.items.items[i].item;
    return counting;
}

void counting_destroy(struct counting *counting) {
    if (counting)
        batch_deinit(&counting->samples);
    free(counting);
}

static void flush(struct counting *counting) {
    struct batch *samples = &counting->samples;
    resolver_run(counting->resolver, samples);
    counting->counter.count(counting->counter.context, counting->worker, counting->items,
                            counting->ranks, samples->items.count);
    samples->items.count = samples->addresses.count = 0;
}

static inline struct stream_item *add(struct counting *counting, const struct pending *sample,
                                      struct rank rank) {
    if (counting->samples.items.count == MOST_COUNTED_AT_ONCE)
        flush(counting);
    size_t at = counting->samples.items.count++;
    counting->ranks[at] = rank;
    counting->samples.items.items[at] = *sample;
    return &counting->samples.items.items[at].item;
}

static void add_rest_of_run(struct counting *counting, const struct pending *first,
                            const struct item_run *run) {
    struct record record = first->item.record;
    const struct head_layout layout = record.event->head_layout;
    bool is_clock = event_is_clock(record.event);
    for (size_t at = record.size; at < run->size; at += record.size) {
        const uint8_t *bytes = record.bytes = first->item.record.bytes + at;
        record.misc = load_u16(bytes + 4);
        record.size = load_u16(bytes + 6);
        // The run was checked, but a mapped file may have been overwritten since.
        if (record.size > run->size - at || record.size < layout.end)
            return;
        prefetch_later_records(bytes, record.size);
        record.time = load_u64(bytes + layout.time);
        struct stream_item *item =
            add(counting, first,
                (struct rank){run->rank.turn, 0, record.time, run->rank.position + at});
        uint64_t period = layout.period ? load_u64(bytes + layout.period) : layout.fixed_period;
        uint64_t scaled = interval_scale(run->scale, period);
        item->record = record;
        item->ip = layout.ip ? load_u64(bytes + layout.ip) : 0;
        item->cpu = layout.cpu ? (int32_t)load_u32(bytes + layout.cpu) : -1;
        item->weights = (struct weights){1, period, scaled, is_clock ? scaled : 0};
    }
}

void counting_run(struct counting *counting, struct batch *batch) {
    assert(batch->runs.count == batch->items.count);
    size_t left = 0;
    for (size_t i = 0; i < batch->items.count; i++) {
        const struct pending *pending = &batch->items.items[i];
        if (pending->item.kind != ITEM_SAMPLE ||
            pending->item.event->index >= counting->counter.events) {
            batch->items.items[left++] = *pending;
            continue;
        }
        add(counting, pending, batch->runs.items[i].rank);
        add_rest_of_run(counting, pending, &batch->runs.items[i]);
    }
    flush(counting);
    batch->items.count = left;
    resolver_run(counting->resolver, batch);

    struct batch *samples = &counting->samples;
    VEC_EACH (module, &samples->new_hits)
        vec_push(&batch->new_hits, *module);
    batch->damaged_samples += samples->damaged_samples;
    samples->new_hits.count = samples->damaged_samples = 0;
}
