#include "stream/counting.h"

#include <assert.h>

struct counting {
    struct resolver *resolver;
    struct sample_counter counter;
    size_t worker;
    struct stack_sample samples[MOST_SAMPLES_AT_ONCE];
    const uint8_t *records[MOST_SAMPLES_AT_ONCE];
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
    const uint8_t *start = first->bytes, *bytes = start + *at, *end = start + run->size;
    const struct rank rank = run->rank;
    const uint32_t *steps = run->steps;
    struct stack_sample *sample = &counting->samples[count];
    for (; count < MOST_SAMPLES_AT_ONCE && bytes < end; count++, sample++) {
        size_t size = load_u16(bytes + 6);
        // The run was checked, but a mapped file may have been overwritten since.
        if (size > (size_t)(end - bytes) || size < layout.end) {
            bytes = end;
            break;
        }
        if (!steps)
            prefetch_later_records(bytes, size);
        uint64_t period = layout.period ? load_u64(bytes + layout.period) : layout.fixed_period;
        counting->records[count] = bytes;
        sample->weights = (struct weights){1, period, period, period};
        sample->rank = (struct rank){rank.turn, 0, load_u64(bytes + layout.time),
                                     rank.position + (size_t)(bytes - start)};
        sample->ip = layout.ip ? load_u64(bytes + layout.ip) : 0;
        sample->misc = load_u16(bytes + 4);
        sample->size = (uint16_t)size;
        sample->is_first = false;
        bytes += take_step(&steps, size);
    }
    run->steps = steps;
    *at = (size_t)(bytes - start);
    return count;
}

// take_apart weighs samples as those of a clock that ran all the time.
static void correct_weights(struct stack_sample *samples, size_t count, bool is_clock,
                            struct item_run *run) {
    if (is_clock && run->scale.enabled <= run->scale.running)
        return;
    for (struct stack_sample *sample = samples; sample < samples + count; sample++) {
        struct weights *weights = &sample->weights;
        weights->scaled = interval_scale(run->scale, weights->period);
        weights->time_ns =
            is_clock ? weights->scaled : run_gaps_next(&run->gaps, sample->rank.time, run->scale);
    }
}

static void count_run(struct counting *counting, struct batch *batch, struct pending *first,
                      struct item_run *run) {
    const struct stream_item *item = &first->item;
    const struct record record = item->record;
    counting->records[0] = record.bytes;
    counting->samples[0] = (struct stack_sample){.weights = item->weights,
                                                 .rank = run->rank,
                                                 .ip = item->ip,
                                                 .misc = record.misc,
                                                 .size = record.size,
                                                 .is_first = true};
    for (size_t at = take_step(&run->steps, record.size), count = 1; count || at < run->size;
         count = 0) {
        if (at < run->size) {
            size_t before = count;
            count = take_apart(counting, &record, run, &at, before);
            correct_weights(counting->samples + before, count - before,
                            event_is_clock(record.event), run);
        }
        resolver_run_alike(counting->resolver, batch, first, counting->records, counting->samples,
                           count);
        counting->counter.count(counting->counter.context, counting->worker, item,
                                counting->samples, count);
    }
}

static void prefetch_scattered(const struct record *first, const struct item_run *run) {
    const uint32_t *steps = run->steps;
    for (size_t at = 0, count = 0; steps && at < run->size && count < MOST_SAMPLES_AT_ONCE;
         count++) {
        prefetch_bytes(first->bytes + at, min_u64(first->size + 63U, LARGE_RECORD));
        at += steps[count];
    }
}

void counting_run(struct counting *counting, struct batch *batch) {
    assert(batch->runs.count == batch->items.count);
    size_t left = 0;
    for (size_t i = 0; i < batch->items.count; i++) {
        struct pending *pending = &batch->items.items[i];
        resolver_read_ahead(counting->resolver, pending, vec_last(&batch->items));
        if (i + 2 < batch->items.count) {
            prefetch(batch->runs.items[i + 2].steps);
            prefetch_scattered(&pending[1].item.record, &batch->runs.items[i + 1]);
        }
        if (pending->item.kind == ITEM_SAMPLE &&
            pending->item.event->index < counting->counter.events)
            count_run(counting, batch, pending, &batch->runs.items[i]);
        else
            batch->items.items[left++] = *pending;
    }
    batch->items.count = left;
    resolver_run(counting->resolver, batch);
}
