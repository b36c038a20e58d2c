#include "perfdata/read/interleaving.h"

#include "perfdata/read/decode.h"

enum {
    LONG_RUN = 32, // samples; its step costs the reader less than joining it would a scout
    LARGEST_SERIES = 1 << 20,  // bytes, which each of its runs keeps in memory
    FEWEST_RUNS = 16,          // of a series that is worth a look
    FEWEST_RUNS_PER_THREAD = 2 // on average
};

struct thread_runs {
    struct thread_key {
        uint64_t task, id, cpu;
    } key;
    size_t start, end;
    struct sample_run joined;
    uint32_t *next_step;
};

static struct thread_key key_at(const struct chunk *chunk, size_t start) {
    const struct head_layout *layout = &chunk->layout;
    const uint8_t *sample = chunk->bytes + start;
    return (struct thread_key){load_u64(sample + layout->task),
                               layout->id ? load_u64(sample + layout->id) : 0,
                               layout->cpu ? load_u32(sample + layout->cpu) : 0};
}

// False if there are too many threads.
static bool sum_by_thread(struct interleaving *interleaving) {
    struct map *threads = &interleaving->threads;
    VEC_EACH (found, &interleaving->runs) {
        struct thread_key key = key_at(interleaving->chunk, found->start);
        struct thread_runs *thread = map_upsert(threads, &key, NULL);
        if (threads->count > interleaving->runs.count / FEWEST_RUNS_PER_THREAD)
            return false;
        thread->start = thread->joined.count ? thread->start : found->start;
        thread->joined.count += found->run.count;
        thread->joined.period += found->run.period;
        thread->joined.last_time = found->run.last_time;
        vec_push(&interleaving->thread_of_run, map_position(threads, thread));
    }
    return true;
}

// Sizes are read a second time here, and the file may have been overwritten since the first. So a
// step leaves room for the heads of the samples after it.
static void add_steps(const struct chunk *chunk, struct thread_runs *thread,
                      const struct found_run *found) {
    if (found->start != thread->start)
        thread->next_step[-1] += (uint32_t)(found->start - thread->end);
    thread->end = found->start + found->run.size;
    size_t at = found->start, head = chunk->layout.end;
    for (size_t later = found->run.count - 1; later; later--) {
        size_t size = max_u64(load_u16(chunk->bytes + at + 6), head);
        at += *thread->next_step++ = (uint32_t)min_u64(size, thread->end - at - later * head);
    }
    *thread->next_step++ = (uint32_t)(thread->end - at);
}

static void list_scattered(struct interleaving *interleaving) {
    struct chunk *chunk = interleaving->chunk;
    struct map *threads = &interleaving->threads;
    uint32_t *steps = arena_take(&chunk->steps, interleaving->samples * sizeof *steps);
    MAP_EACH (struct thread_runs, thread, threads) {
        thread->joined.steps = thread->next_step = steps;
        steps += thread->joined.count;
    }
    for (size_t i = 0; i < interleaving->runs.count; i++)
        add_steps(chunk, map_at(threads, interleaving->thread_of_run.items[i]),
                  &interleaving->runs.items[i]);
    size_t first = chunk->runs.count;
    MAP_EACH (struct thread_runs, thread, threads) {
        thread->joined.size = (uint32_t)(thread->end - thread->start);
        vec_push(&chunk->runs, (struct found_run){thread->start, .run = thread->joined});
    }
    chunk->runs.items[first].interleaved = (uint32_t)threads->count;
}

// The reader is as quick to see for itself that a small sample is alone.
static void list_as_they_are(struct interleaving *interleaving) {
    VEC_EACH (found, &interleaving->runs)
        if (found->run.count > 1 || found->run.size >= LARGE_RECORD)
            vec_push(&interleaving->chunk->runs, *found);
}

static void end_series(struct interleaving *interleaving) {
    interleaving->threads = MAP_OF(struct thread_runs, key);
    if (interleaving->runs.count >= FEWEST_RUNS && sum_by_thread(interleaving))
        list_scattered(interleaving);
    else
        list_as_they_are(interleaving);
    map_deinit(&interleaving->threads);
    interleaving->runs.count = interleaving->thread_of_run.count = interleaving->samples = 0;
}

// Samples without a usable time are not sorted at all.
static bool may_join(struct sample_run run) {
    return run.count < LONG_RUN && run.last_time && run.last_time != UINT64_MAX;
}

// Equal times would leave the order of a thread's samples to their places.
static bool continues_series(const struct interleaving *interleaving, size_t start,
                             struct sample_run run) {
    const struct chunk *chunk = interleaving->chunk;
    const struct found_run *last = vec_last(&interleaving->runs);
    return last->start + last->run.size == start && may_join(run) &&
           load_u64(chunk->bytes + start + chunk->layout.time) > last->run.last_time &&
           start + run.size - interleaving->runs.items[0].start <= LARGEST_SERIES;
}

void interleaving_add(struct interleaving *interleaving, size_t start, struct sample_run run) {
    if (interleaving->runs.count && !continues_series(interleaving, start, run))
        end_series(interleaving);
    vec_push(&interleaving->runs, (struct found_run){start, .run = run});
    interleaving->samples += run.count;
    if (!may_join(run))
        end_series(interleaving);
}

void interleaving_finish(struct interleaving *interleaving) {
    end_series(interleaving);
    vec_free(&interleaving->runs);
    vec_free(&interleaving->thread_of_run);
}

size_t interleaved_size(const struct header *header, const struct record *first,
                        const struct found_run *found, bool keeps_cpu_order) {
    const struct chunk *chunk = first->chunk;
    const struct found_run *end = found + found->interleaved;
    for (const struct found_run *each = found; each < end; each++)
        prefetch_bytes(chunk->bytes + each->start, chunk->layout.end + 1);
    size_t size = 0;
    for (const struct found_run *each = found; each < end; each++) {
        struct record record = decode_later(header, *first, each->start - found->start);
        if (!record_can_be_sorted(&record) || (keeps_cpu_order && record.event->cpu_wide) ||
            memcmp(&record.event->head_layout, &chunk->layout, sizeof chunk->layout) != 0)
            return 0;
        size = max_u64(size, each->start - found->start + each->run.size);
    }
    return size;
}
