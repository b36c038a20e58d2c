// The error of a difference between two means, from the spread between runs: Welch's t interval.
#pragma once

#include "base/memory.h"

// The runs of one side.
struct spread {
    size_t runs;
    double variance; // of one run, with the divisor runs - 1
};

// `squares` is the sum of the squares of the runs' values.
struct spread spread_of_sums(size_t runs, double mean, double squares);

// How large a difference between the means chance exceeds only with the probability `risk`. A side
// with one run is taken to spread like the other, which must have more.
double spread_error(struct spread old, struct spread new, double risk);

// The value that Student's t exceeds, in either direction, with the probability `risk`. The degrees
// of freedom are rounded down and limited to 100, which errs on the safe side.
double student_t_critical(double degrees_of_freedom, double risk);
