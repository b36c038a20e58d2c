#include "view/report/table.h"

#include <math.h>

#include "base/text.h"

#define RED "\x1b[31m"
#define GREEN "\x1b[32m"
#define PLAIN "\x1b[m"

enum {
    WIDEST_LAST_RULE = 60,
    ROWS_PER_SLICE = 1024,
    SLICES_PER_WAVE = 128
};

struct placed_column {
    struct column column;
    size_t cell;  // of a key, in the row
    size_t width; // of one event's part, where there is one for each
};

// Rows that one worker prints.
struct slice {
    size_t first, end;
    struct output text;
};

struct table {
    const struct rows *rows;
    const struct row_metrics *metrics;
    const struct table_options *options;
    VEC(struct placed_column) columns;
    VEC(const struct row *) shown;
    struct slice slices[SLICES_PER_WAVE];
};

bool row_is_heavy_enough(const struct rows *rows, const struct row *row, double percent_limit) {
    for (uint32_t i = 0; i < rows->options.event_count; i++)
        if (weights_percent(&row->children[i], &rows->total[i]) >= percent_limit)
            return true;
    return false;
}

static void add_column(struct table *table, enum column_kind kind, uint32_t index) {
    VEC_EACH (placed, &table->columns)
        if (placed->column.kind == kind && placed->column.index == index)
            return;
    struct placed_column placed = {.column = {kind, index}};
    while (kind == COLUMN_KEY && table->rows->options.keys.keys[placed.cell] != index)
        placed.cell++;
    vec_push(&table->columns, placed);
    if (table->options->show_time && (kind == COLUMN_CHILDREN || kind == COLUMN_SELF))
        add_column(table, kind == COLUMN_SELF ? COLUMN_TIME : COLUMN_CHILDREN_TIME, 0);
}

static bool any_multiplexed(const struct rows *rows) {
    const struct profile *profile = rows->profile;
    for (uint32_t i = rows->options.event; i < rows->options.event + rows->options.event_count; i++)
        if (i < profile->events.count && profile->events.items[i].multiplexed)
            return true;
    return false;
}

static void choose_columns(struct table *table) {
    const struct table_options *options = table->options;
    const struct rows_options *rows = &table->rows->options;
    VEC_EACH (field, &options->fields)
        if (field->kind != COLUMN_CHILDREN || rows->children)
            add_column(table, field->kind, field->index);
    bool chosen = options->fields.count, scaled = !chosen && any_multiplexed(table->rows);
    if (!chosen && rows->children)
        add_column(table, COLUMN_CHILDREN, 0);
    if (!chosen)
        add_column(table, COLUMN_SELF, 0);
    if (options->show_samples)
        add_column(table, COLUMN_SAMPLES, 0);
    if (options->show_period || scaled)
        add_column(table, COLUMN_PERIOD, 0);
    if (scaled)
        add_column(table, COLUMN_SCALED, 0);
    for (uint32_t i = 0; table->metrics && i < table->metrics->metrics.count; i++)
        add_column(table, COLUMN_METRIC, i);
    for (size_t i = 0; i < rows->keys.count; i++)
        add_column(table, COLUMN_KEY, rows->keys.keys[i]);
}

static const char *title_of(const struct table *table, struct column column) {
    static const char *const titles[] = {"Children", "Time",   "Overhead", "Time",
                                         "Samples",  "Period", "Scaled"};
    if (column.kind == COLUMN_KEY)
        return sort_key_title((enum sort_key)column.index);
    if (column.kind == COLUMN_METRIC)
        return table->metrics->metrics.items[column.index]->name;
    return column.kind == COLUMN_SELF && table->rows->options.children ? "Self"
                                                                       : titles[column.kind];
}

static size_t parts_of(const struct table *table, struct column column) {
    return column.kind < COLUMN_METRIC ? table->rows->options.event_count : 1;
}

