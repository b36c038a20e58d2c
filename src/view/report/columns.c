#include "view/report/columns.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "binary/describe.h"

#define RED "\x1b[31m"
#define GREEN "\x1b[32m"
#define PLAIN "\x1b[m"

enum {
    WIDEST_LAST_RULE = 60,
    ROWS_PER_TASK = 1024
};

struct placed_column {
    struct column column;
    size_t cell;   // of a key, in the row
    size_t width;  // of one event's part, where there is one for each
    bool is_fixed; // the user gave the width, so a longer key is cut
};

static void add_column(struct columns *columns, enum column_kind kind, uint32_t index) {
    VEC_EACH (placed, &columns->placed)
        if (placed->column.kind == kind && placed->column.index == index)
            return;
    struct placed_column placed = {.column = {kind, index}};
    while (kind == COLUMN_KEY && columns->rows->options.keys.keys[placed.cell] != index)
        placed.cell++;
    vec_push(&columns->placed, placed);
    if (columns->options->show_time && (kind == COLUMN_CHILDREN || kind == COLUMN_SELF))
        add_column(columns, kind == COLUMN_SELF ? COLUMN_TIME : COLUMN_CHILDREN_TIME, 0);
}

static bool any_multiplexed(const struct rows *rows) {
    const struct profile *profile = rows->profile;
    for (uint32_t i = rows->options.event; i < rows->options.event + rows->options.event_count; i++)
        if (i < profile->events.count && profile->events.items[i].multiplexed)
            return true;
    return false;
}

static void add_shares(struct columns *columns, enum column_kind kind, enum column_kind by_period) {
    add_column(columns, kind, 0);
    if (columns->options->weighting == WEIGH_BY_LATENCY)
        add_column(columns, by_period, 0);
}

static void add_columns(struct columns *columns, size_t first_key) {
    const struct table_options *options = columns->options;
    const struct rows_options *rows = &columns->rows->options;
    VEC_EACH (field, &options->fields) {
        bool of_children = field->kind == COLUMN_CHILDREN || field->kind == COLUMN_CPU_CHILDREN;
        if ((rows->children || !of_children) && !(options->hierarchy && field->kind == COLUMN_KEY))
            add_column(columns, field->kind, field->index);
    }
    bool chosen = columns->placed.count || (options->fields.count && !options->hierarchy);
    bool scaled = !chosen && !options->weighting && any_multiplexed(columns->rows);
    if (!chosen && rows->children)
        add_shares(columns, COLUMN_CHILDREN, COLUMN_CPU_CHILDREN);
    if (!chosen)
        add_shares(columns, COLUMN_SELF, COLUMN_CPU_SELF);
    if (options->show_modes) {
        add_column(columns, COLUMN_KERNEL, 0);
        add_column(columns, COLUMN_USER, 0);
    }
    if (options->show_samples)
        add_column(columns, COLUMN_SAMPLES, 0);
    if (options->show_period || scaled)
        add_column(columns, COLUMN_PERIOD, 0);
    if (scaled)
        add_column(columns, COLUMN_SCALED, 0);
    for (uint32_t i = 0; columns->metrics && i < columns->metrics->metrics.count; i++)
        add_column(columns, COLUMN_METRIC, i);
    for (size_t i = first_key; i < rows->keys.count; i++)
        add_column(columns, COLUMN_KEY, rows->keys.keys[i]);
}

static const char *title_of(const struct columns *columns, struct column column) {
    static const char *const titles[] = {"Children", "Overhead", "Children", "Overhead",
                                         "sys",      "usr",      "Time",     "Time",
                                         "Samples",  "Period",   "Scaled"};
    const struct rows_options *rows = &columns->rows->options;
    if (column.kind == COLUMN_KEY)
        return sort_keys_title(&rows->keys, (enum sort_key)column.index);
    if (column.kind == COLUMN_METRIC)
        return columns->metrics->metrics.items[column.index]->name;
    if (column.kind <= COLUMN_SELF && columns->options->weighting == WEIGH_BY_LATENCY)
        return "Latency";
    bool is_self = column.kind == COLUMN_SELF || column.kind == COLUMN_CPU_SELF;
    return is_self && rows->children ? "Self" : titles[column.kind];
}

static bool is_share(enum column_kind kind) {
    return kind <= COLUMN_USER;
}

static size_t parts_of(const struct columns *columns, struct column column) {
    return column.kind < COLUMN_METRIC ? columns->events.count : 1;
}

const struct function *row_function_in(const struct row *row, enum sort_key key) {
    return key == SORT_SYMBOL || key == SORT_SYMBOL_FROM ? row->function
           : key == SORT_SYMBOL_TO                       ? row->branch_target
                                                         : NULL;
}

