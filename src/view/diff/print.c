#include "view/diff/print.h"

#include <math.h>

#include "base/text.h"
#include "view/diff/amounts.h"

static double percent_of(const struct diff *diff, const struct diff_row *row, int side,
                         const struct diff_style *style) {
    const struct profile_event *event = diff_event(diff, side);
    return row->sides[side].percent *
           (style->absolute ? weights_percent(&event->kept, &event->total) / 100 : 1);
}

static bool is_shown(const struct diff_row *row, const struct diff_style *style) {
    const struct diff_amount *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    return fmax(old->percent, new->percent) >= style->percent_limit &&
           (old->weights.samples || !style->baseline_only);
}

// Outside the table, each line is a comment, or in Markdown an item of a list.
static const char *remark(const struct diff_style *style) {
    return style->layout == GRID_MARKDOWN ? "- " : "# ";
}

static const char *blank_line(const struct diff_style *style) {
    return style->layout == GRID_MARKDOWN ? "\n" : "#\n";
}

static void print_side(const struct diff *diff, int side, const struct diff_style *style,
                       struct output *out) {
    void (*print_name)(struct output *, const char *) =
        style->layout == GRID_MARKDOWN ? markdown_code : output_text;
    const struct profile *profile = diff->options.sides[side].profile;
    const struct profile_event *event = diff_event(diff, side);
    const struct diff_amount *total = &diff->total.sides[side];
    size_t runs = diff_runs(diff, side);
    bool by_time = diff->options.measure == MEASURE_TIME;
    output_printf(out, "%s%s: ", remark(style), side == SIDE_OLD ? "Old" : "New");
    print_name(out, profile->recordings.items[0].name);
    if (runs > 1)
        output_printf(out, " and %zu more", runs - 1);
    output_str(out, ", ");
    output_grouped(out, total->weights.samples, 0);
    output_str(out, " samples of ");
    print_name(out, event->name);
    output_printf(out, ", %s%s", amount_text(total->value, unit_for_diff(diff)).text,
                  runs > 1 ? " per run" : "");
    if (by_time && event->time_estimated)
        output_str(out, " (estimated from the gaps between samples)");
    else if (!by_time && event->multiplexed)
        output_str(out, " (scaled up from a multiplexed count)");
    output_char(out, '\n');
}

static void print_total(const struct diff *diff, const struct diff_style *style,
                        struct output *out) {
    const struct diff_row *total = &diff->total;
    struct amount_unit unit = unit_for_diff(diff);
    double old = total->sides[SIDE_OLD].value;
    output_printf(out, "%sTotal: %s +/- %s", remark(style),
                  change_text(total->change.size, unit).text,
                  amount_text(total->change.error, unit).text);
    if (old > 0)
        output_printf(out, " (%+.1f%%)", 100 * total->change.size / old);
    output_str(out, total->verdict == VERDICT_NOISE ? ", within noise\n" : "\n");
}

static void add_columns(struct grid *grid, const struct diff *diff,
                        const struct diff_style *style) {
    enum {
        SHARE_WIDTH = 7,
        AMOUNT_WIDTH = 10
    };
    vec_push(&grid->columns, (struct grid_column){"Old", COLUMN_NUMBER, 1, SHARE_WIDTH});
    vec_push(&grid->columns, (struct grid_column){"New", COLUMN_NUMBER, 2, SHARE_WIDTH});
    if (style->values) {
        vec_push(&grid->columns, (struct grid_column){"Old value", COLUMN_NUMBER, 2, AMOUNT_WIDTH});
        vec_push(&grid->columns, (struct grid_column){"New value", COLUMN_NUMBER, 2, AMOUNT_WIDTH});
    }
    if (style->formula)
        vec_push(&grid->columns, (struct grid_column){"Formula", COLUMN_NUMBER, 2, 0});
    vec_push(&grid->columns, (struct grid_column){style->ratio ? "Ratio" : "Change", COLUMN_NUMBER,
                                                  2, AMOUNT_WIDTH});
    vec_push(&grid->columns, (struct grid_column){"+/-", COLUMN_NUMBER, 2, AMOUNT_WIDTH});
    vec_push(&grid->columns, (struct grid_column){style->layout == GRID_COLUMNS ? "" : "Verdict",
                                                  COLUMN_WORD, 2, 1});
    const struct sort_keys *keys = &diff->options.keys;
    for (size_t i = 0; i < keys->count; i++)
        vec_push(&grid->columns,
                 (struct grid_column){sort_key_title(keys->keys[i]), COLUMN_NAME, i ? 2 : 1, 0});
}

