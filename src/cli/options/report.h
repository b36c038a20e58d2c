// What the options of `assay report` ask for.
#pragma once

#include "cli/options/analysis.h"
#include "view/report/report.h"

struct report_arguments {
    const char *sort, *fields, *call_graph, *separator, *percentage, *colour;
    string_vec metrics;
    double percent_limit;
    enum toggle children, group, branch_stack;
    bool inverted, memory, wall;
    bool show_samples, show_period, show_time, quiet;
    bool stdio, tui, json, header, header_only, stats, dump;
};

extern const struct option_spec report_shape_options[], report_output_options[];

// What must be known before the recordings are read: all but the metrics, which need their events.
MUST_USE struct error *report_arguments_apply(const struct report_arguments *arguments,
                                              const struct analysis *analysis,
                                              struct report_options *report,
                                              struct profile_options *profile);
