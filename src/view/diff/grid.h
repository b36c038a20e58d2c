// A table of texts, printed in columns for a terminal, with a separator, or as Markdown. Cells may
// hold any bytes: each layout escapes them.
#pragma once

#include "base/containers/string_pool.h"
#include "base/output.h"

enum grid_layout {
    GRID_COLUMNS,
    GRID_SEPARATED,
    GRID_MARKDOWN
};

struct grid_column {
    const char *title;
    enum {
        COLUMN_NUMBER, // aligned to the right
        COLUMN_WORD,   // a word of ours
        COLUMN_NAME    // text from a recording or a user
    } kind;
    int gap;      // spaces before it
    size_t width; // at least
};

// All zeroes is empty. Add all columns, then the cells row by row.
struct grid {
    VEC(struct grid_column) columns;
    string_vec cells;
    string_vec colours; // of each row: an SGR parameter such as "31", or NULL
    struct string_pool texts;
};

#define AUTO_GRID CLEANUP(grid_deinit)
void grid_deinit(struct grid *grid);

void grid_add_row(struct grid *grid, const char *colour);
void grid_add_cell(struct grid *grid, const char *text);
// `separator` is for GRID_SEPARATED.
void grid_print(const struct grid *grid, enum grid_layout layout, const char *separator,
                struct output *out);

// A code span, which may stand in a table.
void markdown_code(struct output *out, const char *text);
