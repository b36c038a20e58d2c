// perf's report table.
#pragma once

#include "analysis/row_metrics.h"
#include "view/report/graph.h"

struct column {
    enum column_kind {
        COLUMN_CHILDREN,
        COLUMN_CHILDREN_TIME,
        COLUMN_SELF,
        COLUMN_TIME,
        COLUMN_SAMPLES,
        COLUMN_PERIOD,
        COLUMN_SCALED,
        COLUMN_METRIC,
        COLUMN_KEY
    } kind;
    uint32_t index; // of a metric; or an enum sort_key, which the rows must have
};

typedef VEC(struct column) column_vec;

// All zeroes gives the plain table.
struct table_options {
    column_vec fields; // as -F gave them; if empty, the table chooses. Missing keys are added
    bool show_time, show_samples, show_period;
    const char *separator; // between cells, in place of padding
    double percent_limit;  // lighter rows are left out
    size_t most_rows;      // 0 for no limit
    bool colour;
    bool quiet; // rows only
    struct graph_options graph;
};

// The titles and the rows. `metrics` may be NULL.
void report_table_print(const struct rows *rows, const struct row_metrics *metrics,
                        const struct table_options *options, struct output *out);

// Whether --percent-limit lets the row stay.
bool row_is_heavy_enough(const struct rows *rows, const struct row *row, double percent_limit);
