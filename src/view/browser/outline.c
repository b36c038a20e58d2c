#include "view/browser/outline.h"

#include "base/text.h"
#include "view/browser/zoom.h"
#include "view/report/table.h"

struct open_mark {
    uint64_t mark;
};

struct row_tree {
    const struct row *row;
    struct calltree *tree;
};

struct outline outline_empty(void) {
    return (struct outline){.open = MAP_OF(struct open_mark, mark),
                            .trees = MAP_OF(struct row_tree, row)};
}

void outline_forget_trees(struct outline *outline) {
    MAP_EACH (struct row_tree, known, &outline->trees)
        calltree_destroy(known->tree);
    map_deinit(&outline->trees);
    outline->lines.count = 0;
}

void outline_deinit(struct outline *outline) {
    outline_forget_trees(outline);
    map_deinit(&outline->open);
    vec_free(&outline->lines);
}

void outline_set_open(struct outline *outline, uint64_t mark, bool open) {
    if (open)
        map_upsert(&outline->open, &mark, NULL);
    else if (map_find(&outline->open, &mark))
        map_remove(&outline->open, &mark);
}

enum tree_direction outline_direction(const struct browser *browser) {
    return browser->options.rows.children ? browser->options.direction : TOWARD_CALLERS;
}

// All of its samples go on to one child.
static bool is_link(const struct call_node *node) {
    return node->child_count == 1 && !weights_any(&node->own);
}

// As in perf, a chain without a fork opens as a whole, and is not indented further.
static void add_children(struct outline *outline, size_t parent, const struct call_node *node,
                         uint64_t mark) {
    for (uint32_t i = 0; i < node->child_count; i++) {
        struct outline_line line = outline->lines.items[parent];
        line.node = &node->children[i];
        line.mark = function_mark(mark, line.node->function);
        line.indent++;
        line.parent = parent;
        calltree_expand(line.tree, line.node);
        line.fold = !line.node->child_count                ? FOLD_NONE
                    : map_find(&outline->open, &line.mark) ? FOLD_OPEN
                                                           : FOLD_CLOSED;
        size_t head = outline->lines.count;
        vec_push(&outline->lines, line);
        if (line.fold != FOLD_OPEN)
            continue;
        line.fold = FOLD_NONE;
        line.parent = head;
        while (is_link(line.node)) {
            line.node = line.node->children;
            line.mark = function_mark(line.mark, line.node->function);
            calltree_expand(line.tree, line.node);
            vec_push(&outline->lines, line);
        }
        add_children(outline, head, line.node, line.mark);
    }
}

static void add_tree(struct outline *outline, const struct browser *browser) {
    struct outline_line *line = vec_last(&outline->lines);
    struct row_tree *known = map_upsert(&outline->trees, &line->row, NULL);
    if (!known->tree)
        known->tree = calltree_of_row(browser->rows, line->row, outline_direction(browser));
    line->tree = known->tree;
    struct call_node *top = calltree_root(known->tree);
    if (top->child_count == 1 && line->row->function &&
        str_equal(top->children->function->label, line->row->function->label)) {
        top = top->children;
        calltree_expand(known->tree, top);
    }
    add_children(outline, outline->lines.count - 1, top, line->mark);
}

static bool is_listed(struct pane *pane, const struct row *row) {
    const struct rows *rows = pane->browser->rows;
    bool found =
        !pane->search.size || (row->function && pane_matches_function(pane, row->function));
    for (size_t i = 0; i < rows->options.keys.count && !found; i++)
        found = pane_matches(pane, row->cells[i]);
    return found && row_is_heavy_enough(rows, row, pane->browser->options.percent_limit) &&
           zoom_shows_row(pane->browser, row);
}

void outline_list(struct outline *outline, struct pane *pane) {
    const struct browser *browser = pane->browser;
    const struct rows *rows = browser->rows;
    outline->lines.count = 0;
    VEC_EACH (row, &rows->rows) {
        if (!is_listed(pane, row))
            continue;
        struct outline_line line = {.row = row, .parent = outline->lines.count};
        for (size_t i = 0; i < rows->options.keys.count; i++)
            line.mark = hash_u64(line.mark) ^ hash_bytes(row->cells[i], strlen(row->cells[i]));
        if (browser->profile->events.items[rows->options.event].has_stacks)
            line.fold = map_find(&outline->open, &line.mark) ? FOLD_OPEN : FOLD_CLOSED;
        vec_push(&outline->lines, line);
        if (line.fold == FOLD_OPEN)
            add_tree(outline, browser);
    }
}
