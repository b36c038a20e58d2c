// The lines of the table: its rows, and under the open ones their callers or callees.
#pragma once

#include "base/containers/map.h"
#include "view/browser/pane.h"

struct outline_line {
    const struct row *row;
    struct call_node *node; // NULL on the row's own line
    struct calltree *tree;  // of an open row and its nodes
    uint64_t mark;          // the same for this line after a refresh or a zoom
    uint32_t indent;
    size_t parent; // the line that folds it away; a row's is its own
    enum {
        FOLD_NONE,
        FOLD_CLOSED,
        FOLD_OPEN
    } fold;
};

struct outline {
    VEC(struct outline_line) lines;
    struct map open;  // marks
    struct map trees; // by row
};

struct outline outline_empty(void);
void outline_deinit(struct outline *outline);
// Call it when the rows or the direction have changed.
void outline_forget_trees(struct outline *outline);
// Lists the rows that pass the limit, the zoom and the pane's search.
void outline_list(struct outline *outline, struct pane *pane);
// It shows at the next outline_list.
void outline_set_open(struct outline *outline, uint64_t mark, bool open);
// A row of self samples has no callees.
enum tree_direction outline_direction(const struct browser *browser);
