#include "stream/weights/counter_deltas.h"

#define BOTH_TIMES ((uint64_t)(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING))

enum {
    UNSEEN_CPUS = 2,  // on which a task may have run without giving a sample yet
    LEAST_SHARE = 50, // a task is multiplexed once it has missed one part in this many
};

// One descriptor, or one thread's inherited copy of it.
struct counter {
    struct counter_key {
        uint64_t id;
        uint32_t event, index; // the sampling event, and the value's place in its group
        int64_t cpu;           // tells descriptors apart where the samples have no id
    } key;
    uint64_t value, enabled, running;
    uint64_t last_running; // in its latest interval
    int32_t tid;           // of its latest sample
    bool used, follows_cpu;
};

// A task's event is one counter on each CPU. All of them are enabled whenever the task runs, but
// only one can be running, so the time missed is enabled, taken once, less the sum of running.
struct task_event {
    uint32_t event;
    uint64_t enabled;
    int64_t missed; // and not yet given to a sample
    uint64_t tails; // the sum of last_running: at most about this much has run unseen on other CPUs
    uint64_t exits;
    bool multiplexed;
};

void counter_deltas_init(struct counter_deltas *counters) {
    *counters = (struct counter_deltas){.shared = MAP_OF(struct counter, key)};
}

void counter_deltas_deinit(struct counter_deltas *counters) {
    map_deinit(&counters->shared);
}

void thread_counters_deinit(struct thread_counters *thread) {
    vec_free(&thread->events);
    vec_free(&thread->inherited);
}

static struct counter *counter_of(struct counter_deltas *counters,
                                  const struct sampled_counters *reading, uint64_t index) {
    const struct event *event = reading->record->event;
    const struct sample *sample = reading->sample;
    struct counter_key key = {.id = sample_read_value(&sample->read, index).id};
    if (!key.id)
        key = (struct counter_key){sample->head.id, event->index, (uint32_t)index,
                                   sample->head.id ? -1 : sample->head.cpu};
    if (!event->attr.inherit || event->cpu_wide)
        return map_upsert(&counters->shared, &key, NULL);
    VEC_EACH (counter, &reading->thread->inherited)
        if (memcmp(&counter->key, &key, sizeof key) == 0)
            return counter;
    vec_push(&reading->thread->inherited, (struct counter){.key = key});
    return vec_last(&reading->thread->inherited);
}

// A reading below the last is of a new counter, as when a tid was reused.
static uint64_t advance(uint64_t *last, uint64_t now) {
    uint64_t growth = now >= *last ? now - *last : now;
    *last = now;
    return growth;
}

uint64_t counter_deltas_advance(struct counter_deltas *counters,
                                const struct sampled_counters *reading, uint64_t index) {
    return advance(&counter_of(counters, reading, index)->value,
                   sample_read_value(&reading->sample->read, index).value);
}

static struct task_event *task_event_of(struct thread_counters *thread, uint32_t event) {
    VEC_EACH (each, &thread->events)
        if (each->event == event)
            return each;
    vec_push(&thread->events, (struct task_event){.event = event});
    return vec_last(&thread->events);
}

// Outside a group, the kernel adds the times of a child that exits to those of the first task.
static bool times_are_mixed(const struct counter_deltas *counters,
                            const struct sampled_counters *reading, struct task_event *task) {
    const struct perf_event_attr *attr = &reading->record->event->attr;
    bool someone_exited = task->exits != counters->exits;
    task->exits = counters->exits;
    return someone_exited && reading->thread_was_first && attr->inherit &&
           !(attr->read_format & PERF_FORMAT_GROUP);
}

static int64_t bounded(uint64_t ns) {
    return (int64_t)min_u64(ns, INT64_MAX / 8);
}

static struct interval task_interval(struct counter_deltas *counters,
                                     const struct sampled_counters *reading,
                                     struct counter *counter, uint64_t running) {
    struct task_event *task = task_event_of(reading->thread, reading->record->event->index);
    uint64_t now = reading->sample->read.enabled;
    uint64_t enabled = now > task->enabled ? now - task->enabled : 0;
    task->enabled = max_u64(task->enabled, now);
    if (times_are_mixed(counters, reading, task))
        return (struct interval){0};

    // What the sample's own counter ran cannot have been unseen, unless it is a child's time.
    uint64_t unseen = task->tails - counter->last_running + UNSEEN_CPUS * running;
    task->tails += running - counter->last_running;
    counter->last_running = running;
    task->missed += bounded(enabled) - bounded(running);
    if (task->missed < -bounded(task->tails))
        task->missed = -bounded(task->tails);
    if (task->missed > bounded(unseen) + bounded(now / LEAST_SHARE))
        task->multiplexed = true;

    struct interval interval = {.running = running, .enabled = running};
    if (task->multiplexed && task->missed > 0 && running) {
        interval.enabled += (uint64_t)task->missed;
        task->missed = 0;
    }
    task->missed = task->missed > 0 ? bounded((uint64_t)task->missed) : task->missed;
    return interval;
}

// The kernel has room for any number of these, unless they share a group with hardware events.
static bool is_never_multiplexed(const struct event *event) {
    uint32_t type = event->attr.type;
    return (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT) && event->group_size == 1 &&
           event->group_leader == event->index;
}

struct interval counter_deltas_interval(struct counter_deltas *counters,
                                        const struct sampled_counters *reading) {
    const struct sample *sample = reading->sample;
    const struct event *event = reading->record->event;
    if ((sample->read.format & BOTH_TIMES) != BOTH_TIMES || !sample->read.count)
        return (struct interval){0};
    struct counter *counter = counter_of(counters, reading, 0);
    uint64_t running = advance(&counter->running, sample->read.running);
    uint64_t enabled = advance(&counter->enabled, sample->read.enabled);
    // Without ID_INDEX, only a second thread shows that a counter belongs to a CPU.
    counter->follows_cpu |= event->cpu_wide || (counter->used && counter->tid != sample->head.tid);
    counter->used = true;
    counter->tid = sample->head.tid;

    struct interval interval = counter->follows_cpu
                                   ? (struct interval){running, max_u64(enabled, running), true}
                                   : task_interval(counters, reading, counter, running);
    if (is_never_multiplexed(event))
        interval.enabled = interval.running;
    return interval;
}
