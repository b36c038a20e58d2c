// How far a profile's stacks and names can be trusted, and what would improve them.
#pragma once

#include "profile/profile.h"

struct completeness {
    uint64_t complete, judged; // samples; `judged` is 0 if the event has no stacks
    bool estimated;            // frame-pointer chains are judged by the name of their root
    const char *cure;          // the one thing that would raise the share most, or NULL
};

struct completeness completeness_of_ends(const uint64_t stack_ends[STACK_END_COUNT]);
struct completeness profile_completeness(const struct profile *profile, uint32_t event);

// Notes which modules lack symbols, how many samples that affects, and what to install or pass.
// Unless `verbose`, only those that affect 1% of the samples that the filters keep.
void profile_note_missing_names(const struct profile *profile, bool verbose);
