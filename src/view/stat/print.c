#include "view/stat/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "count/derived_metrics.h"
#include "view/json.h"
#include "view/stat/fields.h"

#define WHOLE_RUN UINT64_MAX

enum {
    TIME_WIDTH = 16,
    VALUE_WIDTH = 18,
    LEAST_NAME_WIDTH = 32,
    METRIC_WIDTH = 35
};

// How each kind of aggregate is shown.
static const struct {
    const char *key;
    int width;
} aggregate_columns[] = {
    [AGGREGATE_ALL] = {"", 0},           [AGGREGATE_CPU] = {"cpu", -11},
    [AGGREGATE_THREAD] = {"thread", 24}, [AGGREGATE_CORE] = {"core", -16},
    [AGGREGATE_DIE] = {"die", -12},      [AGGREGATE_SOCKET] = {"socket", -7},
    [AGGREGATE_NODE] = {"node", -7},     [AGGREGATE_CLUSTER] = {"cluster", -18},
    [AGGREGATE_CACHE] = {"cache", -21}};

struct printer {
    struct output *out;
    const struct stat_style *style;
    const struct totals *totals;
    uint64_t at_ns;
    bool with_heading;
    int unit_width, name_width, cgroup_width;
};

// What the three layouts say about one count.
struct line {
    const struct count *count;
    const char *aggregate, *unit, *name;
    const char *absence; // why there is no value, or NULL
    double value, spread_percent, counted_percent;
    int decimals;
    uint64_t running_ns;
    struct derived_metric metric;
};

typedef VEC(struct line) line_vec;

static double spread_percent(const struct average *average) {
    return average->mean > 0 ? 100 * average_error(average) / average->mean : 0;
}

// "cpu_atom/cycles/u" becomes "cycles:u" where it stands for more than that PMU.
static const char *name_of(const struct count *count, struct string_pool *texts) {
    const char *name = count->spec->event.name, *first = strchr(name, '/'),
               *last = strrchr(name, '/');
    if (!count->merged || first == last)
        return name;
    AUTO_FREE char *plain =
        str_format("%.*s%s%s", (int)(last - first - 1), first + 1, last[1] ? ":" : "", last + 1);
    return string_pool_intern(texts, plain);
}

static struct line line_of(const struct totals *totals, const struct count *count,
                           struct string_pool *texts) {
    static const char *const absences[] = {[COUNT_NOT_COUNTED] = "<not counted>",
                                           [COUNT_NOT_SUPPORTED] = "<not supported>",
                                           [COUNT_COUNTED] = NULL};
    const struct event_spec *spec = count->spec;
    double share = count_share(count);
    return (struct line){.count = count,
                         .aggregate =
                             totals->aggregation->names.strings.items[count->key.aggregate],
                         .unit = spec->unit ? spec->unit : "",
                         .name = name_of(count, texts),
                         .absence = absences[count->state],
                         .value = count->value.mean * spec->scale,
                         .spread_percent = spread_percent(&count->value),
                         // An estimate never reads as 100.00%.
                         .counted_percent = share < 1 ? fmin(100 * share, 99.99) : 100,
                         .decimals = spec->scale == floor(spec->scale) ? 0 : 2,
                         .running_ns = count->running_ns / totals->elapsed.count,
                         .metric = derived_metric_of(totals, count)};
}

static void print_time(struct output *out, uint64_t ns) {
    output_printf(out, "%6" PRIu64 ".%09" PRIu64, ns / NS_PER_SECOND, ns % NS_PER_SECOND);
}

static void print_table_value(const struct printer *printer, const struct line *line) {
    if (line->absence) {
        output_printf(printer->out, "%*s", VALUE_WIDTH, line->absence);
        return;
    }
    AUTO_FREE char *plain = str_format("%.*f", line->decimals, line->value);
    AUTO_OUTPUT struct output text = {0};
    size_t digits = printer->style->grouped_digits ? strcspn(plain, ".") : 0;
    for (size_t i = 0; plain[i]; i++) {
        if (i && i < digits && (digits - i) % 3 == 0)
            output_char(&text, ',');
        output_char(&text, plain[i]);
    }
    output_printf(printer->out, "%*s", VALUE_WIDTH, output_string(&text));
}

static void print_table_metric(struct output *out, struct derived_metric metric) {
    if (!metric.unit)
        return;
    if (metric.percent)
        output_printf(out, " # %7.*f%% %s", metric.decimals, metric.value, metric.unit);
    else
        output_printf(out, " # %*.*f%s %s", 5 + metric.decimals, metric.decimals, metric.value,
                      metric.decimals < 3 ? " " : "", metric.unit);
}

