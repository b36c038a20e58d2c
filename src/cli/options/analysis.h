// What the commands that read recordings share: their options, and the way from -i to a profile.
#pragma once

#include "analysis/observer.h"
#include "cli/console.h"
#include "cli/options/options.h"
#include "profile/profile.h"

struct analysis_options {
    string_vec inputs; // perf.data if empty
    bool force;
    uint64_t jobs;
    struct module_search search;
    bool no_inline;
    enum frame_view frames;
    uint64_t max_stack;
    struct filter_options filter;
    bool verbose; // also remark on what affects few samples
};

// Each sets members of a struct analysis_options.
extern const struct option_spec input_options[];  // -i -f --jobs
extern const struct option_spec naming_options[]; // --symfs, --no-inline, --max-stack and the like
extern const struct option_spec filter_options[]; // --comms, --time and the like

#define ANALYSIS_OPTION_GROUPS(type, member)                                                       \
    {"Input", input_options, offsetof(type, member)},                                              \
        {"Names", naming_options, offsetof(type, member)}, {                                       \
        "Filters", filter_options, offsetof(type, member)                                          \
    }

struct analysis {
    struct analysis_options options;
    struct notes *notes;
    struct workspace *workspace;
    VEC(struct input *) inputs;
    struct profile *profile;
    struct observer *observer; // or NULL; the profile is read through it
    // If set, called once the profile exists and before it reads, to add observers.
    void (*prepare)(struct profile *profile, void *context);
    void *prepare_context;
    bool shows_no_names; // the output has no function names, so missing ones need no remark
    struct progress_bar progress;
    pthread_mutex_t progress_lock;
};

#define AUTO_ANALYSIS CLEANUP(analysis_deinit)

// Start from all zeroes and parse the options into `options`. This makes the workspace and opens
// the inputs, whose headers can then be looked at.
MUST_USE struct error *analysis_open(struct analysis *analysis);
// Reads the inputs into a finished `profile`. The filters, the stack limit, inline frames and the
// progress bar are added to `wanted`.
MUST_USE struct error *analysis_read(struct analysis *analysis, struct profile_options wanted);
// The first step of analysis_read, for live input.
MUST_USE struct error *analysis_create_profile(struct analysis *analysis,
                                               struct profile_options wanted);
// Prints the notes that are left.
void analysis_deinit(struct analysis *analysis);
