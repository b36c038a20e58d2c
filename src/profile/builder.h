// What a profile needs while it is being made. Private to the files that implement profile.h.
#pragma once

#include "profile/entries.h"
#include "profile/paths.h"
#include "profile/profile.h"
#include "stream/preparation.h"

struct profile_builder {
    struct filter *filter;
    bool chooses_samples;  // else the filter need not be asked for each
    struct stream *stream; // of the recording that is being read
    struct preparation preparation;
    VEC(struct profile_observer) observers;
    struct event_matcher events;
    struct entry_table entries;
    size_t named_entries; // those before this have their paths
    struct path_table paths;
    bool bucket_origin_set;
    size_t size_when_compacted, modules_when_compacted; // see decay.c
};

static inline struct entry_key profile_key_of(const struct profile *profile,
                                              const struct stream_item *sample, uint32_t event) {
    unsigned dimensions = profile->options.dimensions;
    return (struct entry_key){
        .stack = sample->stack,
        .comm = sample->comm,
        .pid = dimensions & BY_PID ? sample->pid : -1,
        .tid = dimensions & BY_TID ? sample->tid : -1,
        .cpu = (int16_t)(dimensions & BY_CPU ? sample->cpu : -1),
        .stack_end = (uint16_t)(sample->end_known ? sample->stack_end : STACK_END_COUNT),
        .event = (uint16_t)event,
        .recording = (uint16_t)(profile->recordings.count - 1)};
}

// Keeps the entries for which `keep` holds, in their order.
void profile_keep_entries(struct profile *profile,
                          bool (*keep)(const struct profile *profile, const struct entry *entry));
