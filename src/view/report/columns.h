// The columns of a report's table: which there are, how wide, and what each says of a row.
#pragma once

#include "analysis/observer.h"
#include "analysis/row_metrics.h"
#include "view/report/graph.h"

struct column {
    enum column_kind {
        COLUMN_CHILDREN,
        COLUMN_SELF,
        COLUMN_CPU_CHILDREN, // by period, beside the two above when those are of latency
        COLUMN_CPU_SELF,
        COLUMN_KERNEL,
        COLUMN_USER,
        COLUMN_CHILDREN_TIME,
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

enum {
    MOST_FIXED_WIDTHS = 32
};

// All zeroes gives the plain table.
struct table_options {
    column_vec fields; // as -F gave them; if empty, the table chooses. Missing keys are added
    enum weighting weighting;
    bool show_time, show_samples, show_period, show_modes, show_addresses;
    bool skip_empty; // leave out the events of a group that have no samples
    bool hierarchy;
    uint16_t widths[MOST_FIXED_WIDTHS]; // by column; 0 to fit its cells
    const char *separator;              // between cells, in place of padding
    double percent_limit;               // lighter rows are left out
    size_t most_rows;                   // 0 for no limit
    bool colour;
    bool quiet; // rows only
    struct graph_options graph;
};

typedef VEC(const struct row *) row_list;

struct columns {
    const struct rows *rows;
    const struct row_metrics *metrics; // may be NULL
    const struct table_options *options;
    u32_vec events; // a column of numbers has a part for each
    VEC(struct placed_column) placed;
    const char *last_title; // if set, replaces the last column's
};

// The keys before `first_key` get no column. The widths fit the rows that are `shown`.
struct columns columns_choose(const struct rows *rows, const struct row_metrics *metrics,
                              const struct table_options *options, size_t first_key,
                              const row_list *shown);
void columns_deinit(struct columns *columns);

void columns_print_titles(const struct columns *columns, struct output *out);
// Any thread may print to an output of its own. `scratch` saves allocations between calls.
void columns_print_row(const struct columns *columns, const struct row *row, struct output *scratch,
                       struct output *out);

// The function whose name stands in that key's cell, or NULL.
const struct function *row_function_in(const struct row *row, enum sort_key key);
