// What a profile needs while it is being made. Private to profile.c, events.c and decay.c.
#pragma once

#include "base/containers/map.h"
#include "profile/entries.h"
#include "profile/paths.h"

#define NO_EVENT UINT32_MAX

struct stored_detail {
    struct entry_detail detail;
};

struct profile_builder {
    struct filter *filter;
    bool chooses_samples;   // else the filter need not be asked for each
    struct stream *stream;  // of the recording that is being read
    u32_vec event_of_index; // for that recording's events: the profile's, or NO_EVENT
    struct entry_table entries;
    size_t named_entries; // those before this have their paths
    struct path_table paths;
    struct map details; // an entry's `detail` is a position in it, plus 1
    bool bucket_origin_set;
    size_t size_when_compacted, modules_when_compacted; // see decay.c
};

// From profile.c: keeps the entries for which `keep` holds, in their order.
void profile_keep_entries(struct profile *profile,
                          bool (*keep)(const struct profile *profile, const struct entry *entry));
uint32_t profile_intern_detail(struct profile_builder *builder, const struct entry_detail *detail);

// From events.c: gives the new events of the current recording their places in the profile.
void profile_match_events(struct profile *profile);
// Takes over what the stream has learnt of them. Live input may do so again and again.
void profile_update_events(struct profile *profile, bool again);
