// How the events of recordings become the events of a profile.
//
// Usually each event stays one, and those of several recordings are matched by name. With `wall`
// the first event and the waits become a single one, and with `merge_cores` so do the copies of an
// event that a hybrid CPU has for each kind of core.
#pragma once

#include "stream/stream.h"
#include "stream/unsampled.h"

#define NO_EVENT UINT32_MAX

struct recording {
    const char *name;
    const char *host; // never NULL
    const struct header *header;
    struct tally tally;
    // On the recording's clock; a multiple of bucket_ns on the wall clock.
    uint64_t first_bucket_time;
    uint64_t chosen_ns; // of its span, in the windows of --time
    bool truncated;
};

// Its samples have callchains, copies of the stack, or the calls that the hardware remembered.
bool event_has_stacks(const struct event *event);

// What an event's periods are.
enum period_kind {
    PERIOD_COUNT,    // occurrences, such as cycles or page faults
    PERIOD_CPU_TIME, // nanoseconds from here on
    PERIOD_OFF_CPU_TIME,
    PERIOD_WALL_TIME // CPU time and off-CPU time together
};

struct profile_event {
    const char *name;
    const struct event *event; // from the first recording that has it
    struct weights total;      // of the samples in the chosen time and CPUs: shares are of this
    struct weights kept;       // of those that pass all filters: the entries add up to this
    uint32_t group_leader, group_size;
    enum period_kind period_kind;
    uint32_t kinds_of_core;     // that were merged into it; else 0
    struct unsampled unsampled; // of whole recordings, whatever the filters
    bool is_wait, multiplexed, time_estimated, time_capped, has_stacks;
    uint64_t enabled_ns, running_ns; // as in struct event_totals
    double sampling_ratio;           // in percent; negative if there is none
};

typedef VEC(struct profile_event) profile_event_vec;

// Set the first three members, and leave the rest zero.
struct event_matcher {
    profile_event_vec *events;
    bool wall, merge_cores;

    struct string_pool names; // of merged events
    size_t recordings;        // so far, with the one that is being read
    u32_vec event_of_index;   // for that recording's events: the profile's, or NO_EVENT
};

void event_matcher_deinit(struct event_matcher *matcher);
void event_matcher_begin_recording(struct event_matcher *matcher);
// Gives the recording's new events their places in the profile.
void event_matcher_match(struct event_matcher *matcher, struct stream *stream,
                         const struct header *header);
// Takes over what the stream has learnt of them. Live input may do so again and again.
void event_matcher_update(struct event_matcher *matcher, struct stream *stream,
                          struct recording *recording, bool again);
