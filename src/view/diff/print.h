// A diff as text and as JSON.
#pragma once

#include "analysis/diff/diff.h"
#include "view/json.h"

struct diff_style {
    double percent_limit; // rows with a smaller share on both sides are left out
    bool baseline_only;   // and those that the old side lacks
    bool colour;
};

void diff_print(const struct diff *diff, const struct diff_style *style, struct output *out);
// One element of an array.
void diff_json(const struct diff *diff, const struct diff_style *style, struct json *json);
