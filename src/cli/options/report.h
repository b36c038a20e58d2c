// What the options of `assay report` ask for. `top` and `mem report` fill in the same struct.
#pragma once

#include "cli/options/analysis.h"
#include "view/report/report.h"

struct report_arguments {
    const char *sort, *fields, *events, *parent, *time_quantum;
    const char *call_graph, *configured_call_graph;
    const char *separator, *percentage, *colour, *widths, *pretty;
    string_vec metrics;
    double percent_limit;
    uint64_t group_sort_index;
    enum toggle children, group, branch_stack;
    struct observer_options observer;
    bool inverted, memory, wall, latency, hierarchy, exclude_other, split_cores;
    bool show_samples, show_period, show_time, show_modes, skip_empty, quiet;
    bool full_source_paths, nanoseconds, raw_trace;
    bool stdio, tui, json, header, header_only, show_info, stats, dump, unsorted, tasks, mmaps;
};

extern const struct option_spec report_row_options[], report_column_options[],
    report_stack_options[], report_output_options[];
// Each sets members of a struct analysis_options.
extern const struct option_spec report_filter_options[];

// What must be known before the recordings are read: all but the metrics and -e, which need their
// events. It may give the analysis an observer and more filters.
MUST_USE struct error *report_arguments_apply(const struct report_arguments *arguments,
                                              struct analysis *analysis,
                                              struct report_options *report,
                                              struct profile_options *profile);