static void print_table_line(const struct printer *printer, const struct line *line) {
    enum aggregation_mode mode = printer->totals->aggregation->mode;
    AUTO_OUTPUT struct output text = {0};
    struct printer into_text = *printer;
    into_text.out = &text;
    if (printer->at_ns != WHOLE_RUN) {
        print_time(&text, printer->at_ns);
        output_char(&text, ' ');
    }
    output_text_padded(&text, line->aggregate, aggregate_columns[mode].width);
    if (aggregation_groups_cpus(mode))
        output_printf(&text, "%4u ", line->count->counters);
    print_table_value(&into_text, line);
    output_char(&text, ' ');
    output_text_padded(&text, line->unit, -printer->unit_width - 1);
    output_text_padded(&text, line->name, -printer->name_width);
    if (printer->cgroup_width) {
        output_char(&text, ' ');
        output_text_padded(&text, line->count->cgroup ? line->count->cgroup : "",
                           -printer->cgroup_width);
    }
    size_t indent = text_width(output_string(&text)), metric_end = text.size + METRIC_WIDTH;
    print_table_metric(&text, line->metric);
    output_repeat(&text, ' ', metric_end - min_u64(text.size, metric_end));
    if (printer->style->spread && !line->absence && line->value > 0)
        output_printf(&text, "  ( +-%6.2f%% )", line->spread_percent);
    if (line->counted_percent < 100)
        output_printf(&text, "  (%.2f%%)", line->counted_percent);
    while (text.data[text.size - 1] == ' ')
        text.size--;
    output_printf(printer->out, "%s\n", output_string(&text));

    struct derived_metric second = second_derived_metric_of(printer->totals, line->count);
    if (second.unit) {
        output_repeat(printer->out, ' ', indent);
        print_table_metric(printer->out, second);
        output_char(printer->out, '\n');
    }
}

static void print_field(const struct printer *printer, const char *text) {
    field_print_name(printer->out, text, printer->style->separator);
    output_str(printer->out, printer->style->separator);
}

static void print_separated_line(const struct printer *printer, const struct line *line) {
    struct output *out = printer->out;
    const char *separator = printer->style->separator;
    enum aggregation_mode mode = printer->totals->aggregation->mode;
    if (printer->style->intervals &&
        !(printer->style->bare_summary && printer->at_ns == WHOLE_RUN)) {
        if (printer->at_ns == WHOLE_RUN)
            output_printf(out, "%*s", TIME_WIDTH, "summary");
        else
            print_time(out, printer->at_ns);
        output_str(out, separator);
    }
    if (mode != AGGREGATE_ALL)
        print_field(printer, line->aggregate);
    if (aggregation_groups_cpus(mode))
        output_printf(out, "%u%s", line->count->counters, separator);
    if (line->absence)
        output_printf(out, "%s%s", line->absence, separator);
    else
        output_printf(out, "%.*f%s", line->decimals, line->value, separator);
    print_field(printer, line->unit);
    print_field(printer, line->name);
    if (printer->cgroup_width)
        print_field(printer, line->count->cgroup ? line->count->cgroup : "");
    if (printer->style->spread)
        output_printf(out, "%.2f%%%s", line->spread_percent, separator);
    output_printf(out, "%" PRIu64 "%s%.2f%s", line->running_ns, separator, line->counted_percent,
                  separator);
    if (line->metric.unit)
        output_printf(out, "%.*f", line->metric.decimals, line->metric.value);
    output_printf(out, "%s%s\n", separator, line->metric.unit ? line->metric.unit : "");
}

static void print_json_line(const struct printer *printer, const struct line *line) {
    struct json json = {.out = printer->out};
    enum aggregation_mode mode = printer->totals->aggregation->mode;
    json_object(&json, NULL);
    if (printer->at_ns != WHOLE_RUN)
        json_double(&json, "interval", (double)printer->at_ns / NS_PER_SECOND, 9);
    if (mode != AGGREGATE_ALL)
        json_string(&json, aggregate_columns[mode].key,
                    line->aggregate + (mode == AGGREGATE_CPU ? strspn(line->aggregate, "CPU") : 0));
    if (aggregation_groups_cpus(mode))
        json_u64(&json, "aggregate-number", line->count->counters);
    AUTO_FREE char *value = str_format("%f", line->decimals ? line->value : round(line->value));
    json_string(&json, "counter-value", line->absence ? line->absence : value);
    json_string(&json, "unit", line->unit);
    json_string(&json, "event", line->name);
    if (line->count->cgroup)
        json_string(&json, "cgroup", line->count->cgroup);
    if (printer->style->spread)
        json_double(&json, "variance", line->spread_percent, 2);
    json_u64(&json, "event-runtime", line->running_ns);
    json_double(&json, "pcnt-running", line->counted_percent, 2);
    if (line->metric.unit) {
        json_double(&json, "metric-value", line->metric.value, 6);
        json_string(&json, "metric-unit", line->metric.unit);
    }
    json_end_object(&json);
    json_finish(&json);
}

