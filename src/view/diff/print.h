// A diff as text, as Markdown and as JSON.
#pragma once

#include "analysis/diff/diff.h"
#include "view/diff/grid.h"
#include "view/json.h"

struct diff_style {
    enum grid_layout layout;
    const char *separator; // for GRID_SEPARATED
    double percent_limit;  // rows with a smaller share on both sides are left out
    bool baseline_only;    // and those that the old side lacks
    size_t most_unchanged; // and those within their error after this many; 0 for no limit
    bool ratio;            // a change is shown as new / old
    bool values;           // the rows' old and new values get columns
    bool formula;          // and so does the sum that gives the change
    bool absolute;         // shares are of all samples, not of those that the filters keep
    bool colour;
};

void diff_print(const struct diff *diff, const struct diff_style *style, struct output *out);
// The table alone, with its legend.
void diff_print_rows(const struct diff *diff, const struct diff_style *style, struct output *out);
// Of a change in a terminal, for grid_add_row.
const char *diff_colour(const struct diff_style *style, enum diff_verdict verdict, double change);

// One element of an array.
void diff_json(const struct diff *diff, const struct diff_style *style, struct json *json);
// Only its members `total` and `rows`.
void diff_json_rows(const struct diff *diff, const struct diff_style *style, struct json *json);
