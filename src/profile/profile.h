// Totals for each distinct sample, with names. All views read this.
#pragma once

#include "files/input.h"
#include "profile/filter.h"

// What tells entries apart, besides event, recording, comm and stack. The rest is left at -1 or 0.
enum profile_dimension {
    BY_PID = 1 << 0,
    BY_TID = 1 << 1,
    BY_CPU = 1 << 2,
    BY_BRANCH = 1 << 3, // an entry for each branch of a sample, whose stack is the branch's source
    BY_MEMORY = 1 << 4
};

struct profile_options {
    unsigned dimensions; // a set of enum profile_dimension
    unsigned detail;     // a set of enum name_detail
    enum stream_stacks stacks;
    uint32_t most_frames;
    uint64_t bucket_ns;  // if not 0, entries also differ by time, in steps of this size
    bool functions_only; // the addresses in the entries' stacks will not be looked at
    bool moments;        // keep the time of every sample
    bool wall;           // one event, "wall-time": the first event's CPU time and the waits, in ns
    struct filter_options filter;
    // Called now and then with the share of the input that was read, if that is known.
    void (*progress)(void *context, double share);
    void *progress_context;
};

// A stack by name: function ids, innermost first, inline frames included.
struct path {
    uint32_t id; // its index in profile.paths; the same in every run
    uint32_t depth;
    uint32_t self; // the index of the enclosing symbol of the sampled address
    uint32_t functions[];
};

struct entry_detail {
    uint32_t branch_target; // a location
    uint32_t mispredicted;  // 'Y', 'N', or 0 if unknown
    uint64_t data_address, data_source, weight;
};

struct entry {
    struct entry_key {
        const struct stack *stack;
        const char *comm;
        int32_t pid, tid, cpu;
        uint16_t event, recording; // indexes in the profile
        uint32_t detail;           // see profile_detail
        uint32_t bucket;           // counted from the recording's first_bucket_time
    } key;
    struct weights weights;
    const struct path *path;
};

// One sample in time.
struct moment {
    uint64_t time;
    uint64_t period, time_ns;
    uint32_t entry;
};

struct recording {
    const char *name;
    const char *host; // never NULL
    const struct header *header;
    struct tally tally;
    // On the recording's clock; a multiple of bucket_ns on the wall clock.
    uint64_t first_bucket_time;
    bool truncated;
};

// Its samples have callchains, copies of the stack, or the calls that the hardware remembered.
bool event_has_stacks(const struct event *event);

// Events of several recordings are one if their names are equal.
struct profile_event {
    const char *name;
    const struct event *event; // from the first recording that has it
    struct weights total;      // of the samples in the chosen time and CPUs: shares are of this
    struct weights kept;       // of those that pass all filters: the entries add up to this
    uint32_t group_leader, group_size;
    bool is_wait, multiplexed, time_estimated, time_capped, has_stacks;
    uint64_t enabled_ns, running_ns;      // as in struct event_totals
    double sampling_ratio;                // in percent; negative if there is none
    uint64_t stack_ends[STACK_END_COUNT]; // samples by how their stack ends, where that is known
};

struct profile {
    struct workspace *workspace;
    struct profile_options options;
    struct names *names;
    VEC(struct recording) recordings;
    VEC(struct profile_event) events; // in the file's order, without dummy events
    VEC(struct entry) entries;        // in the order of their first samples
    VEC(const struct path *) paths;
    VEC(struct moment) moments; // by time within each recording
    struct profile_builder *builder;
};

MUST_USE struct error *profile_create(struct workspace *workspace,
                                      const struct profile_options *options,
                                      struct profile **profile);
void profile_destroy(struct profile *profile);
DEFINE_AUTO(profile);

// Adds a whole recording. The input must outlive the profile.
MUST_USE struct error *profile_read(struct profile *profile, struct input *input);
// Names the entries and applies the filters that need names. Views need this to have been called.
void profile_finish(struct profile *profile);

// For live input: begin once, then add samples, finish, show and decay as often as wanted.
struct stream *profile_begin_live(struct profile *profile, struct input *input);
void profile_add(struct profile *profile, const struct stream_item *sample);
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

// What all recordings lost.
static inline uint64_t profile_lost(const struct profile *profile) {
    uint64_t lost = 0;
    VEC_EACH (recording, &profile->recordings)
        lost += tally_lost(&recording->tally);
    return lost;
}

// The symbol that an entry's samples count for.
static inline const struct function *entry_symbol(const struct profile *profile,
                                                  const struct entry *entry) {
    return profile_function(profile, entry->path->functions[entry->path->self]);
}
