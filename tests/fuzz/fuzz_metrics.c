// The text before the first newline is a metric or a span of time; each further line, an event.
#include "analysis/metric.h"
#include "base/text.h"
#include "profile/time_filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *text = str_copy_n(size ? (const char *)data : "", size);
    AUTO_VEC string_vec lines = str_split(text, "\n");
    if (!lines.count)
        return 0;
    string_vec names = {lines.items + 1, lines.count - 1, 0};
    CLEANUP(metrics_deinit) metric_vec metrics = {0};
    error_discard(metrics_add(&metrics, lines.items[0], &names));
    metrics_add_usual(&metrics, &names);
    AUTO_FREE struct weights *weights = NEW_ARRAY(struct weights, names.count);
    VEC_EACH (metric, &metrics)
        metric_evaluate(metric, weights);

    CLEANUP(time_filter_deinit) struct time_filter time = {0};
    error_discard(time_filter_parse(&time, lines.items[0]));
    time_filter_clip(&time, &(struct time_range){1, UINT64_MAX});
    return 0;
}
