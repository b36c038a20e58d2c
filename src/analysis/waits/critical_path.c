#include "analysis/waits/critical_path.h"

struct path_walk {
    const struct history *history;
    const struct history_thread *thread;
    uint64_t time; // all after it is accounted for
    path_step_vec steps;
};

const char *step_state_name(enum step_state state) {
    return state == STEP_RUNNING ? "running" : state == STEP_QUEUED ? "queued" : "waiting";
}

// Gives the time back to `start` to the thread at hand, in one step for each program that it ran.
static void step_back(struct path_walk *walk, uint64_t start, enum step_state state,
                      uint32_t stack) {
    start = max_u64(start, walk->history->start);
    while (walk->time > start) {
        const struct program *program = history_program(walk->thread, walk->time);
        uint64_t from = program->start < walk->time ? max_u64(start, program->start) : start;
        vec_push(&walk->steps,
                 (struct path_step){from, walk->time - from, walk->thread, program,
                                    history_arguments(walk->history, walk->thread, walk->time),
                                    state, stack});
        walk->time = from;
    }
}

static void cross_wait(struct path_walk *walk, const struct wait *wait) {
    const struct history *history = walk->history;
    if (wait_reason_of(history, wait) == REASON_CPU_QUEUE) {
        step_back(walk, wait->start, STEP_QUEUED, wait->stack);
        return;
    }
    const struct wakeup *wakeup = wait_wakeup(history, wait);
    // The time falls before each change of thread, so the walk cannot go round in a circle.
    bool woken = wakeup && wakeup->time < walk->time;
    if (woken)
        step_back(walk, max_u64(wakeup->time, wait->start),
                  wakeup->by_exit ? STEP_WAITING : STEP_QUEUED, wait->stack);
    if (woken && wakeup->thread != HISTORY_NONE && wakeup->time > wait->start)
        walk->thread = &history->threads.items[wakeup->thread];
    else
        step_back(walk, wait->start, STEP_WAITING, wait->stack);
}

static void advance(struct path_walk *walk) {
    const struct history_thread *thread = walk->thread;
    size_t earlier = COUNT_BEFORE(&thread->waits, walk->time);
    if (earlier) {
        const struct wait *wait = &thread->waits.items[earlier - 1];
        step_back(walk, wait->start + wait->length, STEP_RUNNING, HISTORY_NONE);
        cross_wait(walk, wait);
    } else {
        step_back(walk, thread->start, STEP_RUNNING, HISTORY_NONE);
        if (thread->parent != HISTORY_NONE)
            walk->thread = &walk->history->threads.items[thread->parent];
    }
}

path_step_vec critical_path_of(const struct history *history) {
    struct path_walk walk = {.history = history, .time = history->end};
    if (history->last_thread == HISTORY_NONE)
        return walk.steps;
    walk.thread = &history->threads.items[history->last_thread];
    while (walk.time > history->start)
        advance(&walk);
    for (size_t i = 0, j = walk.steps.count; i + 1 < j--; i++) {
        struct path_step swapped = walk.steps.items[i];
        walk.steps.items[i] = walk.steps.items[j];
        walk.steps.items[j] = swapped;
    }
    return walk.steps;
}

struct function_count {
    const struct function *function;
    size_t count, last_sample;
};

// Of the functions that most samples pass through, the innermost has the fewest.
const struct function *busiest_function(const struct history *history,
                                        const struct history_thread *thread, uint64_t start,
                                        uint64_t end) {
    CLEANUP(map_deinit) struct map counts = MAP_OF(struct function_count, function);
    size_t first = COUNT_BEFORE(&thread->samples, start),
           last = COUNT_BEFORE(&thread->samples, end);
    for (size_t i = first; i < last; i++) {
        uint32_t stack = thread->samples.items[i].stack;
        struct call_chain chain = history_chain(history, stack);
        for (uint32_t frame = history_stack(history, stack)->site.frame; frame < chain.depth;
             frame++) {
            const struct function *function = call_chain_at(chain, frame);
            struct function_count *seen = map_upsert(&counts, &function, NULL);
            seen->count += seen->last_sample != i + 1;
            seen->last_sample = i + 1;
        }
    }
    struct function_count best = {.count = SIZE_MAX};
    MAP_EACH (struct function_count, seen, &counts)
        if (seen->count > (last - first) / 2 && seen->count < best.count &&
            (seen->function->kind == FUNCTION_SYMBOL || seen->function->kind == FUNCTION_INLINED) &&
            !function_is_runtime(seen->function))
            best = *seen;
    return best.function;
}