// One cell of a row of metrics, or with `title` of the heading above it.
static void print_metric_cell(const struct printer *printer, const char *title, const char *text,
                              bool is_heading) {
    enum {
        LEAST_WIDTH = 16
    };
    if (printer->style->separator)
        print_field(printer, is_heading ? title : text);
    else
        output_text_padded(printer->out, is_heading ? title : text,
                           2 + (int)max_u64(text_width(title), LEAST_WIDTH));
}

// The metrics of one aggregate, side by side.
static void print_metric_row(const struct printer *printer, const struct line *first,
                             const struct line *end, bool is_heading) {
    enum aggregation_mode mode = printer->totals->aggregation->mode;
    struct json json = {.out = printer->out};
    bool as_json = printer->style->json;
    if (as_json)
        json_object(&json, NULL);
    if (printer->at_ns != WHOLE_RUN) {
        double at = (double)printer->at_ns / NS_PER_SECOND;
        AUTO_FREE char *text = str_format("%.9f", at);
        as_json ? json_double(&json, "interval", at, 9)
                : print_metric_cell(printer, "time", text, is_heading);
    }
    if (mode != AGGREGATE_ALL)
        as_json
            ? json_string(&json, aggregate_columns[mode].key, first->aggregate)
            : print_metric_cell(printer, aggregate_columns[mode].key, first->aggregate, is_heading);
    for (const struct line *line = first; line < end; line++) {
        if (line->count->state == COUNT_NOT_SUPPORTED)
            continue;
        // A title must not change from row to row, so a rate has no prefix here.
        struct derived_metric metric = derived_metric_without_prefix(line->metric);
        AUTO_FREE char *title = str_format("%s %s%s", line->name, metric.percent ? "% " : "",
                                           metric.unit ? metric.unit : "");
        AUTO_FREE char *text =
            metric.unit ? str_format("%.*f", metric.decimals, metric.value) : str_copy("");
        as_json ? json_string(&json, title, text)
                : print_metric_cell(printer, title, text, is_heading);
    }
    if (as_json)
        json_end_object(&json);
    output_char(printer->out, '\n');
}

static void print_metrics_only(const struct printer *printer, const line_vec *lines) {
    const struct line *first = lines->items;
    VEC_EACH (line, lines) {
        if (line != vec_last(lines) && line[1].aggregate == line->aggregate)
            continue;
        if (first == lines->items && printer->with_heading && !printer->style->json)
            print_metric_row(printer, first, line + 1, true);
        print_metric_row(printer, first, line + 1, false);
        first = line + 1;
    }
}

static int compare_lines(const void *a, const void *b, void *context) {
    const struct printer *printer = context;
    const struct line *left = a, *right = b;
    enum aggregation_mode mode = printer->totals->aggregation->mode;
    int by_event = compare_u64(left->count->key.event, right->count->key.event);
    int by_aggregate = strverscmp(left->aggregate, right->aggregate);
    if ((aggregation_groups_cpus(mode) || printer->style->metrics_only) && by_aggregate)
        return by_aggregate;
    if (!by_event && mode == AGGREGATE_THREAD && left->value != right->value)
        return left->value < right->value ? 1 : -1;
    return by_event ? by_event : by_aggregate;
}

static void widen(int *width, const char *text) {
    *width = (int)max_u64((uint64_t)*width, text ? text_width(text) : 0);
}

static void print_lines(struct output *out, const struct stat_style *style,
                        const struct totals *totals, uint64_t at_ns, bool with_heading) {
    struct printer printer = {
        out, style, totals, at_ns, with_heading, (int)strlen("msec"), LEAST_NAME_WIDTH, 0};
    AUTO_NAMES struct string_pool texts = {0};
    AUTO_VEC line_vec lines = {0};
    MAP_EACH (struct count, count, &totals->rows) {
        vec_push(&lines, line_of(totals, count, &texts));
        widen(&printer.unit_width, count->spec->unit);
        widen(&printer.name_width, count->spec->event.name);
        widen(&printer.cgroup_width, count->cgroup);
    }
    if (lines.count)
        qsort_r(lines.items, lines.count, sizeof *lines.items, compare_lines, &printer);
    if (style->metrics_only) {
        print_metrics_only(&printer, &lines);
        return;
    }
    VEC_EACH (line, &lines) {
        if (style->json)
            print_json_line(&printer, line);
        else if (style->separator)
            print_separated_line(&printer, line);
        else
            print_table_line(&printer, line);
    }
}

