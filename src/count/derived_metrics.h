// What follows from a count and those beside it: rates, instructions per cycle, miss ratios.
#pragma once

#include "count/totals.h"

struct derived_metric {
    const char *unit; // in perf's words; NULL where there is no derived metric
    double value;
    int decimals;
    bool percent;
};

struct derived_metric derived_metric_of(const struct totals *totals, const struct count *count);
// Instructions have a second one where stalls were counted.
struct derived_metric second_derived_metric_of(const struct totals *totals,
                                               const struct count *count);
// Turns K/sec, M/sec and G/sec into /sec.
struct derived_metric derived_metric_without_prefix(struct derived_metric metric);