static void write_key(const struct columns *columns, const struct placed_column *placed,
                      const struct row *row, struct output *out) {
    const struct function *function = row_function_in(row, placed->column.index);
    const char *cell = row->cells[placed->cell];
    // A Python function's label repeats its file, which is its shared object.
    if (function && module_is_script(function->module) &&
        sort_keys_have(&columns->rows->options.keys, SORT_DSO))
        cell = function->name;
    if (function && columns->options->show_addresses)
        output_printf(out, "%#-18" PRIx64 " ",
                      module_link_address(function->module, function->start));
    if (function)
        output_bytes(out, (char[]){'[', function_mode_letter(function), ']', ' '}, 4);
    if (placed->column.index == SORT_PID || placed->column.index == SORT_TID)
        output_repeat(out, ' ', 7 - min_u64(strcspn(cell, ":"), 7));
    output_text(out, cell);
    if (placed->column.index == SORT_SYMBOL && row->only_inlined)
        output_str(out, " (inlined)");
}

static void write_seconds(uint64_t ns, struct output *out) {
    output_fixed(out, ns / 1000 + (ns % 1000 >= 500), 6);
}

static double share_in(const struct columns *columns, enum column_kind kind, const struct row *row,
                       size_t event) {
    const struct weights *total = &columns->rows->total[event];
    bool of_children = kind == COLUMN_CHILDREN || kind == COLUMN_CPU_CHILDREN;
    struct weights part = of_children ? row->children[event] : row->self[event];
    if (kind == COLUMN_CPU_CHILDREN || kind == COLUMN_CPU_SELF)
        return total->period ? 100.0 * (double)part.period / (double)total->period : 0;
    if (kind == COLUMN_KERNEL)
        part = row->in_kernel[event];
    else if (kind == COLUMN_USER)
        weights_subtract(&part, &row->in_kernel[event]);
    return weights_percent(&part, total);
}

static void write_metric(struct metric_value value, struct output *out) {
    if (isfinite(value.value))
        output_printf(out, "%s%.2f", value.few_samples ? "~" : "", value.value);
    else
        output_char(out, '-');
}

static void write_cell(const struct columns *columns, const struct placed_column *placed,
                       const struct row *row, size_t part, struct output *out) {
    enum column_kind kind = placed->column.kind;
    size_t event = columns->events.items[part];
    const struct weights *weights =
        kind == COLUMN_CHILDREN_TIME ? &row->children[event] : &row->self[event];
    switch (kind) {
    case COLUMN_CHILDREN:
    case COLUMN_SELF:
    case COLUMN_CPU_CHILDREN:
    case COLUMN_CPU_SELF:
    case COLUMN_KERNEL:
    case COLUMN_USER:
        output_percent(out, share_in(columns, kind, row, event));
        break;
    case COLUMN_CHILDREN_TIME:
    case COLUMN_TIME:
        write_seconds(columns->options->weighting == WEIGH_BY_LATENCY ? weights_latency_ns(weights)
                                                                      : weights->time_ns,
                      out);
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
        write_metric(
            row_metrics_at(columns->metrics,
                           (size_t)(row - columns->rows->rows.items))[placed->column.index],
            out);
        break;
    case COLUMN_KEY:
        write_key(columns, placed, row, out);
        break;
    }
}

static size_t least_width(enum column_kind kind) {
    static const size_t widths[] = {8, 8, 8, 8, 8, 8, 11, 11, 12, 12, 12, 7, 0};
    return widths[kind];
}

struct measuring {
    const struct columns *columns;
    const row_list *shown;
    size_t *widths; // for each worker, for each column
};

static size_t widest_cell(const struct columns *columns, const struct placed_column *placed,
                          const struct row *const *rows, size_t count, size_t width) {
    bool last = placed == vec_last(&columns->placed) && placed->column.kind == COLUMN_KEY;
    size_t most = last ? WIDEST_LAST_RULE : SIZE_MAX, parts = parts_of(columns, placed->column);
    AUTO_OUTPUT struct output cell = {0};
    for (size_t i = 0; i < count && width < most; i++)
        for (size_t part = 0; part < parts; part++) {
            cell.size = 0;
            write_cell(columns, placed, rows[i], part, &cell);
            width = max_u64(width, text_width(output_string(&cell)) + (parts > 1));
        }
    return min_u64(width, most);
}

static void measure_rows(void *context, size_t start, size_t end, size_t worker) {
    const struct measuring *measuring = context;
    const struct columns *columns = measuring->columns;
    size_t *widths = measuring->widths + worker * columns->placed.count;
    for (size_t i = 0; i < columns->placed.count; i++) {
        const struct placed_column *placed = &columns->placed.items[i];
        if (!placed->is_fixed && !is_share(placed->column.kind))
            widths[i] = widest_cell(columns, placed, measuring->shown->items + start, end - start,
                                    widths[i]);
    }
}

