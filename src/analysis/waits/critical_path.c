#include "analysis/waits/critical_path.h"

#include "base/clock.h"

// Where a wait may have been for anything, an exit counts as its cause only this near its end.
#define LONGEST_REACTION_NS (50 * NS_PER_MS)

enum {
    MOST_EXITS_TRIED = 4096
};

struct thread_exit {
    uint64_t time;
    const struct history_thread *thread;
};

struct path_walk {
    const struct history *history;
    VEC(struct thread_exit) exits; // by time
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

static bool may_wait_for(const struct history *history, const struct history_thread *waiter,
                         const struct history_thread *other) {
    if (other->leader == waiter->leader)
        return other != waiter;
    const struct history_thread *process = &history->threads.items[other->leader];
    return process->parent != HISTORY_NONE &&
           history->threads.items[process->parent].leader == waiter->leader;
}

static const struct thread_exit *exit_that_ended(const struct path_walk *walk,
                                                 const struct wait *wait) {
    enum wait_reason reason = wait_reason_of(walk->history, wait);
    uint64_t end = wait->start + wait->length, earliest = wait->start;
    if (reason == REASON_SLEEP || reason == REASON_DISK || reason == REASON_PAGE_FAULT)
        return NULL;
    if (reason != REASON_CHILD)
        earliest = end - min_u64(wait->length, LONGEST_REACTION_NS);
    size_t count = COUNT_BEFORE(&walk->exits, walk->time);
    for (size_t i = count; i-- && count - i < MOST_EXITS_TRIED;) {
        const struct thread_exit *exit = &walk->exits.items[i];
        if (exit->time < earliest)
            break;
        if (may_wait_for(walk->history, walk->thread, exit->thread))
            return exit;
    }
    return NULL;
}

static void cross_wait(struct path_walk *walk, const struct wait *wait) {
    const struct history *history = walk->history;
    if (wait_reason_of(history, wait) == REASON_CPU_QUEUE) {
        step_back(walk, wait->start, STEP_QUEUED, wait->stack);
        return;
    }
    const struct wakeup *wakeup = wait_wakeup(history, wait);
    const struct thread_exit *exit = wakeup ? NULL : exit_that_ended(walk, wait);
    if (exit) {
        step_back(walk, exit->time, STEP_WAITING, wait->stack);
        walk->thread = exit->thread;
        return;
    }
    // The time falls before each change of thread, so the walk cannot go round in a circle.
    bool woken = wakeup && wakeup->time < walk->time;
    if (woken)
        step_back(walk, max_u64(wakeup->time, wait->start), STEP_QUEUED, wait->stack);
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

static int compare_exits(const void *left, const void *right) {
    const struct thread_exit *a = left, *b = right;
    int order = compare_u64(a->time, b->time);
    return order ? order : (a->thread > b->thread) - (a->thread < b->thread);
}

path_step_vec critical_path_of(const struct history *history) {
    struct path_walk walk = {.history = history, .time = history->end};
    if (history->last_thread == HISTORY_NONE)
        return walk.steps;
    walk.thread = &history->threads.items[history->last_thread];
    VEC_EACH (thread, &history->threads)
        if (thread->end)
            vec_push(&walk.exits, (struct thread_exit){thread->end, thread});
    vec_sort(&walk.exits, compare_exits);
    while (walk.time > history->start)
        advance(&walk);
    vec_free(&walk.exits);
    for (size_t i = 0, j = walk.steps.count; i + 1 < j--; i++) {
        struct path_step swapped = walk.steps.items[i];
        walk.steps.items[i] = walk.steps.items[j];
        walk.steps.items[j] = swapped;
    }
    return walk.steps;
}

struct function_count {
    const struct function *function;
    uint64_t count;
};

const struct function *busiest_function(const struct history *history,
                                        const struct history_thread *thread, uint64_t start,
                                        uint64_t end) {
    CLEANUP(map_deinit) struct map counts = MAP_OF(struct function_count, function);
    struct function_count busiest = {0};
    for (size_t i = COUNT_BEFORE(&thread->samples, start);
         i < thread->samples.count && thread->samples.items[i].time < end; i++) {
        const struct function *function = history_function(history, thread->samples.items[i].stack);
        struct function_count *seen = map_upsert(&counts, &function, NULL);
        if (++seen->count > busiest.count)
            busiest = *seen;
    }
    return busiest.function;
}
