#include "view/report/table.h"

#include "base/threads/parallel_print.h"
#include "view/report/hierarchy.h"

enum {
    READ_AHEAD = 6,
    ROWS_PER_SLICE = 512
};

struct table {
    const struct rows *rows;
    const struct table_options *options;
    struct columns columns;
    row_list shown;
    u64_vec cuts; // of `shown`, into the slices that one worker prints
};

bool row_is_heavy_enough(const struct rows *rows, const struct row *row, double percent_limit) {
    if (percent_limit <= 0)
        return true;
    for (uint32_t i = 0; i < rows->options.event_count; i++)
        if (weights_percent(&row->children[i], &rows->total[i]) >= percent_limit)
            return true;
    return false;
}

// The parts of a row lie where it was counted, not in the order of the table.
static void prefetch_rows(const struct row *const *next) {
    const struct row *later = next[READ_AHEAD], *soon = next[READ_AHEAD / 2];
    prefetch(later->self);
    prefetch(later->cells);
    prefetch_bytes(later->function, later->function ? sizeof *later->function : 0);
    if (soon->function)
        prefetch(soon->function->label);
}

static void print_slice(void *context, size_t index, struct output *text) {
    const struct table *table = context;
    AUTO_OUTPUT struct output cell = {0};
    for (size_t i = table->cuts.items[index]; i < table->cuts.items[index + 1]; i++) {
        if (i + READ_AHEAD < table->shown.count)
            prefetch_rows(table->shown.items + i);
        columns_print_row(&table->columns, table->shown.items[i], &cell, text);
        if (report_graph_shows(table->rows, table->shown.items[i], &table->options->graph))
            report_graph_print(table->rows, table->shown.items[i], &table->options->graph, text);
    }
}

static void print_rows(struct table *table, struct output *out) {
    vec_push(&table->cuts, 0);
    // A row with a graph is work enough for a slice.
    for (size_t end = 1; end <= table->shown.count; end++)
        if (end == table->shown.count || end - *vec_last(&table->cuts) == ROWS_PER_SLICE ||
            report_graph_shows(table->rows, table->shown.items[end - 1], &table->options->graph))
            vec_push(&table->cuts, end);
    parallel_print(table->rows->profile->workspace->workers, table->cuts.count - 1, print_slice,
                   table, out);
    vec_free(&table->cuts);
}

void report_table_print(const struct rows *rows, const struct row_metrics *metrics,
                        const struct table_options *options, struct output *out) {
    if (options->hierarchy && rows->options.keys.count) {
        report_hierarchy_print(rows, options, out);
        return;
    }
    struct table table = {.rows = rows, .options = options};
    VEC_EACH (row, &rows->rows)
        if ((!options->most_rows || table.shown.count < options->most_rows) &&
            row_is_heavy_enough(rows, row, options->percent_limit))
            vec_push(&table.shown, row);
    table.columns = columns_choose(rows, metrics, options, 0, &table.shown);
    if (!options->quiet)
        columns_print_titles(&table.columns, out);
    print_rows(&table, out);
    columns_deinit(&table.columns);
    vec_free(&table.shown);
}
