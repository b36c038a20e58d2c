#include "analysis/parallelism.h"

struct thread_state {
    int32_t tid;
    bool running;
};

struct parallelism parallelism_empty(void) {
    return (struct parallelism){.threads = MAP_OF(struct thread_state, tid)};
}

void parallelism_deinit(struct parallelism *parallelism) {
    map_deinit(&parallelism->threads);
    parallelism->running = 0;
}

static void set_running(struct parallelism *parallelism, int32_t tid, bool running) {
    if (tid <= 0) // the idle task, or one that has exited
        return;
    struct thread_state *thread = map_upsert(&parallelism->threads, &tid, NULL);
    parallelism->running += (uint32_t)(running - thread->running);
    thread->running = running;
}

uint32_t parallelism_apply(struct parallelism *parallelism, const struct stream_item *item) {
    const struct record *record = &item->record;
    struct switch_record change;
    struct task_record task;
    if (item->kind == ITEM_SAMPLE) {
        // A deferred callchain can delay a sample past its thread's switch-out.
        if (!map_find(&parallelism->threads, &item->tid))
            set_running(parallelism, item->tid, true);
    } else if (record_is_switch(record)) {
        if (record_switch(record, &change))
            set_running(parallelism, item->tid, !change.out);
    } else if (record->type == PERF_RECORD_EXIT && record_task(record, &task)) {
        set_running(parallelism, task.tid, false);
    }
    return parallelism->running;
}
