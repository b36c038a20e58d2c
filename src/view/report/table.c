#include "view/report/table.h"

#include "view/report/hierarchy.h"

enum {
    ROWS_PER_SLICE = 1024,
    SLICES_PER_WAVE = 128
};

// Rows that one worker prints.
struct slice {
    size_t first, end;
    struct output text;
};

struct table {
    const struct rows *rows;
    const struct table_options *options;
    struct columns columns;
    row_list shown;
    struct slice slices[SLICES_PER_WAVE];
};

bool row_is_heavy_enough(const struct rows *rows, const struct row *row, double percent_limit) {
    for (uint32_t i = 0; i < rows->options.event_count; i++)
        if (weights_percent(&row->children[i], &rows->total[i]) >= percent_limit)
            return true;
    return false;
}

static void print_slice(void *context, size_t index, size_t worker) {
    (void)worker;
    struct table *table = context;
    struct slice *slice = &table->slices[index];
    struct output text = {0};
    AUTO_OUTPUT struct output cell = {0};
    for (size_t i = slice->first; i < slice->end; i++) {
        columns_print_row(&table->columns, table->shown.items[i], &cell, &text);
        if (report_graph_shows(table->rows, table->shown.items[i], &table->options->graph))
            report_graph_print(table->rows, table->shown.items[i], &table->options->graph, &text);
    }
    slice->text = text;
}

// A row with a graph is work enough for a slice.
static size_t end_of_slice(const struct table *table, size_t first) {
    size_t end = first;
    while (end < table->shown.count && end - first < ROWS_PER_SLICE)
        if (report_graph_shows(table->rows, table->shown.items[end++], &table->options->graph))
            break;
    return end;
}

static void print_rows(struct table *table, struct output *out) {
    for (size_t next = 0; next < table->shown.count && !out->errnum;) {
        size_t count = 0;
        for (; count < SLICES_PER_WAVE && next < table->shown.count;
             next = table->slices[count++].end)
            table->slices[count] = (struct slice){.first = next, .end = end_of_slice(table, next)};
        workers_for(table->rows->profile->workspace->workers, count, print_slice, table);
        for (size_t i = 0; i < count; i++) {
            output_bytes(out, table->slices[i].text.data, table->slices[i].text.size);
            output_deinit(&table->slices[i].text);
        }
    }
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
