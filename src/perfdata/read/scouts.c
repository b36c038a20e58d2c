#include "perfdata/read/scouts.h"

#include "perfdata/read/interleaving.h"
#include "perfdata/record.h"

enum {
    OVERLAP = 1 << 16, // a record that starts in a chunk also ends in it
    MOST_AHEAD = 32,
    RECORDS_TO_CONVINCE = 4,
    HIGHEST_LIKELY_TYPE = 127
};

struct scout {
    struct task task;
    const struct scouted_range *range;
    uint64_t offset;
    struct chunk *chunk; // NULL if it could not be mapped
    size_t end;          // of the last record that starts in it, if the guess was right
};

struct scouts {
    struct workers *workers;
    struct scouted_range range;
    uint64_t next_offset; // of the first chunk that has no scout yet
    struct sweeper *sweeper;
    size_t oldest, started, count;
    struct scout ring[];
};

// 0 if no whole record is there.
static size_t record_size_at(const struct chunk *chunk, size_t at) {
    if (chunk->size - at < RECORD_HEADER_SIZE)
        return 0;
    size_t size = load_u16(chunk->bytes + at + 6);
    return size >= RECORD_HEADER_SIZE && size <= chunk->size - at ? size : 0;
}

static bool looks_like_records(const struct chunk *chunk, size_t at) {
    for (int i = 0; i < RECORDS_TO_CONVINCE && at < chunk->size; i++) {
        size_t size = record_size_at(chunk, at);
        if (!size || size % 8 || load_u32(chunk->bytes + at) - 1 >= HIGHEST_LIKELY_TYPE)
            return false;
        at += size;
    }
    return true;
}

// Returns where it stopped, which is below `own_size` if it met something that is no record.
static size_t follow_records(struct chunk *chunk, size_t at, size_t own_size, bool lists_runs) {
    chunk->runs.count = 0;
    arena_deinit(&chunk->steps);
    struct interleaving found = {.chunk = chunk};
    for (size_t size; at < own_size && (size = record_size_at(chunk, at)); at += size) {
        if (load_u32(chunk->bytes + at) != PERF_RECORD_SAMPLE)
            continue;
        struct sample_run run =
            sample_run_from(&chunk->layout, chunk->bytes + at, chunk->bytes + own_size, UINT64_MAX);
        if (lists_runs)
            interleaving_add(&found, at, run);
        size = run.size;
    }
    interleaving_finish(&found);
    return at;
}

// Returns the end of the last record that starts before `own_size`. The unused part of a copied
// stack still holds the ring buffer's old records, so the first guess is wrong one time in ten.
static size_t find_runs(struct chunk *chunk, size_t own_size, bool lists_runs) {
    size_t wasted = 0;
    for (size_t start = 0; start < min_u64(own_size, OVERLAP) && wasted < own_size; start += 8) {
        if (!looks_like_records(chunk, start))
            continue;
        size_t end = follow_records(chunk, start, own_size, lists_runs);
        if (end >= own_size)
            return end;
        wasted += end - start;
    }
    return chunk->size;
}

static void run_scout(void *context, size_t worker) {
    (void)worker;
    struct scout *scout = context;
    const struct scouted_range *range = scout->range;
    uint64_t left = range->limit - scout->offset;
    scout->chunk = chunk_map(range->fd, scout->offset, min_u64(left, range->step + OVERLAP));
    if (!scout->chunk)
        return;
    scout->chunk->layout = range->layout;
    scout->end = find_runs(scout->chunk, min_u64(left, range->step), range->lists_runs);
}

static void send_out(struct scouts *scouts) {
    while (scouts->started < scouts->count && scouts->next_offset < scouts->range.limit) {
        struct scout *scout = &scouts->ring[(scouts->oldest + scouts->started++) % scouts->count];
        *scout =
            (struct scout){.task = {run_scout, scout, .length = TASK_BRIEF, .jumps_queue = true},
                           .range = &scouts->range,
                           .offset = scouts->next_offset};
        scouts->next_offset += scouts->range.step;
        workers_start(scouts->workers, &scout->task);
    }
}

// The caller gets its chunk.
static struct scout call_back_oldest(struct scouts *scouts) {
    struct scout *scout = &scouts->ring[scouts->oldest];
    workers_wait(scouts->workers, &scout->task);
    scouts->oldest = (scouts->oldest + 1) % scouts->count;
    scouts->started--;
    return *scout;
}

struct scouts *scouts_create(struct workers *workers, struct sweeper *sweeper,
                             struct scouted_range range, size_t ahead) {
    size_t count = min_u64(max_u64(ahead, 1), MOST_AHEAD);
    struct scouts *scouts = mem_zeroed(1, sizeof *scouts + count * sizeof(struct scout));
    scouts->workers = workers;
    scouts->range = range;
    scouts->next_offset = range.start / range.step * range.step;
    scouts->count = count;
    scouts->sweeper = sweeper;
    send_out(scouts);
    return scouts;
}

void scouts_destroy(struct scouts *scouts) {
    if (!scouts)
        return;
    while (scouts->started)
        chunk_release(call_back_oldest(scouts).chunk);
    free(scouts);
}

struct chunk *scouts_take(struct scouts *scouts, uint64_t offset, uint64_t size, size_t *from,
                          size_t *to) {
    while (scouts->started && scouts->ring[scouts->oldest].offset <= offset) {
        struct scout scout = call_back_oldest(scouts);
        sweeper_sweep(scouts->sweeper, NULL);
        send_out(scouts);
        if (scout.chunk && offset + size <= scout.offset + scout.end) {
            *from = offset - scout.offset;
            *to = scout.end;
            scout.chunk->heir = &scouts->sweeper->spent;
            return scout.chunk;
        }
        chunk_release(scout.chunk);
    }
    return NULL;
}
