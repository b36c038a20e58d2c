#include "view/stat/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "count/derived_metrics.h"
#include "view/json.h"

#define WHOLE_RUN UINT64_MAX

enum {
    TIME_WIDTH = 16,
    VALUE_WIDTH = 18,
    LEAST_NAME_WIDTH = 32,
    FIGURE_WIDTH = 35
};

// How each kind of place is shown.
static const struct {
    const char *key;
    int width;
} place_columns[] = {
    [PLACE_ALL] = {"", 0},        [PLACE_CPU] = {"cpu", -11}, [PLACE_THREAD] = {"thread", 24},
    [PLACE_CORE] = {"core", -16}, [PLACE_DIE] = {"die", -12}, [PLACE_SOCKET] = {"socket", -7},
    [PLACE_NODE] = {"node", -7}};

struct printer {
    struct output *out;
    const struct counts_style *style;
    const struct counts *counts;
    uint64_t at_ns;
    int unit_width, name_width, cgroup_width;
};

// What the three layouts say about one count.
struct line {
    const struct count *count;
    const char *place, *unit, *name;
    const char *absence; // why there is no value, or NULL
    double value, spread_percent, counted_percent;
    int decimals;
    uint64_t running_ns;
    struct figure figure;
};

static double spread_percent(const struct average *average) {
    return average->mean > 0 ? 100 * average_error(average) / average->mean : 0;
}

