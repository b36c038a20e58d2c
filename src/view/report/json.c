#include "view/json.h"
#include "analysis/quality.h"
#include "base/text.h"
#include "base/threads/parallel_print.h"
#include "view/report/report.h"

enum {
    ROWS_PER_SLICE = 256
};

// One event's part of the report.
struct event_writer {
    struct json *json;
    const struct profile_event *event;
    enum weighting weighting;
};

// Under --latency the member holds the latency, so the estimate is made from the whole event.
static uint64_t scaled_of(const struct event_writer *writer, const struct weights *weights) {
    const struct profile_event *event = writer->event;
    if (writer->weighting != WEIGH_BY_LATENCY)
        return weights->scaled;
    return event->multiplexed && event->running_ns
               ? (uint64_t)((__uint128_t)weights->period * event->enabled_ns / event->running_ns)
               : weights->period;
}

static void write_weights(const struct event_writer *writer, const struct weights *weights) {
    json_u64(writer->json, "samples", weights->samples);
    json_u64(writer->json, "period", weights->period);
    json_u64(writer->json, "scaled", scaled_of(writer, weights));
    json_u64(writer->json, "time_ns", weights->time_ns);
    if (writer->weighting == WEIGH_BY_LATENCY)
        json_u64(writer->json, "latency_ns", weights_latency_ns(weights));
}

static void write_children(const struct event_writer *writer, const struct weights *children) {
    json_u64(writer->json, "children", children->period);
    json_u64(writer->json, "children_samples", children->samples);
    json_u64(writer->json, "children_scaled", scaled_of(writer, children));
    json_u64(writer->json, "children_time_ns", children->time_ns);
    if (writer->weighting == WEIGH_BY_LATENCY)
        json_u64(writer->json, "children_latency_ns", weights_latency_ns(children));
}

static void write_key(struct json *json, const struct rows *rows, const struct row *row,
                      size_t index) {
    enum sort_key key = rows->options.keys.keys[index];
    const struct entry_key *entry = &row->entry->key;
    const struct function *function = row_function_in(row, key);
    const char *name = sort_keys_name(&rows->options.keys, key), *cell = row->cells[index];
    if (key == SORT_PID || key == SORT_TID || key == SORT_CPU)
        json_i64(json, name,
                 key == SORT_PID   ? entry->pid
                 : key == SORT_TID ? entry->tid
                                   : entry->cpu);
    else if (key == SORT_SOCKET)
        json_i64(json, name, strtoll(cell, NULL, 10));
    else if (sort_key_is_number(key))
        json_u64(json, name, strtoull(cell, NULL, 10));
    else
        json_string(json, name, function ? function->name : cell);
    if (key == SORT_SYMBOL && function && !str_equal(function->name, cell))
        json_string(json, "label", cell);
}

static void write_metrics(struct json *json, const struct row_metrics *metrics,
                          const struct metric_value *values) {
    json_object(json, "metrics");
    for (size_t i = 0; i < metrics->metrics.count; i++) {
        json_object(json, metrics->metrics.items[i]->name);
        json_double(json, "value", values[i].value, 6);
        json_bool(json, "few_samples", values[i].few_samples);
        json_end_object(json);
    }
    json_end_object(json);
}

struct row_list {
    struct event_writer writer;
    const struct rows *rows;
    struct rows *with_children; // NULL if `rows` has them
    const struct row_metrics *metrics;
    VEC(const struct row *) shown;
};

static void write_row(const struct row_list *list, const struct event_writer *writer,
                      const struct row *row) {
    struct json *json = writer->json;
    const struct rows *rows = list->rows;
    json_object(json, NULL);
    for (size_t i = 0; i < rows->options.keys.count; i++)
        write_key(json, rows, row, i);
    write_weights(writer, row->self);
    write_children(writer,
                   (list->with_children ? rows_find(list->with_children, row) : row)->children);
    if (row->in_kernel)
        json_u64(json, "kernel_period", row->in_kernel->period);
    if (row->only_inlined)
        json_bool(json, "inlined", true);
    if (list->metrics->metrics.count)
        write_metrics(json, list->metrics,
                      row_metrics_at(list->metrics, (size_t)(row - rows->rows.items)));
    json_end_object(json);
}

