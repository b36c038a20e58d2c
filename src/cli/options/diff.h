// What diff and compare share: how rows are matched and shown, and the reading of one side.
#pragma once

#include "cli/options/analysis.h"
#include "view/diff/print.h"

enum {
    STATUS_GREW = 2 // the exit status of --fail-above
};

struct diff_common_options {
    const char *sort, *html;
    double fail_above, percent_limit; // NaN if not given
    bool children, wall, json, markdown;
};

#define DIFF_COMMON_DEFAULTS                                                                       \
    { .fail_above = NAN, .percent_limit = NAN }

// Each sets members of a struct diff_common_options.
extern const struct option_spec diff_row_options[], diff_output_options[];

// Checks the options, and sets what follows from them.
MUST_USE struct error *diff_common_settle(const struct diff_common_options *common,
                                          struct diff_options *options, struct diff_style *style);
// Reads the inputs of `analysis` as the runs of one side. Its notes get that side's name, and go to
// `notes`.
MUST_USE struct error *diff_read_side(const struct diff_common_options *common, int side,
                                      struct analysis *analysis, struct notes *notes);