static struct line line_of(const struct counts *counts, const struct count *count) {
    static const char *const absences[] = {[COUNT_NOT_COUNTED] = "<not counted>",
                                           [COUNT_NOT_SUPPORTED] = "<not supported>",
                                           [COUNT_COUNTED] = NULL};
    const struct event_spec *spec = count->spec;
    double share = count_share(count);
    return (struct line){.count = count,
                         .place = counts->places->names.strings.items[count->key.place],
                         .unit = spec->unit ? spec->unit : "",
                         .name = spec->event.name,
                         .absence = absences[count->state],
                         .value = count->value.mean * spec->scale,
                         .spread_percent = spread_percent(&count->value),
                         // An estimate never reads as 100.00%.
                         .counted_percent = share < 1 ? fmin(100 * share, 99.99) : 100,
                         .decimals = spec->scale == floor(spec->scale) ? 0 : 2,
                         .running_ns = count->running_ns / counts->elapsed.count,
                         .figure = figure_of(counts, count)};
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

static void print_table_figure(struct output *out, struct figure figure) {
    if (!figure.unit)
        return;
    if (figure.percent)
        output_printf(out, " # %7.*f%% %s", figure.decimals, figure.value, figure.unit);
    else
        output_printf(out, " # %*.*f%s %s", 5 + figure.decimals, figure.decimals, figure.value,
                      figure.decimals < 3 ? " " : "", figure.unit);
}

static void print_table_line(const struct printer *printer, const struct line *line) {
    enum place_kind kind = printer->counts->places->kind;
    AUTO_OUTPUT struct output text = {0};
    struct printer into_text = *printer;
    into_text.out = &text;
    if (printer->at_ns != WHOLE_RUN) {
        print_time(&text, printer->at_ns);
        output_char(&text, ' ');
    }
    output_text_padded(&text, line->place, place_columns[kind].width);
    if (place_kind_gathers_cpus(kind))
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
    size_t indent = text_width(output_string(&text)), figure_end = text.size + FIGURE_WIDTH;
    print_table_figure(&text, line->figure);
    output_repeat(&text, ' ', figure_end - min_u64(text.size, figure_end));
    if (printer->style->spread && !line->absence && line->value > 0)
        output_printf(&text, "  ( +-%6.2f%% )", line->spread_percent);
    if (line->counted_percent < 100)
        output_printf(&text, "  (%.2f%%)", line->counted_percent);
    while (text.data[text.size - 1] == ' ')
        text.size--;
    output_printf(printer->out, "%s\n", output_string(&text));

    struct figure second = second_figure_of(printer->counts, line->count);
    if (second.unit) {
        output_repeat(printer->out, ' ', indent);
        print_table_figure(printer->out, second);
        output_char(printer->out, '\n');
    }
}

// Threads name themselves, so a field must neither split the line nor be a spreadsheet's formula.
static void print_field(const struct printer *printer, const char *text) {
    const char *separator = printer->style->separator;
    AUTO_OUTPUT struct output safe = {0};
    char first = text[strspn(text, " \"")];
    if (first && strchr("=+-@", first))
        output_char(&safe, '\'');
    output_text(&safe, text);
    text = output_string(&safe);
    if (strstr(text, separator) || strchr(text, '"')) {
        output_char(printer->out, '"');
        for (; *text; text++)
            output_repeat(printer->out, *text, *text == '"' ? 2 : 1);
        output_char(printer->out, '"');
    } else {
        output_str(printer->out, text);
    }
    output_str(printer->out, separator);
}

static void print_separated_line(const struct printer *printer, const struct line *line) {
    struct output *out = printer->out;
    const char *separator = printer->style->separator;
    enum place_kind kind = printer->counts->places->kind;
    if (printer->style->intervals) {
        if (printer->at_ns == WHOLE_RUN)
            output_printf(out, "%*s", TIME_WIDTH, "summary");
        else
            print_time(out, printer->at_ns);
        output_str(out, separator);
    }
    if (kind != PLACE_ALL)
        print_field(printer, line->place);
    if (place_kind_gathers_cpus(kind))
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
    if (line->figure.unit)
        output_printf(out, "%.*f", line->figure.decimals, line->figure.value);
    output_printf(out, "%s%s\n", separator, line->figure.unit ? line->figure.unit : "");
}

static void print_json_line(const struct printer *printer, const struct line *line) {
    struct json json = {.out = printer->out};
    enum place_kind kind = printer->counts->places->kind;
    json_object(&json, NULL);
    if (printer->at_ns != WHOLE_RUN)
        json_double(&json, "interval", (double)printer->at_ns / NS_PER_SECOND, 9);
    if (kind != PLACE_ALL)
        json_string(&json, place_columns[kind].key,
                    line->place + (kind == PLACE_CPU ? strspn(line->place, "CPU") : 0));
    if (place_kind_gathers_cpus(kind))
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
    if (line->figure.unit) {
        json_double(&json, "metric-value", line->figure.value, 6);
        json_string(&json, "metric-unit", line->figure.unit);
    }
    json_end_object(&json);
    json_finish(&json);
}

static int compare_lines(const void *a, const void *b, void *place_kind) {
    const struct line *left = a, *right = b;
    enum place_kind kind = *(enum place_kind *)place_kind;
    int by_event = compare_u64(left->count->key.event, right->count->key.event);
    int by_place = strverscmp(left->place, right->place);
    if (place_kind_gathers_cpus(kind) && by_place)
        return by_place;
    if (!by_event && kind == PLACE_THREAD && left->value != right->value)
        return left->value < right->value ? 1 : -1;
    return by_event ? by_event : by_place;
}

static void widen(int *width, const char *text) {
    *width = (int)max_u64((uint64_t)*width, text ? text_width(text) : 0);
}

static void print_lines(struct output *out, const struct counts_style *style,
                        const struct counts *counts, uint64_t at_ns) {
    struct printer printer = {out, style, counts, at_ns, (int)strlen("msec"), LEAST_NAME_WIDTH, 0};
    AUTO_VEC VEC(struct line) lines = {0};
    MAP_EACH (struct count, count, &counts->rows) {
        vec_push(&lines, line_of(counts, count));
        widen(&printer.unit_width, count->spec->unit);
        widen(&printer.name_width, count->spec->event.name);
        widen(&printer.cgroup_width, count->cgroup);
    }
    enum place_kind kind = counts->places->kind;
    if (lines.count)
        qsort_r(lines.items, lines.count, sizeof *lines.items, compare_lines, &kind);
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

static void print_each_run(struct output *out, const struct counts *counts, int decimals) {
    enum {
        LONGEST_BAR = 30
    };
    uint64_t slowest = 1;
    VEC_EACH (time, &counts->elapsed_ns)
        slowest = max_u64(slowest, *time);
    output_str(out, "          # Table of individual measurements:\n");
    VEC_EACH (time, &counts->elapsed_ns) {
        output_printf(out, "%*.*f (%+.*f) ", VALUE_WIDTH, decimals, seconds((double)*time),
                      decimals, seconds((double)*time - counts->elapsed.mean));
        output_repeat(out, '#', 1 + *time * (LONGEST_BAR - 1) / slowest);
        output_char(out, '\n');
    }
    output_str(out, "\n          # Final result:\n");
}

static void print_times(struct output *out, const struct counts_style *style,
                        const struct counts *counts) {
    double mean = seconds(counts->elapsed.mean), error = seconds(average_error(&counts->elapsed));
    if (style->spread) {
        // Three digits of the error; more would be noise.
        int decimals = error > 0 ? (int)fmin(fmax(2 - floor(log10(error)), 0), 9) : 9;
        if (style->each_run)
            print_each_run(out, counts, decimals);
        output_printf(out, "%*.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n", VALUE_WIDTH,
                      decimals, mean, decimals, error, spread_percent(&counts->elapsed));
        return;
    }
    output_printf(out, "%*.9f seconds time elapsed\n", VALUE_WIDTH, mean);
    if (counts->last.has_usage)
        output_printf(out, "\n%*.9f seconds user\n%*.9f seconds sys\n", VALUE_WIDTH,
                      seconds((double)counts->last.user_ns), VALUE_WIDTH,
                      seconds((double)counts->last.system_ns));
}

void counts_print_total(struct output *out, const struct counts_style *style,
                        const struct counts *counts, const char *subject) {
    if (!counts_style_is_table(style)) {
        print_lines(out, style, counts, WHOLE_RUN);
        return;
    }
    output_str(out, "\n Performance counter stats for ");
    output_text(out, subject);
    if (style->spread)
        output_printf(out, " (%" PRIu64 " runs)", counts->elapsed.count);
    output_str(out, ":\n\n");
    print_lines(out, style, counts, WHOLE_RUN);
    if (counts->rows.count)
        output_char(out, '\n');
    print_times(out, style, counts);
    output_char(out, '\n');
}

void counts_print_interval(struct output *out, const struct counts_style *style,
                           const struct counts *counts, uint64_t at_ns, bool with_heading) {
    enum place_kind kind = counts->places->kind;
    if (with_heading && counts_style_is_table(style))
        output_printf(out, "#%*s %*s%s%*s unit events\n", TIME_WIDTH - 1, "time",
                      place_columns[kind].width, place_columns[kind].key,
                      place_kind_gathers_cpus(kind) ? "cpus " : "", VALUE_WIDTH, "counts");
    print_lines(out, style, counts, at_ns);
}