static void add_change(struct grid *grid, const struct diff *diff, const struct diff_row *row,
                       const struct diff_style *style) {
    bool by_share = diff->options.measure == MEASURE_SHARE;
    struct amount_unit unit = by_share ? (struct amount_unit){"%", 1, 2} : unit_for_diff(diff);
    const struct diff_amount *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
    if (style->formula) {
        AUTO_FREE char *formula = str_format(
            "%s %c %s", amount_text(by_share ? new->percent : new->value, unit).text,
            style->ratio ? '/' : '-', amount_text(by_share ? old->percent : old->value, unit).text);
        grid_add_cell(grid, formula);
    }
    if (!style->ratio) {
        grid_add_cell(grid, change_text(row->change.size, unit).text);
        grid_add_cell(grid, amount_text(row->change.error, unit).text);
    } else if (old->value > 0) {
        grid_add_cell(grid, amount_text(new->value, (struct amount_unit){"", old->value, 6}).text);
        grid_add_cell(grid,
                      amount_text(row->change.error, (struct amount_unit){"", old->value, 3}).text);
    } else {
        grid_add_cell(grid, "-");
        grid_add_cell(grid, "-");
    }
}

const char *diff_colour(const struct diff_style *style, enum diff_verdict verdict, double change) {
    if (!style->colour)
        return NULL;
    return verdict != VERDICT_CHANGED ? "2" : change > 0 ? "31" : "32";
}

static void add_row(struct grid *grid, const struct diff *diff, const struct diff_row *row,
                    const struct diff_style *style) {
    static const char *const marks[] = {
        [VERDICT_CHANGED] = "", [VERDICT_WITH_TOTAL] = "=", [VERDICT_NOISE] = "~"};
    grid_add_row(grid, diff_colour(style, row->verdict, row->change.size));
    for (int side = 0; side < SIDES; side++) {
        struct amount_text share =
            amount_text(percent_of(diff, row, side, style), (struct amount_unit){"%", 1, 2});
        grid_add_cell(grid, row->sides[side].weights.samples ? share.text : "-");
    }
    for (int side = 0; style->values && side < SIDES; side++)
        grid_add_cell(grid, amount_text(row->sides[side].value, unit_for_diff(diff)).text);
    add_change(grid, diff, row, style);
    grid_add_cell(grid, style->layout == GRID_COLUMNS ? marks[row->verdict]
                                                      : diff_verdict_name(row->verdict));
    for (size_t i = 0; i < diff->options.keys.count; i++)
        grid_add_cell(grid, diff_cell(row, diff->options.keys.keys[i]));
}

