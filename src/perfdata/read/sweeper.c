#include "perfdata/read/sweeper.h"

enum {
    MOST_UNSWEPT = 2 // beyond one for each worker
};

static void run_sweeper(void *context, size_t worker) {
    (void)worker;
    struct sweeper *sweeper = context;
    VEC_EACH (chunk, &sweeper->unmapping)
        chunk_free(*chunk);
    VEC_EACH (chunk, &sweeper->evicting)
        chunk_evict(*chunk);
}

static void take_over(struct sweeper *sweeper) {
    VEC_EACH (chunk, &sweeper->evicting)
        chunk_release(*chunk);
    vec_free(&sweeper->evicting);
    vec_free(&sweeper->unmapping);
    sweeper->evicting = sweeper->idle;
    sweeper->unmapping = sweeper->spent;
    sweeper->idle = sweeper->spent = (chunk_vec){0};
}

void sweeper_sweep(struct sweeper *sweeper, struct chunk *idle) {
    struct workers *workers = sweeper->workers;
    if (idle) {
        chunk_retain(idle);
        vec_push(&sweeper->idle, idle);
    }
    // On a busy machine the task may get no CPU, and the pages would pile up meanwhile.
    if (workers &&
        sweeper->spent.count + sweeper->idle.count > workers_count(workers) + MOST_UNSWEPT)
        workers_wait(workers, &sweeper->task);
    if (workers && !workers_is_done(workers, &sweeper->task))
        return;
    take_over(sweeper);
    if (!workers)
        run_sweeper(sweeper, 0);
    else if (sweeper->unmapping.count || sweeper->evicting.count)
        workers_start(workers, &sweeper->task);
}

static void evict_spent(void *context, size_t index, size_t worker) {
    (void)worker;
    const struct sweeper *sweeper = context;
    chunk_evict(sweeper->spent.items[index]);
}

void sweeper_use_workers(struct sweeper *sweeper, struct workers *workers) {
    if (sweeper->workers) { // several threads can give pages back at once, but not unmap them
        workers_for(sweeper->workers, sweeper->spent.count, evict_spent, sweeper);
        workers_wait(TAKE(sweeper->workers), &sweeper->task);
    }
    do
        sweeper_sweep(sweeper, NULL);
    while (sweeper->unmapping.count || sweeper->evicting.count);
    sweeper->workers = workers;
    sweeper->task = (struct task){run_sweeper, sweeper, .length = TASK_BRIEF, .jumps_queue = true,
                                  .state = TASK_DONE};
}
