// How far a profile's stacks and names can be trusted, and what would improve them.
#pragma once

#include "profile/profile.h"

struct completeness {
    uint64_t complete, judged; // samples; `judged` is 0 if the event has no stacks
    // Rounded down to a tenth, so that 100 means all. It is of the time where the event is off-CPU
    // or wall time, as one long wait outweighs many short ones.
    double percent;
    bool by_time;
    bool estimated;   // frame-pointer chains are judged by the name of their root
    const char *cure; // the one thing that would raise the share most, or NULL
};

// `copy` is the bytes that were copied of each stack.
struct completeness completeness_of_ends(const uint64_t stack_ends[STACK_END_COUNT], uint64_t copy);
// Of the samples that the filters keep.
struct completeness profile_completeness(const struct profile *profile, uint32_t event);
// By the same rule.
bool entry_stack_is_complete(const struct profile *profile, const struct entry *entry);

// For a profile with BY_PID: suggests record --args if only that would tell its processes apart.
void profile_note_namesakes(const struct profile *profile);

// Notes which modules lack symbols, how many samples that affects, and what to install or pass.
// Unless `verbose`, only those that affect 1% of the samples that the filters keep.
void profile_note_missing_names(const struct profile *profile, bool verbose);
// Notes how many samples a perf map may have named wrongly. Unless `verbose`, only from 0.1% on.
void profile_note_reused_code(const struct profile *profile, bool verbose);
