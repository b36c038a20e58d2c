// stat's counts, in perf's three layouts.
#pragma once

#include "count/totals.h"

struct stat_style {
    const char *separator; // of -x, or NULL
    bool json;
    bool grouped_digits;
    bool spread;       // the counts are of repeated runs
    bool each_run;     // also list the time of each
    bool intervals;    // lines begin with a time
    bool bare_summary; // with -x, the totals after the intervals do not begin with "summary"
    bool metrics_only;
    bool raw_counts; // before the table, each count with its times
};

static inline bool stat_style_is_table(const struct stat_style *style) {
    return !style->separator && !style->json;
}

// `subject` completes "Performance counter stats for".
void stat_print_totals(struct output *out, const struct stat_style *style,
                       const struct totals *totals, const char *subject);
void stat_print_interval(struct output *out, const struct stat_style *style,
                         const struct totals *totals, uint64_t at_ns, bool with_heading);