static void write_slice(void *context, size_t index, struct output *text) {
    const struct row_list *list = context;
    struct json json = {text, .after_value = index > 0};
    struct event_writer writer = list->writer;
    writer.json = &json;
    for (size_t i = index * ROWS_PER_SLICE;
         i < min_u64((index + 1) * ROWS_PER_SLICE, list->shown.count); i++)
        write_row(list, &writer, list->shown.items[i]);
}

static void write_rows(const struct event_writer *writer, const struct rows *rows,
                       const struct row_metrics *metrics, double percent_limit) {
    // Without children, the rows are those of the table, but still tell their children.
    AUTO(rows) *with_children = NULL;
    if (!rows->options.children && rows->profile->events.items[rows->options.event].has_stacks) {
        struct rows_options options = rows->options;
        options.children = true;
        with_children = rows_create(rows->profile, &options);
        rows_prepare_finding(with_children);
    }
    struct row_list list = {*writer, rows, with_children, .metrics = metrics};
    VEC_EACH (row, &rows->rows)
        if (row_is_heavy_enough(rows, row, percent_limit))
            vec_push(&list.shown, row);
    json_array(writer->json, "rows");
    parallel_print(rows->profile->workspace->workers,
                   (list.shown.count + ROWS_PER_SLICE - 1) / ROWS_PER_SLICE, write_slice, &list,
                   writer->json->out);
    json_end_array(writer->json);
    vec_free(&list.shown);
}

static void write_completeness(struct json *json, const struct profile *profile, uint32_t event) {
    struct completeness stacks = profile_completeness(profile, event);
    if (!stacks.judged)
        return;
    json_object(json, "stacks");
    json_u64(json, "samples", stacks.judged);
    json_u64(json, "complete", stacks.complete);
    json_double(json, "percent", stacks.percent, 1);
    json_bool(json, "estimated", stacks.estimated);
    json_string(json, "cure", stacks.cure);
    json_end_object(json);
}

static void write_unsampled(struct json *json, const struct unsampled *unsampled) {
    if (!unsampled->missing)
        return;
    json_object(json, "unsampled");
    json_u64(json, "counted", unsampled->counted);
    json_u64(json, "missing", unsampled->missing);
    json_u64(json, "short_tasks", unsampled->short_tasks);
    json_u64(json, "kernel", unsampled->kernel);
    json_u64(json, "throttled", unsampled->throttled);
    json_u64(json, "lost", unsampled->lost);
    json_u64(json, "unexplained", unsampled->unexplained);
    json_end_object(json);
}

static void write_event(struct json *json, const struct profile *profile,
                        const struct report_options *options, uint32_t index) {
    const struct profile_event *event = &profile->events.items[index];
    struct rows_options wanted = report_rows_options(profile, options, index);
    wanted.event_count = 1;
    AUTO(rows) *rows = rows_create(profile, &wanted);
    CLEANUP(row_metrics_deinit)
    struct row_metrics metrics = row_metrics_of(rows, &options->metrics);
    struct event_writer writer = {json, event, options->table.weighting};

    json_object(json, NULL);
    json_string(json, "name", event->name);
    write_weights(&writer, &event->kept);
    json_bool(json, "time_estimated", event->time_estimated);
    json_bool(json, "multiplexed", event->multiplexed);
    json_double(json, "counted_percent",
                100.0 * (double)event->running_ns / (double)event->enabled_ns, 4);
    json_object(json, "unfiltered");
    write_weights(&writer, &event->total);
    json_end_object(json);
    write_unsampled(json, &event->unsampled);
    write_completeness(json, profile, index);
    if (metrics.metrics.count)
        write_metrics(json, &metrics, metrics.totals);
    write_rows(&writer, rows, &metrics, options->table.percent_limit);
    json_end_object(json);
}

void report_print_json(const struct profile *profile, const struct report_options *options,
                       struct output *out) {
    uint64_t duration = 0;
    bool truncated = false;
    VEC_EACH (recording, &profile->recordings) {
        duration += recording->tally.last_time - recording->tally.first_time;
        truncated |= recording->truncated;
    }
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_u64(&json, "duration_ns", duration);
    json_u64(&json, "lost", profile_lost(profile));
    json_u64(&json, "lost_side_band", profile_lost_side_band(profile));
    json_bool(&json, "truncated", truncated);
    json_array(&json, "events");
    for (uint32_t event = 0; event < profile->events.count; event++)
        if (report_shows_event(profile, options, event))
            write_event(&json, profile, options, event);
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
