#include "view/diff/grid.h"

#include <assert.h>

#include "base/text.h"
#include "view/stat/fields.h"

enum {
    WIDEST_NAME = 40 // a longer one pushes the rest of its row aside
};

void grid_deinit(struct grid *grid) {
    vec_free(&grid->columns);
    vec_free(&grid->cells);
    vec_free(&grid->colours);
    string_pool_deinit(&grid->texts);
}

void grid_add_row(struct grid *grid, const char *colour) {
    assert(grid->cells.count == grid->colours.count * grid->columns.count);
    vec_push(&grid->colours, colour);
}

void grid_add_cell(struct grid *grid, const char *text) {
    struct grid_column *column = &grid->columns.items[grid->cells.count % grid->columns.count];
    column->width = max_u64(column->width, min_u64(text_width(text), WIDEST_NAME));
    vec_push(&grid->cells, string_pool_intern(&grid->texts, text));
}

void markdown_code(struct output *out, const char *text) {
    AUTO_OUTPUT struct output safe = {0};
    output_text(&safe, *text ? text : " ");
    text = output_string(&safe);
    size_t ticks = 0;
    for (const char *at = text; *at; at++)
        ticks = max_u64(ticks, strspn(at, "`"));
    output_repeat(out, '`', ticks + 1);
    output_repeat(out, ' ', ticks > 0);
    for (const char *at = text; *at; at++) {
        // Renderers disagree on whether a backslash before it would undo the pipe's escape.
        if (*at == '|')
            output_str(out, at > text && at[-1] == '\\' ? " \\" : "\\");
        output_char(out, *at);
    }
    output_repeat(out, ' ', ticks > 0);
    output_repeat(out, '`', ticks + 1);
}

// In these three, `cells` is NULL for the titles.
static void print_aligned(const struct grid *grid, const char *const *cells, struct output *out) {
    AUTO_OUTPUT struct output line = {0};
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        int width = (int)max_u64(column->width, strlen(column->title));
        output_repeat(&line, ' ', (size_t)column->gap);
        output_text_padded(&line, cells ? cells[i] : column->title,
                           column->kind == COLUMN_NUMBER ? width : -width);
    }
    while (line.size && line.data[line.size - 1] == ' ')
        line.size--;
    output_printf(out, "%c%s", cells ? ' ' : '#', output_string(&line));
}

static void print_separated(const struct grid *grid, const char *const *cells,
                            const char *separator, struct output *out) {
    output_str(out, cells ? "" : "# ");
    for (size_t i = 0; i < grid->columns.count; i++) {
        const struct grid_column *column = &grid->columns.items[i];
        output_str(out, i ? separator : "");
        (cells && column->kind == COLUMN_NAME ? field_print_name : field_print)(
            out, cells ? cells[i] : column->title, separator);
    }
}

static void print_markdown(const struct grid *grid, const char *const *cells, struct output *out) {
    for (size_t i = 0; i < grid->columns.count; i++) {
        output_str(out, "| ");
        if (cells && grid->columns.items[i].kind == COLUMN_NAME)
            markdown_code(out, cells[i]);
        else
            output_str(out, cells ? cells[i] : grid->columns.items[i].title);
        output_char(out, ' ');
    }
    output_char(out, '|');
    if (cells)
        return;
    output_str(out, "\n|");
    VEC_EACH (column, &grid->columns)
        output_str(out, column->kind == COLUMN_NUMBER ? "--:|" : "---|");
}

void grid_print(const struct grid *grid, enum grid_layout layout, const char *separator,
                struct output *out) {
    for (size_t line = 0; line <= grid->colours.count; line++) {
        const char *const *cells =
            line ? grid->cells.items + (line - 1) * grid->columns.count : NULL;
        const char *colour = line && layout == GRID_COLUMNS ? grid->colours.items[line - 1] : NULL;
        if (colour)
            output_printf(out, "\033[%sm", colour);
        if (layout == GRID_COLUMNS)
            print_aligned(grid, cells, out);
        else if (layout == GRID_SEPARATED)
            print_separated(grid, cells, separator, out);
        else
            print_markdown(grid, cells, out);
        output_str(out, colour ? "\033[m\n" : "\n");
    }
}