static void measure(struct columns *columns, const row_list *shown) {
    struct workers *workers = columns->rows->profile->workspace->workers;
    size_t count = columns->placed.count;
    for (size_t i = 0; i < count; i++) {
        struct placed_column *placed = &columns->placed.items[i];
        placed->width = i < MOST_FIXED_WIDTHS ? columns->options->widths[i] : 0;
        placed->is_fixed = placed->width;
        if (!placed->is_fixed)
            placed->width = max_u64(least_width(placed->column.kind),
                                    text_width(title_of(columns, placed->column)));
    }
    AUTO_FREE size_t *widths = NEW_ARRAY(size_t, workers_count(workers) * count);
    workers_for_slices(workers, shown->count, ROWS_PER_TASK, measure_rows,
                       &(struct measuring){columns, shown, widths});
    for (size_t i = 0; i < workers_count(workers) * count; i++)
        columns->placed.items[i % count].width =
            max_u64(columns->placed.items[i % count].width, widths[i]);
}

struct columns columns_choose(const struct rows *rows, const struct row_metrics *metrics,
                              const struct table_options *options, size_t first_key,
                              const row_list *shown) {
    struct columns columns = {.rows = rows, .metrics = metrics, .options = options};
    for (uint32_t event = 0; event < rows->options.event_count; event++)
        if (!options->skip_empty || weights_any(&rows->total[event]))
            vec_push(&columns.events, event);
    if (!columns.events.count)
        vec_push(&columns.events, 0);
    add_columns(&columns, first_key);
    if (!options->separator)
        measure(&columns, shown);
    return columns;
}

void columns_deinit(struct columns *columns) {
    vec_free(&columns->events);
    vec_free(&columns->placed);
}

// How many bytes of the text fit into the column.
static size_t fitting_length(const struct placed_column *placed, const char *text) {
    if (!placed->is_fixed || placed->column.kind != COLUMN_KEY)
        return strlen(text);
    const char *end = text;
    for (size_t width = 0; *end && width < placed->width; width++)
        utf8_next(&end);
    return (size_t)(end - text);
}

void columns_print_titles(const struct columns *columns, struct output *out) {
    const char *separator = columns->options->separator;
    output_str(out, "# ");
    VEC_EACH (placed, &columns->placed) {
        size_t parts = parts_of(columns, placed->column);
        int width = separator ? 0 : (int)(placed->width * parts);
        if (placed->column.kind == COLUMN_KEY)
            width = placed == vec_last(&columns->placed) ? 0 : -width;
        const char *whole = columns->last_title && placed == vec_last(&columns->placed)
                                ? columns->last_title
                                : title_of(columns, placed->column);
        AUTO_FREE char *title = str_copy_n(whole, fitting_length(placed, whole));
        for (size_t i = 0; i < (separator ? parts : 1); i++) {
            if (i || placed != columns->placed.items)
                output_str(out, separator ? separator : "  ");
            output_text_padded(out, title, width);
        }
    }
    output_char(out, '\n');
    if (separator)
        return;
    VEC_EACH (placed, &columns->placed) {
        output_str(out, placed == columns->placed.items ? "# " : "  ");
        output_repeat(out, '.',
                      columns->last_title && placed == vec_last(&columns->placed)
                          ? text_width(columns->last_title)
                          : placed->width * parts_of(columns, placed->column));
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

static const char *colour_of(const struct columns *columns, enum column_kind kind,
                             const struct row *row, size_t part) {
    if (!columns->options->colour || !is_share(kind))
        return NULL;
    double share = share_in(columns, kind, row, columns->events.items[part]);
    return share >= 5 ? RED : share >= 0.5 ? GREEN : NULL;
}

static void print_padded(const struct columns *columns, const struct placed_column *placed,
                         const char *cell, const char *colour, struct output *out) {
    bool is_key = placed->column.kind == COLUMN_KEY;
    bool open_ended = is_key && placed == vec_last(&columns->placed);
    size_t padding = open_ended ? 0 : placed->width - min_u64(text_width(cell), placed->width);
    output_repeat(out, ' ', is_key ? 0 : padding);
    output_str(out, colour ? colour : "");
    output_bytes(out, cell, fitting_length(placed, cell));
    output_str(out, colour ? PLAIN : "");
    output_repeat(out, ' ', is_key ? padding : 0);
}

void columns_print_row(const struct columns *columns, const struct row *row, struct output *scratch,
                       struct output *out) {
    const char *separator = columns->options->separator;
    VEC_EACH (placed, &columns->placed) {
        for (size_t part = 0; part < parts_of(columns, placed->column); part++) {
            scratch->size = 0;
            write_cell(columns, placed, row, part, scratch);
            if (separator) {
                output_str(out, part || placed != columns->placed.items ? separator : "");
                print_separated(output_string(scratch), separator, out);
            } else {
                output_str(out, part ? "" : "  ");
                print_padded(columns, placed, output_string(scratch),
                             colour_of(columns, placed->column.kind, row, part), out);
            }
        }
    }
    output_char(out, '\n');
}
