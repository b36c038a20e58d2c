#include "profile/events.h"

#include "base/text.h"
#include "perfdata/hybrid.h"

bool event_has_stacks(const struct event *event) {
    return (event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) ||
           (event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
}

void event_matcher_deinit(struct event_matcher *matcher) {
    string_pool_deinit(&matcher->names);
    vec_free(&matcher->event_of_index);
}

void event_matcher_begin_recording(struct event_matcher *matcher) {
    matcher->recordings++;
    matcher->event_of_index.count = 0;
}

// Whether an earlier event of this recording keeps `event` out of the profile's event `index`.
// Only the other kinds of core do not.
static bool is_taken(const struct event_matcher *matcher, const struct header *header,
                     uint32_t index, const struct event *event, bool is_merged) {
    for (size_t i = 0; i < matcher->event_of_index.count; i++)
        if (matcher->event_of_index.items[i] == index &&
            (!is_merged || str_equal(header->events.items[i]->name, event->name)))
            return true;
    return false;
}

static uint32_t add_event(profile_event_vec *events, const char *name, const struct event *event,
                          enum period_kind period_kind) {
    uint32_t index = (uint32_t)events->count;
    vec_push(events, (struct profile_event){.name = name,
                                            .event = event,
                                            .period_kind = period_kind,
                                            .is_wait = period_kind == PERIOD_OFF_CPU_TIME,
                                            .group_leader = index,
                                            .group_size = 1,
                                            .sampling_ratio = -1});
    return index;
}

static void join_group(struct event_matcher *matcher, const struct event *event, uint32_t index) {
    const u32_vec *matched = &matcher->event_of_index;
    struct profile_event *events = matcher->events->items;
    uint32_t leader =
        event->group_leader < matched->count ? matched->items[event->group_leader] : NO_EVENT;
    if (leader != NO_EVENT && leader + events[leader].group_size == index) {
        events[index].group_leader = leader;
        events[leader].group_size++;
    }
}

static uint32_t match_by_name(struct event_matcher *matcher, const struct header *header,
                              const struct event_totals *totals) {
    const struct event *event = totals->event;
    profile_event_vec *events = matcher->events;
    AUTO_FREE char *merged = matcher->merge_cores ? event_name_across_cores(header, event) : NULL;
    const char *name = merged ? string_pool_intern(&matcher->names, merged) : totals->name;
    uint32_t index = merged || matcher->recordings > 1 ? 0 : (uint32_t)events->count;
    while (index < events->count && (!str_equal(events->items[index].name, name) ||
                                     is_taken(matcher, header, index, event, merged)))
        index++;
    if (index == events->count) {
        add_event(events, name, event,
                  totals->is_wait         ? PERIOD_OFF_CPU_TIME
                  : event_is_clock(event) ? PERIOD_CPU_TIME
                                          : PERIOD_COUNT);
        join_group(matcher, event, index);
    }
    events->items[index].kinds_of_core += merged && matcher->recordings == 1;
    return index;
}

static bool is_left_out(const struct event *event) {
    return event_marks_wakeups(event) || (event_is_dummy(event) && !event_marks_off_cpu(event));
}

// On a hybrid CPU, "the first event" is one of each PMU: the same but for the top of its config.
static bool measures_running(const struct header *header, const struct event *event) {
    VEC_EACH (each, &header->events) {
        const struct perf_event_attr *first = &(*each)->attr;
        if (is_left_out(*each) || event_marks_off_cpu(*each))
            continue;
        return *each == event ||
               (first->type == PERF_TYPE_HARDWARE && event->attr.type == first->type &&
                first->config != event->attr.config &&
                (uint32_t)first->config == (uint32_t)event->attr.config);
    }
    return false;
}

static uint32_t match_event(struct event_matcher *matcher, const struct header *header,
                            const struct event_totals *totals) {
    if (is_left_out(totals->event))
        return NO_EVENT;
    if (!matcher->wall)
        return match_by_name(matcher, header, totals);
    if (!totals->is_wait && !measures_running(header, totals->event))
        return NO_EVENT;
    return matcher->events->count
               ? 0
               : add_event(matcher->events, "wall-time", totals->event, PERIOD_WALL_TIME);
}

void event_matcher_match(struct event_matcher *matcher, struct stream *stream,
                         const struct header *header) {
    u32_vec *matched = &matcher->event_of_index;
    while (matched->count < header->events.count) {
        const struct event *event = header->events.items[matched->count];
        uint32_t index = match_event(matcher, header, stream_totals(stream, event));
        vec_push(matched, index);
    }
}

static void add_totals(struct profile_event *event, const struct event_totals *totals) {
    event->multiplexed |= totals->multiplexed;
    event->time_estimated |= totals->time_estimated;
    event->time_capped |= totals->time_capped;
    event->has_stacks |= event_has_stacks(totals->event);
    event->enabled_ns += totals->enabled_ns;
    event->running_ns += totals->running_ns;
}

void event_matcher_update(struct event_matcher *matcher, struct stream *stream,
                          struct recording *recording, bool again) {
    const struct header *header = recording->header;
    recording->tally = *stream_tally(stream);
    recording->tally.throttled = (struct map){0};
    recording->host = header->hostname ? header->hostname : recording->name;
    event_matcher_match(matcher, stream, header);
    for (size_t i = 0; again && i < matcher->events->count; i++) {
        struct profile_event *event = &matcher->events->items[i];
        event->enabled_ns = event->running_ns = 0;
        event->unsampled = (struct unsampled){0};
    }
    VEC_EACH (each, &header->events) {
        uint32_t index = matcher->event_of_index.items[(*each)->index];
        if (index == NO_EVENT)
            continue;
        struct profile_event *event = &matcher->events->items[index];
        const struct event_totals *totals = stream_totals(stream, *each);
        struct unsampled unsampled = unsampled_of(totals, &recording->tally, header);
        add_totals(event, totals);
        unsampled_add(&event->unsampled, &unsampled);
        bool stands_alone = !matcher->wall && !event->kinds_of_core;
        if (event->event == *each && stands_alone)
            event->name = totals->name;
        if (matcher->recordings > 1 || !stands_alone ||
            !tally_sampling_ratio(&recording->tally, header, *each, totals->weights.samples,
                                  &event->sampling_ratio))
            event->sampling_ratio = -1;
    }
}
