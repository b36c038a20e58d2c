// What follows from a count and those beside it: rates, instructions per cycle, miss ratios.
#pragma once

#include "count/totals.h"

struct figure {
    const char *unit; // in perf's words; NULL where there is no figure
    double value;
    int decimals;
    bool percent;
};

struct figure figure_of(const struct counts *counts, const struct count *count);
// Instructions have a second one where stalls were counted.
struct figure second_figure_of(const struct counts *counts, const struct count *count);