// Where the cell is a function's name, the function.
static const struct function *function_in(const struct row *row, struct column column) {
    return column.index == SORT_SYMBOL || column.index == SORT_SYMBOL_FROM ? row->function
           : column.index == SORT_SYMBOL_TO                                ? row->branch_target
                                                                           : NULL;
}

static void write_key(const struct placed_column *placed, const struct row *row,
                      struct output *out) {
    const struct function *function = function_in(row, placed->column);
    const char *cell = row->cells[placed->cell];
    if (function)
        output_bytes(out, (char[]){'[', function_mode_letter(function), ']', ' '}, 4);
    if (placed->column.index == SORT_PID || placed->column.index == SORT_TID)
        output_repeat(out, ' ', 7 - min_u64(strcspn(cell, ":"), 7));
    output_text(out, cell);
    if (placed->column.index == SORT_SYMBOL && row->only_inlined)
        output_str(out, " (inlined)");
}

// printf would take most of the time of a long table.
static void write_fixed(struct output *out, uint64_t units, size_t decimals) {
    uint64_t one = decimals == 2 ? 100 : 1000000;
    output_decimal(out, units / one, 0);
    output_decimal(out, one + units % one, 0);
    out->data[out->size - decimals - 1] = '.';
}

static double share_in(const struct table *table, enum column_kind kind, const struct row *row,
                       size_t event) {
    return weights_percent(kind == COLUMN_SELF ? &row->self[event] : &row->children[event],
                           &table->rows->total[event]);
}

static void write_metric(struct metric_value value, struct output *out) {
    if (isfinite(value.value))
        output_printf(out, "%s%.2f", value.few_samples ? "~" : "", value.value);
    else
        output_char(out, '-');
}

static void write_cell(const struct table *table, const struct placed_column *placed,
                       const struct row *row, size_t event, struct output *out) {
    enum column_kind kind = placed->column.kind;
    const struct weights *weights =
        kind == COLUMN_CHILDREN_TIME ? &row->children[event] : &row->self[event];
    switch (kind) {
    case COLUMN_CHILDREN:
    case COLUMN_SELF:
        write_fixed(out, (uint64_t)llrint(share_in(table, kind, row, event) * 100), 2);
        output_char(out, '%');
        break;
    case COLUMN_CHILDREN_TIME:
    case COLUMN_TIME:
        write_fixed(out, weights->time_ns / 1000 + (weights->time_ns % 1000 >= 500), 6);
        break;
    case COLUMN_SAMPLES:
    case COLUMN_PERIOD:
    case COLUMN_SCALED:
        output_decimal(out,
                       kind == COLUMN_SAMPLES  ? weights->samples
                       : kind == COLUMN_PERIOD ? weights->period
                                               : weights->scaled,
                       0);
        break;
    case COLUMN_METRIC:
        write_metric(row_metrics_at(table->metrics,
                                    (size_t)(row - table->rows->rows.items))[placed->column.index],
                     out);
        break;
    case COLUMN_KEY:
        write_key(placed, row, out);
        break;
    }
}

static size_t least_width(enum column_kind kind) {
    static const size_t widths[] = {8, 11, 8, 11, 12, 12, 12, 7, 0};
    return widths[kind];
}

static void measure(struct table *table, struct placed_column *placed) {
    enum column_kind kind = placed->column.kind;
    bool last = placed == vec_last(&table->columns) && kind == COLUMN_KEY;
    placed->width = max_u64(least_width(kind), text_width(title_of(table, placed->column)));
    if (kind == COLUMN_CHILDREN || kind == COLUMN_SELF)
        return;
    AUTO_OUTPUT struct output cell = {0};
    size_t parts = parts_of(table, placed->column);
    VEC_EACH (row, &table->shown) {
        for (size_t event = 0; event < parts; event++) {
            cell.size = 0;
            write_cell(table, placed, *row, event, &cell);
            placed->width = max_u64(placed->width, text_width(output_string(&cell)) + (parts > 1));
        }
        if (last && placed->width >= WIDEST_LAST_RULE) {
            placed->width = WIDEST_LAST_RULE;
            return;
        }
    }
}

