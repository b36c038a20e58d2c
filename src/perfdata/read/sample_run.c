#include "perfdata/read/sample_run.h"

enum {
    LARGEST_RUN = 64 << 10, // so that a batch of runs is no long task
    PREFETCH_DISTANCE = 2048
};

// Where the fields of a sample's head lie, or 0.
struct head_layout {
    size_t task, period, end;
};

static struct head_layout layout_of(uint64_t fields) {
    static const uint64_t in_order[] = {
        PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,   PERF_SAMPLE_TID,
        PERF_SAMPLE_TIME,       PERF_SAMPLE_ADDR, PERF_SAMPLE_ID,
        PERF_SAMPLE_STREAM_ID,  PERF_SAMPLE_CPU,  PERF_SAMPLE_PERIOD};
    struct head_layout layout = {.end = RECORD_HEADER_SIZE};
#pragma GCC unroll 9
    for (size_t i = 0; i < sizeof in_order / sizeof *in_order; i++) {
        if (!(fields & in_order[i]))
            continue;
        if (in_order[i] == PERF_SAMPLE_TID)
            layout.task = layout.end;
        if (in_order[i] == PERF_SAMPLE_PERIOD)
            layout.period = layout.end;
        layout.end += sizeof(uint64_t);
    }
    return layout;
}

// This loop is all that the reading thread does for most samples. It reads no field before it has
// checked that the whole head is there.
struct sample_run sample_run_from(const struct record *first, const uint8_t *end, uint64_t until) {
    const struct event *event = first->event;
    const struct head_layout layout = layout_of(event->attr.sample_type);
    const size_t time_at = event->sample_time_at;
    if (!layout.task || !time_at || first->size < layout.end)
        return (struct sample_run){1, first->size, 0, first->time};

    const size_t id_at = event->sample_id_at ? event->sample_id_at : layout.task;
    const uint8_t *at = first->bytes;
    const uint64_t task = load_u64(at + layout.task), id = load_u64(at + id_at);
    struct sample_run run = {.last_time = first->time};
    until = min_u64(max_u64(until, first->time), UINT64_MAX - 1);
    end = at + min_u64((size_t)(end - at), LARGEST_RUN);
    while ((size_t)(end - at) >= layout.end) {
        size_t size = load_u16(at + 6);
        uint64_t time = load_u64(at + time_at);
        // Each record says where the next one is, so the processor cannot look ahead by itself.
        __builtin_prefetch((const void *)((uintptr_t)at + max_u64(8 * size, PREFETCH_DISTANCE)));
        if (load_u32(at) != PERF_RECORD_SAMPLE || size < layout.end || size > (size_t)(end - at) ||
            load_u64(at + layout.task) != task || load_u64(at + id_at) != id ||
            time < run.last_time || time > until)
            break;
        run.count++;
        run.period += layout.period ? load_u64(at + layout.period) : event->attr.sample_period;
        run.last_time = time;
        at += size;
    }
    run.size = (uint32_t)(at - first->bytes);
    return run;
}
