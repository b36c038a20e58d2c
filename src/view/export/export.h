// Writes a profile in the formats that other tools read.
#pragma once

#include "analysis/annotation/source_file.h"
#include "analysis/task_tree.h"
#include "analysis/waits/critical_path.h"
#include "base/output.h"

enum export_weight {
    WEIGHT_SAMPLES,
    WEIGHT_PERIOD,
    WEIGHT_SCALED,
    WEIGHT_TIME
};

static inline uint64_t weight_of(const struct weights *weights, enum export_weight weight) {
    return weight == WEIGHT_SAMPLES  ? weights->samples
           : weight == WEIGHT_PERIOD ? weights->period
           : weight == WEIGHT_SCALED ? weights->scaled
                                     : weights->time_ns;
}

#define EVERY_EVENT UINT32_MAX

// What a picture says of itself that only the command line's tables can tell.
struct caption {
    const char *filters; // as they were typed; empty if there are none
    // The index of the profiled command in a recording's command line; 0 if it names none.
    size_t (*command_start)(const struct header *header);
};

struct export_request {
    const struct profile *profile;
    uint32_t event; // an index in profile.events; EVERY_EVENT, if the format can hold several
    enum export_weight weight;
    struct caption caption;

    // For the page and the Chrome trace.
    const struct task_table *tasks;
    path_step_vec critical_path; // may be empty
    bool with_waits;             // the trace has them beside its event
    bool source;                 // the page holds the hot lines of source
    struct source_search source_search;
};

static inline bool export_includes(const struct export_request *request,
                                   const struct entry *entry) {
    return request->event == EVERY_EVENT || request->event == entry->key.event;
}

void export_folded(const struct export_request *request, struct output *out);
// The profile must be BY_PID and BY_TID, and have NAME_LINES.
void export_pprof(const struct export_request *request, struct output *out);
// The profile must be BY_PID and BY_TID, and have moments.
void export_firefox(const struct export_request *request, struct output *out);
// The same, and the request must have tasks.
void export_chrome(const struct export_request *request, struct output *out);
void export_svg(const struct export_request *request, struct output *out);
// For these two it must have a bucket_ns of whole seconds.
void export_csv(const struct export_request *request, struct output *out);
void export_jsonl(const struct export_request *request, struct output *out);
