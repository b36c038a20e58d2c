// The metrics of one table's rows, which need the other events' counts for the same cells.
#pragma once

#include "analysis/metric.h"
#include "analysis/rows.h"

// All zeroes is no metrics.
struct row_metrics {
    VEC(const struct metric *) metrics; // those that use one of the table's events
    struct metric_value *totals;        // one for each metric
    struct metric_value *values;        // the same for each row in turn
};

// The names that a profile's metrics are parsed with. The caller frees the array.
string_vec profile_event_names(const struct profile *profile);

// They are of Children where the rows have them.
struct row_metrics row_metrics_of(const struct rows *rows, const metric_vec *metrics);
void row_metrics_deinit(struct row_metrics *row_metrics);

static inline const struct metric_value *row_metrics_at(const struct row_metrics *row_metrics,
                                                        size_t row) {
    return &row_metrics->values[row * row_metrics->metrics.count];
}
