// What a profile needs while it is being made. Private to profile.c and decay.c, which between them
// implement profile.h.
#pragma once

#include "profile/entries.h"
#include "profile/paths.h"
#include "profile/profile.h"

struct profile_builder {
    struct filter *filter;
    bool chooses_samples;  // else the filter need not be asked for each
    struct stream *stream; // of the recording that is being read
    VEC(struct profile_observer) observers;
    struct event_matcher events;
    struct entry_table entries;
    size_t named_entries; // those before this have their paths
    struct path_table paths;
    bool bucket_origin_set;
    size_t size_when_compacted, modules_when_compacted; // see decay.c
};

// Keeps the entries for which `keep` holds, in their order.
void profile_keep_entries(struct profile *profile,
                          bool (*keep)(const struct profile *profile, const struct entry *entry));
