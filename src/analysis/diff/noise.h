// The error of a row's change, by one of two methods.
//
// With one run on each side, samples are taken as a Poisson process, and the error is three
// standard errors. It says nothing of how runs differ.
//
// With more, it is Welch's interval for the runs' values. The risk of calling any unchanged row
// changed is FALSE_ALARM_RISK, which is divided (Bonferroni) among the looks at the data and then
// among the rows: half equally, and half by their size, since large rows matter most.
#pragma once

#include "analysis/diff/diff.h"

#define FALSE_ALARM_RISK 0.01

// Some samples, or waits, of one run.
struct run_part {
    uint32_t run;
    struct weights weights;
    double value;
    bool timed; // waits are not sampled: each one is timed
};

// Parts must come in the order of their runs.
void noise_add(struct diff_amount *amount, const double_vec *run_totals,
               const struct run_part *part);
// Sets the percentages, changes and verdict of a row, or of the diff's total.
void noise_judge(const struct diff *diff, struct diff_row *row);
