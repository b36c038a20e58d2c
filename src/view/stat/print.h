// stat's counts, in perf's three layouts.
#pragma once

#include "count/totals.h"

struct counts_style {
    const char *separator; // of -x, or NULL
    bool json;
    bool grouped_digits;
    bool spread;    // the counts are of repeated runs
    bool each_run;  // also list the time of each
    bool intervals; // lines begin with a time
};

static inline bool counts_style_is_table(const struct counts_style *style) {
    return !style->separator && !style->json;
}

// `subject` completes "Performance counter stats for".
void counts_print_total(struct output *out, const struct counts_style *style,
                        const struct counts *counts, const char *subject);
void counts_print_interval(struct output *out, const struct counts_style *style,
                           const struct counts *counts, uint64_t at_ns, bool with_heading);
