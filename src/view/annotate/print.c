#include "view/annotate/print.h"

#include <inttypes.h>

#include "base/text.h"

enum {
    HOTTEST_LINES = 10,
    COST_WIDTH = 8,
    PERIOD_WIDTH = 14
};

struct printer {
    const struct annotation *annotation;
    const struct annotation_style *style;
    struct output *out;
    bool has_calls;
};

static void set_colour(const struct printer *printer, const char *code) {
    if (printer->style->colour)
        output_printf(printer->out, "\033[%sm", code);
}

static int column_width(const struct printer *printer) {
    return printer->style->listing.measure.unit == SHOW_PERIOD ? PERIOD_WIDTH : COST_WIDTH;
}

static void print_share(const struct printer *printer, const struct weights *weights) {
    int width = column_width(printer);
    if (!weights || !(weights->samples || weights->scaled)) {
        output_repeat(printer->out, ' ', (size_t)width);
        return;
    }
    const struct annotation_measure *measure = &printer->style->listing.measure;
    struct weights function = printer->annotation->cost.self;
    weights_add(&function, &printer->annotation->cost.calls);
    double percent = measure_percent(measure, printer->annotation, weights, &function);
    set_colour(printer, percent >= 5 ? "31" : percent >= 0.5 ? "32" : "");
    if (measure->unit == SHOW_PERCENT)
        output_printf(printer->out, "%*.2f%%", width - 1, percent);
    else
        output_printf(printer->out, "%*" PRIu64, width,
                      measure->unit == SHOW_SAMPLES ? weights->samples : weights->scaled);
    set_colour(printer, "");
}

static void print_cost(const struct printer *printer, const struct code_cost *cost) {
    print_share(printer, cost ? &cost->self : NULL);
    if (printer->has_calls)
        print_share(printer, cost ? &cost->calls : NULL);
}

static void print_heading(const struct printer *printer, bool line_column, const char *title) {
    int width = column_width(printer);
    set_colour(printer, "1");
    output_char(printer->out, '\n');
    if (line_column)
        output_printf(printer->out, "%*s", width, "Line");
    output_printf(printer->out, "%*s", width, "Self");
    if (printer->has_calls)
        output_printf(printer->out, "%*s", width, "Calls");
    output_printf(printer->out, "  %s", title);
    set_colour(printer, "");
    output_char(printer->out, '\n');
}

static void print_title(const struct printer *printer) {
    const struct annotation *annotation = printer->annotation;
    struct output *out = printer->out;
    set_colour(printer, "1");
    output_text(out, annotation->name);
    set_colour(printer, "");
    output_str(out, " in ");
    output_text(out, annotation->module);
    output_printf(out, ": %.2f%% of ",
                  weights_percent(&annotation->cost.self, &annotation->event_total));
    output_text(out, annotation->event);
    output_str(out, ", ");
    output_grouped(out, annotation->cost.self.samples, 0);
    output_str(out, annotation->cost.self.samples == 1 ? " sample" : " samples");
    if (printer->has_calls)
        output_printf(out, "; %.2f%% more in calls",
                      weights_percent(&annotation->cost.calls, &annotation->event_total));
    output_char(out, '\n');
    if (printer->style->no_remarks)
        return;
    VEC_EACH (remark, &annotation->remarks) {
        output_str(out, "Note: ");
        output_text(out, *remark);
        output_char(out, '\n');
    }
}

static int hottest_first(const void *a, const void *b) {
    const struct annotated_line *left = *(const struct annotated_line *const *)a;
    const struct annotated_line *right = *(const struct annotated_line *const *)b;
    int order = compare_u64(code_cost_sum(&right->cost), code_cost_sum(&left->cost));
    return order ? order : (left > right) - (left < right);
}

static char *position_of(const struct printer *printer, const struct annotated_line *line) {
    const char *path = printer->annotation->files.items[line->file].path;
    return str_format("%s:%" PRIu32, printer->style->listing.full_paths ? path : path_base(path),
                      line->number);
}

static void print_hottest_lines(const struct printer *printer) {
    AUTO_VEC VEC(const struct annotated_line *) hot = {0};
    VEC_EACH (line, &printer->annotation->lines)
        if (code_cost_any(&line->cost))
            vec_push(&hot, line);
    if (!hot.count)
        return;
    vec_sort(&hot, hottest_first);
    hot.count = min_u64(hot.count, HOTTEST_LINES);
    size_t width = 0;
    VEC_EACH (line, &hot) {
        AUTO_FREE char *position = position_of(printer, *line);
        width = max_u64(width, text_width(position));
    }
    print_heading(printer, false, "Hottest lines");
    VEC_EACH (line, &hot) {
        AUTO_FREE char *position = position_of(printer, *line);
        const char *source = annotation_source(printer->annotation, *line);
        print_cost(printer, &(*line)->cost);
        output_str(printer->out, "  ");
        output_text_padded(printer->out, position, source ? -(int)width - 2 : 0);
        output_text(printer->out, source ? source + strspn(source, " ") : "");
        output_char(printer->out, '\n');
    }
}

static void print_listing(const struct printer *printer) {
    static const char *const colours[] = {[LISTING_FILE] = "35",
                                          [LISTING_SOURCE] = "36",
                                          [LISTING_INSTRUCTION] = "",
                                          [LISTING_GAP] = "2"};
    CLEANUP(code_listing_deinit)
    struct code_listing listing = code_listing_make(printer->annotation, &printer->style->listing);
    bool line_column = listing_has_line_sums(&listing);
    struct output *out = printer->out;
    print_heading(printer, line_column, "Code");
    VEC_EACH (line, &listing.lines) {
        if (line_column) {
            struct weights sum = listing_line_sum(line);
            print_share(printer, &sum);
        }
        print_cost(printer, line->cost);
        set_colour(printer, colours[line->kind]);
        output_str(out, "  ");
        if (line->kind != LISTING_FILE)
            output_printf(out, "%*s%s", (int)listing.margin_width, line->margin,
                          line->kind == LISTING_SOURCE ? " | " : "   ");
        if (line->instruction)
            output_printf(out, "%s ", listing_jump_marks(line));
        output_text(out, line->text);
        set_colour(printer, "");
        output_char(out, '\n');
    }
}

void annotation_print(const struct annotation *annotation, const struct annotation_style *style,
                      struct output *out) {
    struct printer printer = {annotation, style, out, annotation->cost.calls.samples != 0};
    print_title(&printer);
    if (!style->listing.no_source)
        print_hottest_lines(&printer);
    print_listing(&printer);
}
