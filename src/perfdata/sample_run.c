#include "perfdata/sample_run.h"

#include "perfdata/record.h"

enum {
    // So that a batch of runs is no long task.
    LARGEST_RUN = 512 << 10,
    MOST_SAMPLES = 16384
};

static uint8_t place_field(struct head_layout *layout, uint64_t present) {
    if (!present)
        return 0;
    layout->end += sizeof(uint64_t);
    return (uint8_t)(layout->end - sizeof(uint64_t));
}

struct head_layout head_layout_of(const struct event *event) {
    uint64_t fields = event->attr.sample_type;
    struct head_layout layout = {.end = RECORD_HEADER_SIZE};
    uint8_t identifier = place_field(&layout, fields & PERF_SAMPLE_IDENTIFIER);
    layout.ip = place_field(&layout, fields & PERF_SAMPLE_IP);
    layout.task = place_field(&layout, fields & PERF_SAMPLE_TID);
    layout.time = place_field(&layout, fields & PERF_SAMPLE_TIME);
    place_field(&layout, fields & PERF_SAMPLE_ADDR);
    uint8_t id = place_field(&layout, fields & PERF_SAMPLE_ID);
    place_field(&layout, fields & PERF_SAMPLE_STREAM_ID);
    layout.cpu = place_field(&layout, fields & PERF_SAMPLE_CPU);
    layout.period = place_field(&layout, fields & PERF_SAMPLE_PERIOD);
    layout.id = identifier ? identifier : id;
    layout.fixed_period = layout.period ? 0 : event->attr.sample_period;
    return layout;
}

// It reads no field before it has checked that the whole head is there.
struct sample_run sample_run_from(const struct head_layout *given, const uint8_t *first,
                                  const uint8_t *end, uint64_t until) {
    const struct head_layout layout = *given;
    size_t size = load_u16(first + 6);
    if (!layout.task || !layout.time || size < layout.end)
        return (struct sample_run){.count = 1, .size = (uint32_t)size};

    const size_t id_at = layout.id ? layout.id : layout.task;
    const uint64_t task = load_u64(first + layout.task), id = load_u64(first + id_at);
    const size_t cpu_at = layout.cpu ? layout.cpu : layout.task;
    const uint32_t cpu = load_u32(first + cpu_at);
    struct sample_run run = {0};
    until = min_u64(until, UINT64_MAX - 1);
    end = first + min_u64((size_t)(end - first), LARGEST_RUN);
    for (const uint8_t *at = first;;) {
        run.count++;
        run.size += (uint32_t)size;
        run.period += layout.period ? load_u64(at + layout.period) : layout.fixed_period;
        run.last_time = load_u64(at + layout.time);
        prefetch_later_records(at, size);
        at += size;
        if (end - at < layout.end || run.count == MOST_SAMPLES)
            return run;
        size = load_u16(at + 6);
        uint64_t time = load_u64(at + layout.time);
        if (load_u32(at) != PERF_RECORD_SAMPLE || size < layout.end || size > (size_t)(end - at) ||
            load_u64(at + layout.task) != task || load_u64(at + id_at) != id ||
            load_u32(at + cpu_at) != cpu || time < run.last_time || time > until)
            return run;
    }
}

struct sample_run scattered_run_from(const struct head_layout *layout, const uint8_t *first,
                                     const uint8_t *end, const uint32_t *steps, uint64_t until) {
    struct sample_run run = {.steps = steps};
    const uint8_t *at = first;
    do {
        run.period += layout->period ? load_u64(at + layout->period) : layout->fixed_period;
        run.last_time = load_u64(at + layout->time);
        at += steps[run.count++];
    } while (at < end && load_u64(at + layout->time) <= until);
    run.size = (uint32_t)(at - first);
    return run;
}
