#include "view/diff/comparison.h"

#include <math.h>

#include "base/text.h"
#include "view/diff/amounts.h"

static const struct {
    const char *name, *words;
} ends[] = {[END_CLEAR] = {"clear", "until the answer was clear"},
            [END_MOST_RUNS] = {"runs", "the limit of --runs"},
            [END_MOST_TIME] = {"max-time", "all that --max-time allowed"},
            [END_INTERRUPTED] = {"interrupted", "until it was interrupted"}};

static struct amount_unit unit_of(const struct compared_measure *measure) {
    double largest = fmax(measure->sides[SIDE_OLD].mean, measure->sides[SIDE_NEW].mean);
    if (measure->quantity == QUANTITY_COUNT && largest < 1000)
        return (struct amount_unit){"", 1, 1};
    return measure->quantity == QUANTITY_TIME    ? unit_for_time(largest)
           : measure->quantity == QUANTITY_BYTES ? unit_for_bytes(largest)
                                                 : unit_for_count(largest);
}

static void add_measure(struct grid *grid, const struct compared_measure *measure,
                        const struct diff_style *style) {
    struct amount_unit unit = unit_of(measure),
                       percent = {"%", measure->sides[SIDE_OLD].mean / 100, 1};
    grid_add_row(grid, diff_colour(style, measure->verdict, measure->change.size));
    AUTO_FREE char *title =
        str_format("%s%s", measure->title, measure->multiplexed ? " (scaled)" : "");
    grid_add_cell(grid, title);
    for (int side = 0; side < SIDES; side++)
        grid_add_cell(grid, amount_text(measure->sides[side].mean, unit).text);
    grid_add_cell(grid, change_text(measure->change.size, unit).text);
    grid_add_cell(grid, amount_text(measure->change.error, unit).text);
    grid_add_cell(grid, percent.size > 0 ? change_text(measure->change.size, percent).text : "-");
    grid_add_cell(grid, diff_verdict_name(measure->verdict));
}

static void print_measures(const struct comparison *comparison, const struct diff_style *style,
                           struct output *out) {
    static const struct grid_column columns[] = {
        {"Measure", COLUMN_NAME, 1, 0},  {"Old", COLUMN_NUMBER, 2, 0}, {"New", COLUMN_NUMBER, 2, 0},
        {"Change", COLUMN_NUMBER, 2, 0}, {"+/-", COLUMN_NUMBER, 2, 0}, {"%", COLUMN_NUMBER, 2, 0},
        {"Verdict", COLUMN_WORD, 2, 0}};
    AUTO_GRID struct grid grid = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        vec_push(&grid.columns, columns[i]);
    VEC_EACH (measure, &comparison->measures)
        add_measure(&grid, measure, style);
    grid_print(&grid, style->layout, NULL, out);
}

static void print_conclusion(const struct comparison *comparison, const char *emphasis,
                             struct output *out) {
    const struct compared_measure *wall = &comparison->measures.items[COMPARED_WALL];
    double change = compared_percent(wall, wall->change.size),
           error = compared_percent(wall, wall->change.error);
    output_str(out, emphasis);
    if (wall->verdict == VERDICT_CHANGED)
        output_printf(out, "The new command takes %.1f%% %s time (+/- %.1f%%).", fabs(change),
                      change > 0 ? "more" : "less", error);
    else
        output_printf(out, "No change in wall time was found: it is between %+.1f%% and %+.1f%%.",
                      fmax(change - error, -100), change + error);
    const struct compared_measure *cpu = &comparison->measures.items[COMPARED_CPU];
    if (wall->verdict == VERDICT_NOISE && cpu->verdict == VERDICT_CHANGED)
        output_printf(out, " CPU time changed by %+.1f%%.",
                      compared_percent(cpu, cpu->change.size));
    output_printf(out, "%s\n\n", emphasis);
}

static bool changed_only_in_waiting(const struct comparison *comparison) {
    const struct compared_measure *wall = &comparison->measures.items[COMPARED_WALL];
    const struct compared_measure *cpu = &comparison->measures.items[COMPARED_CPU];
    return wall->verdict == VERDICT_CHANGED && fabs(cpu->change.size) < fabs(wall->change.size) / 2;
}

void comparison_print(const struct comparison *comparison, const struct diff *diff,
                      const struct diff_style *style, struct output *out) {
    bool markdown = style->layout == GRID_MARKDOWN,
         by_wall = diff->options.sides[SIDE_NEW].profile->options.wall;
    const char *item = markdown ? "- " : "";
    print_conclusion(comparison, markdown ? "**" : "", out);
    for (int side = 0; side < SIDES; side++) {
        output_printf(out, "%s%s: ", item, side == SIDE_OLD ? "Old" : "New");
        (markdown ? markdown_code : output_text)(out, comparison->commands[side]);
        output_char(out, '\n');
    }
    output_printf(out, "%sMeans of %zu runs each, %s. +/- is a 99%% confidence interval.\n\n", item,
                  comparison->rounds, ends[comparison->end].words);
    print_measures(comparison, style, out);
    if (diff->rows.count) {
        output_printf(out, "\nWhere the %s time of a run goes:\n\n", by_wall ? "wall" : "CPU");
        diff_print_rows(diff, style, out);
    } else {
        output_str(
            out,
            "\nThe commands ran too briefly to be sampled, so there are no functions to show.\n");
    }
    if (!by_wall && changed_only_in_waiting(comparison))
        output_str(out, "\nMost of the change is not CPU time; --wall --children shows where the "
                        "commands wait.\n");
}

void comparison_print_json(const struct comparison *comparison, const struct diff *diff,
                           const struct diff_style *style, struct output *out) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_string(&json, "old", comparison->commands[SIDE_OLD]);
    json_string(&json, "new", comparison->commands[SIDE_NEW]);
    json_u64(&json, "runs", comparison->rounds);
    json_string(&json, "stopped", ends[comparison->end].name);
    json_array(&json, "measures");
    VEC_EACH (measure, &comparison->measures) {
        json_object(&json, NULL);
        json_string(&json, "name", measure->name);
        json_double(&json, "old", measure->sides[SIDE_OLD].mean, 0);
        json_double(&json, "new", measure->sides[SIDE_NEW].mean, 0);
        json_double(&json, "change", measure->change.size, 0);
        json_double(&json, "error", measure->change.error, 0);
        json_bool(&json, "multiplexed", measure->multiplexed);
        json_string(&json, "verdict", diff_verdict_name(measure->verdict));
        json_end_object(&json);
    }
    json_end_array(&json);
    diff_json_rows(diff, style, &json);
    json_end_object(&json);
    json_finish(&json);
}