void diff_print_rows(const struct diff *diff, const struct diff_style *style, struct output *out) {
    AUTO_GRID struct grid grid = {0};
    add_columns(&grid, diff, style);
    size_t shown[VERDICT_NOISE + 1] = {0}, hidden = 0, hidden_changed = 0, surplus = 0;
    VEC_EACH (row, &diff->rows) {
        if (!is_shown(row, style)) {
            hidden++;
            hidden_changed += row->verdict == VERDICT_CHANGED;
        } else if (row->verdict == VERDICT_NOISE && style->most_unchanged &&
                   shown[VERDICT_NOISE] == style->most_unchanged) {
            surplus++;
        } else {
            add_row(&grid, diff, row, style);
            shown[row->verdict]++;
        }
    }
    grid_print(&grid, style->layout, style->separator, out);
    output_str(out, blank_line(style));
    if (shown[VERDICT_WITH_TOTAL] && style->layout == GRID_COLUMNS)
        output_str(out, "# = changed only in step with the total\n");
    if (shown[VERDICT_NOISE] && style->layout == GRID_COLUMNS)
        output_str(out, "# ~ within the error\n");
    if (surplus)
        output_printf(out, "%sLeft out: %zu more within the error\n", remark(style), surplus);
    if (hidden)
        output_printf(out, "%sLeft out: %zu %s below %g%%%s, of which %zu changed\n", remark(style),
                      hidden, hidden == 1 ? "row" : "rows", style->percent_limit,
                      style->baseline_only ? " or new" : "", hidden_changed);
    output_printf(out, "%s%s\n", remark(style), diff_error_meaning(diff));
}

void diff_print(const struct diff *diff, const struct diff_style *style, struct output *out) {
    for (int side = 0; side < SIDES; side++)
        print_side(diff, side, style, out);
    print_total(diff, style, out);
    output_str(out, blank_line(style));
    diff_print_rows(diff, style, out);
}

static void json_source(const struct diff *diff, int side, struct json *json) {
    const struct diff_side *own = &diff->options.sides[side];
    json_string(json, "file", own->label ? NULL : own->profile->recordings.items[0].name);
    json_u64(json, "runs", diff_runs(diff, side));
    json_string(json, "event", diff_event(diff, side)->name);
    json_bool(json, "multiplexed", diff_event(diff, side)->multiplexed);
    json_bool(json, "time_estimated", diff_event(diff, side)->time_estimated);
}

static void json_row(const struct diff *diff, const struct diff_row *row,
                     const struct diff_style *style, struct json *json) {
    for (int side = 0; side < SIDES; side++) {
        const struct diff_amount *amount = &row->sides[side];
        json_object(json, side == SIDE_OLD ? "old" : "new");
        if (row == &diff->total)
            json_source(diff, side, json);
        json_u64(json, "samples", amount->weights.samples);
        json_u64(json, "period", amount->weights.period);
        json_u64(json, "scaled", amount->weights.scaled);
        json_u64(json, "time_ns", amount->weights.time_ns);
        json_double(json, "value", amount->value, 0);
        json_double(json, "percent", percent_of(diff, row, side, style), 4);
        json_end_object(json);
    }
    int decimals = diff->options.measure == MEASURE_SHARE && row != &diff->total ? 4 : 0;
    json_double(json, "change", row->change.size, decimals);
    json_double(json, "error", row->change.error, decimals);
    json_double(json, "ratio", row->sides[SIDE_NEW].value / row->sides[SIDE_OLD].value, 6);
    json_double(json, "share_change", row->share_change.size, 4);
    json_double(json, "share_error", row->share_change.error, 4);
    json_string(json, "verdict", diff_verdict_name(row->verdict));
}

void diff_json_rows(const struct diff *diff, const struct diff_style *style, struct json *json) {
    json_object(json, "total");
    json_row(diff, &diff->total, style, json);
    json_end_object(json);
    json_array(json, "rows");
    const struct sort_keys *keys = &diff->options.keys;
    VEC_EACH (row, &diff->rows) {
        if (!is_shown(row, style))
            continue;
        json_object(json, NULL);
        for (size_t i = 0; i < keys->count; i++)
            json_string(json, sort_key_name(keys->keys[i]), diff_cell(row, keys->keys[i]));
        json_row(diff, row, style, json);
        json_end_object(json);
    }
    json_end_array(json);
}

void diff_json(const struct diff *diff, const struct diff_style *style, struct json *json) {
    json_object(json, NULL);
    json_string(json, "name", diff_event(diff, SIDE_NEW)->name);
    json_string(json, "measure", diff_measure_name(diff->options.measure));
    json_string(json, "errors_from", diff_sees_spread(diff) ? "runs" : "sampling");
    diff_json_rows(diff, style, json);
    json_end_object(json);
}
