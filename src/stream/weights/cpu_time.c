#include "stream/weights/cpu_time.h"

#include "base/clock.h"

// With a fixed period, nothing says what is usual until a few gaps were seen.
#define LONGEST_FIRST_GAP (10 * NS_PER_MS)

struct last_sample {
    struct last_sample_key {
        uint32_t event;
        int32_t cpu;
    } key;
    uint64_t time; // 0 before the first
    uint64_t ran;
};

void gaps_init(struct gaps *gaps) {
    *gaps = (struct gaps){.by_cpu = MAP_OF(struct last_sample, key)};
}

void gaps_deinit(struct gaps *gaps) {
    vec_free(&gaps->usual);
    map_deinit(&gaps->by_cpu);
}

void thread_gaps_deinit(struct thread_gaps *thread) {
    vec_free(&thread->events);
}

static uint64_t ran_until(const struct thread_gaps *thread, uint64_t time) {
    bool running = thread->running_since && time > thread->running_since;
    return thread->ran + (running ? time - thread->running_since : 0);
}

void gaps_switch(struct thread_gaps *thread, uint64_t time, bool out) {
    // Two switches onto a CPU in a row mean that a record was lost, and when it left is unknown.
    if (out)
        thread->ran = ran_until(thread, time);
    thread->running_since = out ? 0 : time;
    thread->switched = true;
}

static uint64_t *usual_gap(struct gaps *gaps, const struct event *event) {
    if (event->index >= gaps->usual.count)
        vec_resize(&gaps->usual, event->index + 1);
    uint64_t *usual = &gaps->usual.items[event->index];
    if (!*usual && event->attr.freq && event->attr.sample_freq)
        *usual = NS_PER_SECOND / event->attr.sample_freq;
    return usual;
}

uint64_t gaps_cap(struct gaps *gaps, const struct event *event, uint64_t gap) {
    uint64_t *usual = usual_gap(gaps, event);
    if (!*usual)
        *usual = min_u64(gap, LONGEST_FIRST_GAP);
    uint64_t charged = gap_without_sleep(gap, *usual);
    if (!event->attr.freq) {
        // Small steps toward each gap find the median, which sleeps hardly move.
        uint64_t step = *usual / 8 + 1;
        *usual = gap > *usual ? min_u64(gap, *usual + step)
                              : max_u64(gap, *usual - min_u64(step, *usual));
    }
    return charged;
}

static struct last_sample *last_of_thread(struct thread_gaps *thread, uint32_t event) {
    VEC_EACH (last, &thread->events)
        if (last->key.event == event)
            return last;
    vec_push(&thread->events, (struct last_sample){.key.event = event});
    return vec_last(&thread->events);
}

// The one that gaps are counted from.
static struct last_sample *last_of_counter(struct gaps *gaps, struct last_sample *of_thread,
                                           const struct event *event, int32_t cpu) {
    return event->cpu_wide && cpu >= 0
               ? map_upsert(&gaps->by_cpu, &(struct last_sample_key){event->index, cpu}, NULL)
               : of_thread;
}

uint64_t gaps_next(struct gaps *gaps, struct thread_gaps *thread, const struct event *event,
                   uint64_t time, int32_t cpu, bool *capped) {
    struct last_sample *own = last_of_thread(thread, event->index);
    struct last_sample *last = last_of_counter(gaps, own, event, cpu);
    if (!thread->running_since)
        thread->running_since = time;
    uint64_t before = last->time, ran_before = own->ran;
    last->time = time;
    own->ran = ran_until(thread, time);
    if (thread->switched)
        return own->ran - min_u64(ran_before, own->ran);
    *capped = true;
    if (!before || !time)
        return *usual_gap(gaps, event);
    return gaps_cap(gaps, event, time > before ? time - before : 0);
}

bool gaps_are_independent(const struct event *event) {
    return event->attr.freq && event->attr.sample_freq && event->attr.sample_freq <= NS_PER_SECOND;
}

struct run_gaps gaps_skip_run(struct gaps *gaps, struct thread_gaps *thread,
                              const struct event *event, int32_t cpu, uint64_t last_time) {
    struct last_sample *own = last_of_thread(thread, event->index);
    struct last_sample *last = last_of_counter(gaps, own, event, cpu);
    struct run_gaps run = thread->switched
                              ? (struct run_gaps){max_u64(last->time, thread->running_since), 0}
                              : (struct run_gaps){last->time, *usual_gap(gaps, event)};
    last->time = last_time;
    own->ran = ran_until(thread, last_time);
    return run;
}
