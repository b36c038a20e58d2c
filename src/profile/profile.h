// Totals for each distinct sample, with names. All views read this.
//
// Count first, name last: samples are added up under keys of a few integers while they are read,
// and only the entries that result are given functions, inline frames and lines.
#pragma once

#include "files/input.h"
#include "profile/entry.h"
#include "profile/events.h"
#include "profile/filter.h"
#include "profile/timeline.h"

// What tells entries apart, besides event, recording, comm and stack. The rest is left at -1 or 0.
enum profile_dimension {
    BY_PID = 1 << 0,
    BY_TID = 1 << 1,
    BY_CPU = 1 << 2,
    BY_BRANCH = 1 << 3, // an entry for each branch of a sample, whose stack is the branch's source
    BY_BRANCH_FLAGS = 1 << 4
};

struct profile_options {
    unsigned dimensions; // a set of enum profile_dimension
    unsigned detail;     // a set of enum name_detail
    enum stream_stacks stacks;
    uint32_t most_frames;
    uint64_t bucket_ns;          // if not 0, entries also differ by time, in steps of this size
    bool bucket_on_sample_clock; // buckets start at multiples on it, not on the wall clock
    bool merge_cores;            // one event for all kinds of core of a hybrid CPU
    bool without_time; // time_ns will not be looked at, so only clocks and waits need have it
    // The addresses in the entries' stacks will not be looked at. Unless lines are wanted,
    // profile_finish then frees the workspace's stacks, so it can be called only once.
    bool functions_only;
    bool timeline; // keep the entries' weights over time, in bounded memory
    bool moments;  // keep the time of every sample
    bool wall;     // one event, "wall-time": the first event's CPU time and the waits, in ns
    struct filter_options filter;
    // Called now and then with the share of the input that was read, if that is known.
    void (*progress)(void *context, double share);
    void *progress_context;
};

struct profile {
    struct workspace *workspace;
    struct profile_options options;
    struct names *names;
    VEC(struct recording) recordings;
    profile_event_vec events; // in the file's order, without dummy events
    entry_vec entries;        // in the order of their first samples
    path_vec paths;
    moment_vec moments;        // by time within each recording
    struct timeline *timeline; // NULL unless asked for
    // Samples at addresses that a perf map gives several names. Filters by function still count
    // them. A live profile leaves it 0, as nothing shows it.
    uint64_t in_reused_code;
    struct profile_builder *builder;
};

MUST_USE struct error *profile_create(struct workspace *workspace,
                                      const struct profile_options *options,
                                      struct profile **profile);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile);

// Sees every item in order, other records too, before the filters. For a sample it
// may change the weights, set a label that tells entries apart, or drop it by returning false.
struct profile_observer {
    bool (*observe)(void *context, struct stream *stream, const struct stream_item *item,
                    struct weights *weights, uint32_t *label);
    void *context;
};

// Before the first profile_read. Observers are called in the order in which they were added.
void profile_observe(struct profile *profile, struct profile_observer observer);

// Adds a whole recording. The input must outlive the profile.
MUST_USE struct error *profile_read(struct profile *profile, struct input *input);
// Names the entries and applies the filters that need names. Views need this to have been called.
void profile_finish(struct profile *profile);

// For live input: begin once, then add samples, finish, show and decay as often as wanted.
struct stream *profile_begin_live(struct profile *profile, struct input *input);
// Shows any item to the observers. True for a sample that is to be added, with these two.
bool profile_label(struct profile *profile, const struct stream_item *item, struct weights *weights,
                   uint32_t *label);
void profile_add(struct profile *profile, const struct stream_item *sample,
                 const struct weights *weights, uint32_t label);
// Multiplies all weights by `keep`, and drops the entries that fade to nothing. Rows and trees from
// before become invalid.
void profile_decay(struct profile *profile, double keep);
// Now and then frees the stacks, names and modules that no entry uses. Call it right after
// ITEM_IDLE, with every sample added. Paths and functions from before become invalid.
void profile_compact(struct profile *profile);

// Whether --dsos and --symbols let it pass.
bool profile_keeps_function(const struct profile *profile, const struct function *function);
const struct entry_detail *profile_detail(const struct profile *profile, const struct entry *entry);

static inline const struct function *profile_function(const struct profile *profile, uint32_t id) {
    return names_function(profile->names, id);
}

// The same in a loop over all ids. Workers made the functions, so each would miss the cache.
static inline const struct function *profile_function_in_turn(const struct profile *profile,
                                                              uint32_t id) {
    const uint32_t ahead = 16;
    if (id + ahead < names_function_count(profile->names))
        prefetch_bytes(profile_function(profile, id + ahead), sizeof(struct function) + 1);
    return profile_function(profile, id);
}

// The samples that all recordings lost.
static inline uint64_t profile_lost(const struct profile *profile) {
    uint64_t lost = 0;
    VEC_EACH (recording, &profile->recordings)
        lost += tally_lost_samples(&recording->tally);
    return lost;
}

// The mappings, names, forks and exits that they lost, for want of which names may be wrong.
static inline uint64_t profile_lost_side_band(const struct profile *profile) {
    uint64_t lost = 0;
    VEC_EACH (recording, &profile->recordings)
        lost += tally_lost_side_band(&recording->tally);
    return lost;
}

// The symbol that an entry's samples count for.
static inline const struct function *entry_symbol(const struct profile *profile,
                                                  const struct entry *entry) {
    return profile_function(profile, entry->path->functions[entry->path->self]);
}
