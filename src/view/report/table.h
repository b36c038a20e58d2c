// perf's report table.
#pragma once

#include "view/report/columns.h"

// The titles and the rows. `metrics` may be NULL.
void report_table_print(const struct rows *rows, const struct row_metrics *metrics,
                        const struct table_options *options, struct output *out);

// Whether --percent-limit lets the row stay.
bool row_is_heavy_enough(const struct rows *rows, const struct row *row, double percent_limit);