static void print_titles(const struct table *table, struct output *out) {
    const char *separator = table->options->separator;
    output_str(out, "# ");
    VEC_EACH (placed, &table->columns) {
        size_t parts = parts_of(table, placed->column);
        int width = separator ? 0 : (int)(placed->width * parts);
        if (placed->column.kind == COLUMN_KEY)
            width = placed == vec_last(&table->columns) ? 0 : -width;
        for (size_t i = 0; i < (separator ? parts : 1); i++) {
            if (i || placed != table->columns.items)
                output_str(out, separator ? separator : "  ");
            output_text_padded(out, title_of(table, placed->column), width);
        }
    }
    output_char(out, '\n');
    if (separator)
        return;
    VEC_EACH (placed, &table->columns) {
        output_str(out, placed == table->columns.items ? "# " : "  ");
        output_repeat(out, '.', placed->width * parts_of(table, placed->column));
    }
    output_str(out, "\n#\n");
}

// As in perf, a dot stands for the separator inside a cell, so that splitting a line is enough.
static void print_separated(const char *cell, const char *separator, struct output *out) {
    cell += strspn(cell, " ");
    for (const char *found; (found = strstr(cell, separator)); cell = found + strlen(separator)) {
        output_bytes(out, cell, (size_t)(found - cell));
        output_char(out, '.');
    }
    output_str(out, cell);
}

static const char *colour_of(const struct table *table, enum column_kind kind,
                             const struct row *row, size_t event) {
    if (!table->options->colour || (kind != COLUMN_CHILDREN && kind != COLUMN_SELF))
        return NULL;
    double share = share_in(table, kind, row, event);
    return share >= 5 ? RED : share >= 0.5 ? GREEN : NULL;
}

static void print_padded(const struct table *table, const struct placed_column *placed,
                         const char *cell, const char *colour, struct output *out) {
    bool is_key = placed->column.kind == COLUMN_KEY;
    bool open_ended = is_key && placed == vec_last(&table->columns);
    size_t padding = open_ended ? 0 : placed->width - min_u64(text_width(cell), placed->width);
    output_repeat(out, ' ', is_key ? 0 : padding);
    output_str(out, colour ? colour : "");
    output_str(out, cell);
    output_str(out, colour ? PLAIN : "");
    output_repeat(out, ' ', is_key ? padding : 0);
}

static void print_row(const struct table *table, const struct row *row, struct output *cell,
                      struct output *out) {
    const char *separator = table->options->separator;
    VEC_EACH (placed, &table->columns) {
        for (size_t event = 0; event < parts_of(table, placed->column); event++) {
            cell->size = 0;
            write_cell(table, placed, row, event, cell);
            if (separator) {
                output_str(out, event || placed != table->columns.items ? separator : "");
                print_separated(output_string(cell), separator, out);
            } else {
                output_str(out, event ? "" : "  ");
                print_padded(table, placed, output_string(cell),
                             colour_of(table, placed->column.kind, row, event), out);
            }
        }
    }
    output_char(out, '\n');
}

static void print_slice(void *context, size_t index, size_t worker) {
    (void)worker;
    struct table *table = context;
    struct slice *slice = &table->slices[index];
    struct output text = {0};
    AUTO_OUTPUT struct output cell = {0};
    for (size_t i = slice->first; i < slice->end; i++) {
        print_row(table, table->shown.items[i], &cell, &text);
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
    struct table table = {.rows = rows, .metrics = metrics, .options = options};
    VEC_EACH (row, &rows->rows)
        if ((!options->most_rows || table.shown.count < options->most_rows) &&
            row_is_heavy_enough(rows, row, options->percent_limit))
            vec_push(&table.shown, row);
    choose_columns(&table);
    for (size_t i = 0; !options->separator && i < table.columns.count; i++)
        measure(&table, &table.columns.items[i]);
    if (!options->quiet)
        print_titles(&table, out);
    print_rows(&table, out);
    vec_free(&table.columns);
    vec_free(&table.shown);
}
