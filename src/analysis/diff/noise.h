// The sampling error of a difference. Samples are taken as a Poisson process.
#pragma once

#include "analysis/diff/diff.h"

// Of the sum of these samples, which weigh `value` together.
double noise_variance(const struct weights *weights, double value);

// Sets the row's percentages, changes and verdict from its amounts and those of the total.
void noise_judge(struct diff_row *row, const struct diff_row *total, enum diff_measure measure);
