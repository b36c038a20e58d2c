#include "analysis/waits/exits.h"

#include "base/clock.h"

// Where a wait may have been for anything, an exit counts as its cause only this near its end.
#define LONGEST_REACTION_NS (50 * NS_PER_MS)

enum {
    MOST_EXITS_TRIED = 256
};

struct thread_exit {
    uint64_t time;
    const struct history_thread *thread;
};

typedef VEC(struct thread_exit) exit_vec;

static bool may_wait_for(const struct history *history, const struct history_thread *waiter,
                         const struct history_thread *other) {
    if (other->leader == waiter->leader)
        return other != waiter;
    const struct history_thread *process = &history->threads.items[other->leader];
    return process->parent != HISTORY_NONE &&
           history->threads.items[process->parent].leader == waiter->leader;
}

static const struct thread_exit *last_exit_between(const struct history *history,
                                                   const exit_vec *exits,
                                                   const struct history_thread *waiter,
                                                   uint64_t earliest, uint64_t end) {
    size_t count = exits->items ? COUNT_BEFORE(exits, end) : 0;
    for (size_t i = count; i-- && count - i < MOST_EXITS_TRIED && exits->items[i].time >= earliest;)
        if (may_wait_for(history, waiter, exits->items[i].thread))
            return &exits->items[i];
    return NULL;
}

static uint64_t shortly_before_end(const struct wait *wait) {
    return wait->start + wait->length - min_u64(wait->length, LONGEST_REACTION_NS);
}

// A call joins threads if most of its waits end just after another thread of the process has.
static void find_joins(struct history *history, const exit_vec *exits, size_t first_thread) {
    AUTO_FREE int64_t *votes = NEW_ARRAY(int64_t, history->stacks.count);
    for (size_t i = first_thread; i < history->threads.count; i++) {
        const struct history_thread *waiter = &history->threads.items[i];
        VEC_EACH (wait, &waiter->waits) {
            if (!history_stack(history, wait->stack)->site.may_join)
                continue;
            const struct thread_exit *exit = last_exit_between(
                history, exits, waiter, shortly_before_end(wait), wait->start + wait->length);
            bool joined =
                wait->wakeup == HISTORY_NONE && exit && exit->thread->leader == waiter->leader;
            votes[wait->stack] += joined ? 1 : -1;
        }
    }
    for (uint32_t i = 0; i < history->stacks.count; i++)
        if (votes[i] > 0)
            ((struct history_stack *)map_at(&history->stacks, i))->site.reason = REASON_CHILD;
}

static const struct thread_exit *exit_that_ended(const struct history *history,
                                                 const exit_vec *exits,
                                                 const struct history_thread *waiter,
                                                 const struct wait *wait) {
    enum wait_reason reason = wait_reason_of(history, wait);
    uint64_t end = wait->start + wait->length, earliest = wait->start;
    if (reason == REASON_PIPE || reason == REASON_POLL || reason == REASON_SIGNAL ||
        reason == REASON_UNKNOWN)
        earliest = shortly_before_end(wait);
    else if (reason != REASON_CHILD)
        return NULL;
    // The last wait of a thread that lives on may just have been cut short by the recording's end.
    if (wait == vec_last(&waiter->waits) && reason != REASON_CHILD && !waiter->end)
        return NULL;
    return last_exit_between(history, exits, waiter, earliest, end);
}

static int compare_exits(const void *left, const void *right) {
    const struct thread_exit *a = left, *b = right;
    int order = compare_u64(a->time, b->time);
    return order ? order : (a->thread > b->thread) - (a->thread < b->thread);
}

void infer_wakeups_from_exits(struct history *history, size_t first_thread) {
    AUTO_VEC exit_vec exits = {0};
    struct history_thread *threads = history->threads.items;
    for (size_t i = first_thread; i < history->threads.count; i++)
        if (threads[i].end)
            vec_push(&exits, (struct thread_exit){threads[i].end, &threads[i]});
    vec_sort(&exits, compare_exits);
    find_joins(history, &exits, first_thread);
    for (size_t i = first_thread; i < history->threads.count; i++) {
        VEC_EACH (wait, &threads[i].waits) {
            const struct thread_exit *exit =
                wait->wakeup == HISTORY_NONE ? exit_that_ended(history, &exits, &threads[i], wait)
                                             : NULL;
            if (!exit)
                continue;
            wait->wakeup = (uint32_t)history->wakeups.count;
            vec_push(&history->wakeups,
                     (struct wakeup){.time = exit->time,
                                     .comm = vec_last(&exit->thread->programs)->comm,
                                     .pid = exit->thread->pid,
                                     .tid = exit->thread->tid,
                                     .stack = HISTORY_NONE,
                                     .thread = (uint32_t)(exit->thread - threads),
                                     .by_exit = true});
        }
    }
}
