// Samples that can be handled as one: they are of one event, thread and CPU, and their times do not
// fall. A CPU's ring buffer holds such a run for each time slice of a thread, side by side. Where
// time slices are short, a run may also be scattered, with other threads' samples in between.
#pragma once

#include "base/memory.h"

struct event;

enum {
    LARGE_RECORD = 1024
};

struct sample_run {
    uint32_t count;  // 0 means that its samples are not known
    uint32_t size;   // the sum of its steps
    uint64_t period; // the sum
    uint64_t last_time;
    // From the start of each sample to that of the next. NULL if those are the records' sizes.
    const uint32_t *steps;
};

// For a loop over a run's samples, with a copy of its `steps`.
static inline size_t take_step(const uint32_t **steps, size_t record_size) {
    return *steps ? *(*steps)++ : record_size;
}

// The sample types that make up a sample's head.
#define HEAD_FIELDS                                                                                \
    ((uint64_t)(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |     \
                PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |      \
                PERF_SAMPLE_PERIOD))

// Where the fields of a sample's head lie, in bytes from the start of its record; 0 if absent.
// Compared as bytes.
struct head_layout {
    uint8_t ip, task, time, id, cpu, period;
    uint16_t end;
    uint64_t fixed_period; // of samples that do not state theirs
};

struct head_layout head_layout_of(const struct event *event);

// The run that starts with the sample at `first`, ends at `end` at the latest, and holds no later
// time than `until`. It has at least that record, which must be whole. Every sample of a longer run
// has a whole head.
struct sample_run sample_run_from(const struct head_layout *given, const uint8_t *first,
                                  const uint8_t *end, uint64_t until);
// The same for the start of a scattered run, whose first sample has a time of at most `until`.
struct sample_run scattered_run_from(const struct head_layout *layout, const uint8_t *first,
                                     const uint8_t *end, const uint32_t *steps, uint64_t until);

// Each record says where the next one is, so the processor cannot look ahead by itself. Small
// records are loaded as a stream. Of large ones only the start is wanted, and they are mostly of
// one size.
static inline void prefetch_later_records(const uint8_t *record, size_t size) {
    enum {
        DISTANCE = 2048
    };
    if (size <= 64)
        prefetch((const void *)((uintptr_t)record + DISTANCE));
    else if (size >= LARGE_RECORD)
        prefetch((const void *)((uintptr_t)record + 4 * size));
    else
        prefetch_bytes((const void *)((uintptr_t)record + DISTANCE), size);
}

// What is left of a run after its start.
static inline struct sample_run sample_run_after(struct sample_run run, struct sample_run start) {
    return (struct sample_run){run.count - start.count, run.size - start.size,
                               run.period - start.period, run.last_time,
                               run.steps ? run.steps + start.count : NULL};
}