static double seconds(double ns) {
    return ns / NS_PER_SECOND;
}

static void print_each_run(struct output *out, const struct totals *totals, int decimals) {
    enum {
        LONGEST_BAR = 30
    };
    uint64_t slowest = 1;
    VEC_EACH (time, &totals->elapsed_ns)
        slowest = max_u64(slowest, *time);
    output_str(out, "          # Table of individual measurements:\n");
    VEC_EACH (time, &totals->elapsed_ns) {
        output_printf(out, "%*.*f (%+.*f) ", VALUE_WIDTH, decimals, seconds((double)*time),
                      decimals, seconds((double)*time - totals->elapsed.mean));
        output_repeat(out, '#', 1 + *time * (LONGEST_BAR - 1) / slowest);
        output_char(out, '\n');
    }
    output_str(out, "\n          # Final result:\n");
}

static void print_times(struct output *out, const struct stat_style *style,
                        const struct totals *totals) {
    double mean = seconds(totals->elapsed.mean), error = seconds(average_error(&totals->elapsed));
    if (style->spread) {
        // Three digits of the error; more would be noise.
        int decimals = error > 0 ? (int)fmin(fmax(2 - floor(log10(error)), 0), 9) : 9;
        if (style->each_run)
            print_each_run(out, totals, decimals);
        output_printf(out, "%*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", VALUE_WIDTH,
                      decimals, mean, decimals, error, spread_percent(&totals->elapsed));
        return;
    }
    output_printf(out, "%*.9f seconds time elapsed\n", VALUE_WIDTH, mean);
    if (totals->last.has_rusage)
        output_printf(out, "\n%*.9f seconds user\n%*.9f seconds sys\n", VALUE_WIDTH,
                      seconds((double)totals->last.user_ns), VALUE_WIDTH,
                      seconds((double)totals->last.system_ns));
}

static void print_raw_counts(struct output *out, const struct totals *totals) {
    MAP_EACH (struct count, count, &totals->rows) {
        const char *aggregate = totals->aggregation->names.strings.items[count->key.aggregate];
        output_text(out, aggregate);
        output_str(out, *aggregate ? " " : "");
        output_text(out, count->spec->event.name);
        if (count->state == COUNT_NOT_SUPPORTED)
            output_str(out, ": the kernel refused to open it\n");
        else
            output_printf(out, ": %.0f %" PRIu64 " %" PRIu64 "\n", count->value.mean,
                          count->possible_ns, count->running_ns);
    }
}

void stat_print_totals(struct output *out, const struct stat_style *style,
                       const struct totals *totals, const char *subject) {
    if (style->raw_counts)
        print_raw_counts(out, totals);
    if (!stat_style_is_table(style)) {
        print_lines(out, style, totals, WHOLE_RUN, true);
        return;
    }
    output_str(out, "\n Performance counter stats for ");
    output_text(out, subject);
    if (style->spread)
        output_printf(out, " (%" PRIu64 " runs)", totals->elapsed.count);
    output_str(out, ":\n\n");
    print_lines(out, style, totals, WHOLE_RUN, true);
    if (totals->rows.count)
        output_char(out, '\n');
    print_times(out, style, totals);
    if (totals->peak_bytes.count)
        output_printf(out, "\n%*.3f MB peak resident memory\n", VALUE_WIDTH,
                      totals->peak_bytes.mean / (1 << 20));
    output_char(out, '\n');
}

void stat_print_interval(struct output *out, const struct stat_style *style,
                         const struct totals *totals, uint64_t at_ns, bool with_heading) {
    enum aggregation_mode mode = totals->aggregation->mode;
    if (style->raw_counts)
        print_raw_counts(out, totals);
    if (with_heading && stat_style_is_table(style) && !style->metrics_only)
        output_printf(out, "#%*s %*s%s%*s unit events\n", TIME_WIDTH - 1, "time",
                      aggregate_columns[mode].width, aggregate_columns[mode].key,
                      aggregation_groups_cpus(mode) ? "cpus " : "", VALUE_WIDTH, "counts");
    print_lines(out, style, totals, at_ns, with_heading);
}
