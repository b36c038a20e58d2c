// The work of `assay report`, which `assay mem report` shares.
#pragma once

#include "cli/options/annotate.h"
#include "cli/options/report.h"

struct report_job {
    struct analysis analysis;
    struct report_arguments arguments;
    struct code_options code;
    struct report_options report;
};

#define REPORT_OPTION_GROUPS(type, job)                                                            \
    {"Rows", report_row_options, offsetof(type, job.arguments)},                                   \
        {"Columns", report_column_options, offsetof(type, job.arguments)},                         \
        {"Call graphs", report_stack_options, offsetof(type, job.arguments)},                      \
        {"Output", report_output_options, offsetof(type, job.arguments)},                          \
        ANALYSIS_OPTION_GROUPS(type, job.analysis.options),                                        \
        {"Symbols", report_filter_options, offsetof(type, job.analysis.options)}, {                \
        "Annotation in the browser", code_option_specs, offsetof(type, job.code)                   \
    }

extern const struct perf_options report_accepted_options[], report_refused_options[];

// Start from all zeroes, and parse the options into it.
MUST_USE struct error *report_job_run(struct report_job *job);
void report_job_deinit(struct report_job *job);
