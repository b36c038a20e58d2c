#include "profile/live.h"

#include <linux/perf_event.h>

#include "base/clock.h"

#define LONGEST_GATHER_NS (30 * NS_PER_MS)
#define FIRST_REFRESH_NS (500 * NS_PER_MS)

enum {
    FINENESS = 256 // scaled periods count in fractions, so that a period of 1 can fade too
};

// Adding to the profile would pull it from under the rows that are on show, so samples wait here.
struct pending {
    struct pending_key {
        const struct stack *stack;
        const struct event *event;
        const char *comm;
        int32_t pid, tid, cpu;
        uint32_t label;
        uint32_t stack_end, end_known;
    } key;
    struct weights weights;
};

static void begin_interval(struct live *live, uint64_t length) {
    live->refreshed_at = clock_ns(CLOCK_MONOTONIC);
    live->due = live->refreshed_at + length;
}

void live_start(struct live *live, struct input *input) {
    live->pending = MAP_OF(struct pending, key);
    live->stream = profile_begin_live(live->profile, input);
    profile_finish(live->profile);
    begin_interval(live, min_u64(live->interval_ns, FIRST_REFRESH_NS));
}

void live_deinit(struct live *live) {
    map_deinit(&live->pending);
}

static bool is_hidden(const struct live *live, const struct stream_item *sample) {
    const struct stacks *stacks = live->profile->workspace->stacks;
    uint32_t mode = stacks_location(stacks, sample->stack->locations[0])->cpumode;
    return (live->hide_kernel && mode == PERF_RECORD_MISC_KERNEL) ||
           (live->hide_user && mode == PERF_RECORD_MISC_USER);
}

bool live_gather(struct live *live) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC), until = now + LONGEST_GATHER_NS;
    for (live->idle = false; !live->ended && !live->idle && now < until;
         now = clock_ns(CLOCK_MONOTONIC)) {
        const struct stream_item *item = stream_next(live->stream);
        live->ended = !item;
        live->idle = item && item->kind == ITEM_IDLE;
        struct weights weights;
        uint32_t label;
        if (item && !live->idle && profile_label(live->profile, item, &weights, &label) &&
            !is_hidden(live, item)) {
            struct pending_key key = {item->stack, item->event,     item->comm,
                                      item->pid,   item->tid,       item->cpu,
                                      label,       item->stack_end, item->end_known};
            struct pending *pending = map_upsert(&live->pending, &key, NULL);
            weights_add(&pending->weights, &weights);
        }
    }
    // Freeing needs an idle stream, so wait for that; but not for good, if samples never let up.
    uint64_t due = live->due + (live->idle ? 0 : live->interval_ns);
    return !live->paused && (live->ended || now >= due);
}

void live_refresh(struct live *live) {
    // The last interval may be empty, and must not wipe out the picture.
    if (!live->ended || live->pending.count)
        profile_decay(live->profile, live->zero ? 0 : live->keep);
    uint64_t samples = 0;
    MAP_EACH (struct pending, pending, &live->pending) {
        const struct pending_key *key = &pending->key;
        pending->weights.scaled *= FINENESS;
        profile_add(live->profile,
                    &(struct stream_item){.kind = ITEM_SAMPLE,
                                          .comm = key->comm,
                                          .pid = key->pid,
                                          .tid = key->tid,
                                          .cpu = key->cpu,
                                          .event = key->event,
                                          .stack = key->stack,
                                          .stack_end = (enum stack_end)key->stack_end,
                                          .end_known = key->end_known},
                    &pending->weights, key->label);
        samples += pending->weights.samples;
    }
    map_deinit(&live->pending);
    if (live->idle)
        profile_compact(live->profile);
    profile_finish(live->profile);
    uint64_t elapsed = max_u64(clock_ns(CLOCK_MONOTONIC) - live->refreshed_at, 1);
    live->samples_per_second = (double)samples * NS_PER_SECOND / (double)elapsed;
    begin_interval(live, live->interval_ns);
}

void live_pause(struct live *live, bool paused) {
    live->paused = paused;
    live->pause(live->context, paused);
    begin_interval(live, live->interval_ns);
}

void live_describe(const struct live *live, struct output *out) {
    if (live->paused || live->ended) {
        output_str(out, live->paused ? "paused" : "ended");
    } else {
        output_grouped(out, (uint64_t)(live->samples_per_second + 0.5), 0);
        output_str(out, " samples/s");
    }
    if (live->zero || live->keep == 0)
        output_str(out, ", last interval only");
    else if (live->keep < 1)
        output_printf(out, ", fading %.3g%% each %.3g s", 100 * (1 - live->keep),
                      (double)live->interval_ns / NS_PER_SECOND);
    output_str(out, ", ");
    output_grouped(out, tally_lost_samples(stream_tally(live->stream)), 0);
    output_str(out, " lost");
}
