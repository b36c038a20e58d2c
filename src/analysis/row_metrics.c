#include "analysis/row_metrics.h"

string_vec profile_event_names(const struct profile *profile) {
    string_vec names = {0};
    VEC_EACH (event, &profile->events)
        vec_push(&names, event->name);
    return names;
}

static bool concerns(const struct metric *metric, const struct rows_options *options) {
    for (uint32_t i = 0; i < options->event_count; i++)
        if (metric_uses(metric, options->event + i))
            return true;
    return false;
}

static void evaluate_all(const struct row_metrics *result, const struct weights *weights,
                         struct metric_value *values) {
    for (size_t i = 0; i < result->metrics.count; i++)
        values[i] = metric_evaluate(result->metrics.items[i], weights);
}

struct row_metrics row_metrics_of(const struct rows *rows, const metric_vec *metrics) {
    struct row_metrics result = {0};
    VEC_EACH (metric, metrics)
        if (concerns(metric, &rows->options))
            vec_push(&result.metrics, metric);
    size_t count = result.metrics.count;
    if (!count)
        return result;

    struct rows_options options = rows->options;
    options.event = 0;
    options.event_count = (uint32_t)rows->profile->events.count;
    AUTO(rows) *all_events = rows_create(rows->profile, &options);
    result.totals = NEW_ARRAY(struct metric_value, count);
    result.values = NEW_ARRAY(struct metric_value, rows->rows.count * count);
    evaluate_all(&result, all_events->total, result.totals);
    for (size_t i = 0; i < rows->rows.count; i++)
        evaluate_all(&result, rows_find(all_events, &rows->rows.items[i])->children,
                     &result.values[i * count]);
    return result;
}

void row_metrics_deinit(struct row_metrics *row_metrics) {
    vec_free(&row_metrics->metrics);
    free(row_metrics->totals);
    free(row_metrics->values);
}
