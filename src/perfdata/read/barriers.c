#include "perfdata/read/barriers.h"

#include "base/clock.h"

// The process's other threads have no runs for as long as a barrier lasts.
#define LONGEST_BARRIER_NS NS_PER_MS

void barriers_deinit(struct barriers *barriers) {
    vec_free(&barriers->of_all);
    vec_free(&barriers->of_any_thread);
    for (size_t i = 0; i < BARRIER_CLASSES; i++) {
        vec_free(&barriers->of_class[i]);
        vec_free(&barriers->of_thread_class[i]);
    }
}

static barrier_heap *heap_of_process(struct barriers *barriers, int32_t pid) {
    return &barriers->of_class[(uint32_t)pid % BARRIER_CLASSES];
}

// NULL if it changes nothing that a run depends on. These bodies all start with the pid.
static barrier_heap *heap_for(struct barriers *barriers, const struct record *record) {
    struct cursor body = record_body(record);
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return record_cpumode(record) == PERF_RECORD_MISC_KERNEL
                   ? &barriers->of_all
                   : heap_of_process(barriers, cursor_i32(&body));
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return heap_of_process(barriers, cursor_i32(&body));
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
    case PERF_RECORD_THROTTLE:
    case PERF_RECORD_UNTHROTTLE:
        return NULL;
    default:
        return &barriers->of_all;
    }
}

static void push(const struct barriers *barriers, barrier_heap *heap, struct barrier barrier) {
    while (heap->count && heap->items[0].last_time <= barriers->passed.time &&
           heap->items[0].first.position <= barriers->passed.position)
        barrier_heap_pop(heap);
    barrier_heap_push(heap, barrier);
}

void barriers_settle(struct barriers *barriers) {
    if (barriers->growing_for)
        push(barriers, TAKE(barriers->growing_for), barriers->growing);
}

void barriers_add(struct barriers *barriers, const struct record *record, uint64_t position) {
    barrier_heap *heap = heap_for(barriers, record);
    struct barrier *growing = &barriers->growing;
    if (heap != barriers->growing_for || position != barriers->growing_end ||
        record->time < growing->last_time ||
        record->time - growing->first.time > LONGEST_BARRIER_NS) {
        barriers_settle(barriers);
        barriers->growing_for = heap;
        growing->first = (struct place_in_time){record->time, position};
    }
    growing->last_time = record->time;
    barriers->growing_end = position + record->size;
}

// No sample lies among a barrier's records, so the position of its first stands for all.
static uint64_t limit_by(barrier_heap *heap, struct place_in_time first) {
    for (; heap->count; barrier_heap_pop(heap)) {
        struct barrier next = heap->items[0];
        if (!place_is_before(next.first, first))
            return last_time_before(next.first, first);
        if (!place_is_before((struct place_in_time){next.last_time, next.first.position}, first))
            return first.time;
    }
    return UINT64_MAX;
}

uint64_t barriers_limit(struct barriers *barriers, int32_t pid, struct place_in_time first) {
    return min_u64(limit_by(&barriers->of_all, first),
                   limit_by(heap_of_process(barriers, pid), first));
}

static barrier_heap *heap_of_thread(struct barriers *barriers, int64_t tid) {
    return tid == ANY_THREAD ? &barriers->of_any_thread
                             : &barriers->of_thread_class[(uint32_t)tid % BARRIER_CLASSES];
}

void barriers_add_for_thread(struct barriers *barriers, int64_t tid, struct place_in_time place) {
    push(barriers, heap_of_thread(barriers, tid), (struct barrier){place, place.time});
}

uint64_t barriers_limit_for_thread(struct barriers *barriers, int32_t tid,
                                   struct place_in_time first) {
    first.position++;
    return min_u64(limit_by(&barriers->of_any_thread, first),
                   limit_by(heap_of_thread(barriers, tid), first));
}
