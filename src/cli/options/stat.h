// The options of stat, stat record and stat report, and the events that follow from them.
#pragma once

#include "cli/options/capture.h"
#include "view/stat/print.h"

#define NO_LOG_FD UINT64_MAX

struct stat_options {
    struct event_list events;
    struct target_options target;
    const char *each_cgroup, *pmu;
    unsigned detail;
    uint64_t topdown_level;
    bool topdown, no_events, no_inherit, no_scale, all_user, all_kernel;

    bool per_aggregate[AGGREGATE_NODE + 1], no_merge, hybrid_merge;
    const char *per_cache;

    uint64_t repeat, interval_ms, interval_count, timeout_ms;
    int64_t delay_ms;
    const char *control, *before, *after;
    bool sync;

    struct stat_style style;
    enum toggle big_numbers;
    bool summary, append, quiet, clears_screen;
    const char *output;
    uint64_t log_fd;

    const char *input;     // of stat itself, for `data stat`
    const char *data_file; // of stat record and stat report
    bool force;
};

#define STAT_DEFAULTS                                                                              \
    { .repeat = 1, .log_fd = NO_LOG_FD, .data_file = "perf.data" }

extern const struct option_group stat_option_groups[], stat_record_option_groups[],
    stat_report_option_groups[];
extern const struct perf_options stat_accepted_options[], stat_refused_options[];

// Checks that the options fit together, and completes the style and the target's options.
MUST_USE struct error *stat_options_settle(struct stat_options *options, bool has_command);
// `target` is NULL for a recording.
MUST_USE struct error *stat_options_aggregation(const struct stat_options *options,
                                                const struct target *target,
                                                struct aggregation *aggregation);
// Completes the list of events, ready for counting.
MUST_USE struct error *stat_options_events(struct stat_options *options, struct target *target,
                                           const struct aggregation *aggregation);
