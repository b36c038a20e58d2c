#include "perfdata/read/barriers.h"

void barriers_deinit(struct barriers *barriers) {
    vec_free(&barriers->of_all);
    for (size_t i = 0; i < BARRIER_CLASSES; i++)
        vec_free(&barriers->of_class[i]);
}

static bool is_before(struct place_in_time a, struct place_in_time b) {
    return a.time != b.time ? a.time < b.time : a.position < b.position;
}

static void push(barrier_heap *heap, struct place_in_time barrier) {
    size_t at = heap->count;
    vec_push(heap, barrier);
    for (; at && is_before(barrier, heap->items[(at - 1) / 2]); at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = barrier;
}

static void pop(barrier_heap *heap) {
    struct place_in_time *items = heap->items, last = items[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
        child += child + 1 < heap->count && is_before(items[child + 1], items[child]);
        if (!is_before(items[child], last))
            break;
        items[at] = items[child];
    }
    items[at] = last;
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

void barriers_add(struct barriers *barriers, const struct record *record, uint64_t position) {
    barrier_heap *heap = heap_for(barriers, record);
    if (!heap)
        return;
    while (heap->count && heap->items[0].time <= barriers->passed.time &&
           heap->items[0].position <= barriers->passed.position)
        pop(heap);
    push(heap, (struct place_in_time){record->time, position});
}

static uint64_t limit_by(barrier_heap *heap, struct place_in_time first) {
    while (heap->count && is_before(heap->items[0], first))
        pop(heap);
    return heap->count ? last_time_before(heap->items[0], first) : UINT64_MAX;
}

uint64_t barriers_limit(struct barriers *barriers, int32_t pid, struct place_in_time first) {
    return min_u64(limit_by(&barriers->of_all, first),
                   limit_by(heap_of_process(barriers, pid), first));
}
