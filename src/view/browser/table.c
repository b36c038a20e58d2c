// The first pane: the rows of a report, which open into call trees.
#include "base/text.h"
#include "view/browser/outline.h"
#include "view/report/columns.h"
#include "view/short_name.h"

enum {
    SHARE_WIDTH = 9,
    AMOUNT_WIDTH = 13,
    WIDEST_COLUMN = 32,
    MOST_LEVELS_OPENED = 64,
    WIDEST_INDENT = 60
};

struct table {
    struct pane pane;
    struct outline outline;
    struct scroll scroll;
    uint64_t cursor_mark; // 0 keeps the cursor on the first line
    bool is_placed;       // the cursor has had its first place
    int widths[SORT_KEY_COUNT];
};

static struct outline_line *cursor_line(struct table *table) {
    return table->outline.lines.count ? &table->outline.lines.items[table->scroll.cursor] : NULL;
}

static void measure_columns(struct table *table) {
    const struct sort_keys *keys = &table->pane.browser->options.rows.keys;
    for (size_t i = 0; i + 1 < keys->count; i++) {
        // Rows that are far down must not push the names of the first ones off the screen.
        size_t width = strlen(sort_keys_title(keys, keys->keys[i]));
        size_t end = min_u64(table->outline.lines.count, table->scroll.top + table->scroll.page);
        for (size_t at = table->scroll.top; at < end; at++)
            width = max_u64(width, text_width(table->outline.lines.items[at].row->cells[i]));
        if (keys->keys[i] == SORT_SYMBOL || keys->keys[i] == SORT_SYMBOL_FROM)
            width += strlen("[.] ");
        table->widths[i] = (int)min_u64(max_u64(width, (size_t)table->widths[i]), WIDEST_COLUMN);
    }
}

static void relist(struct pane *pane) {
    struct table *table = (struct table *)pane;
    outline_list(&table->outline, pane);
    table->scroll.cursor = 0;
    for (size_t i = 0; table->cursor_mark && i < table->outline.lines.count; i++)
        if (table->outline.lines.items[i].mark == table->cursor_mark)
            table->scroll.cursor = i;
}

// The rows with the most Children are _start and its like, which only pass everything on.
static void start_below_trunk(struct table *table) {
    const struct browser *browser = table->pane.browser;
    const struct rows_options *rows = &browser->options.rows;
    AUTO(calltree) *tree = calltree_of_event(browser->profile, rows->event, TOWARD_CALLEES,
                                             rows->keep, rows->keep_context);
    const struct function *fork = calltree_end_of_trunk(tree)->function;
    VEC_EACH (line, &table->outline.lines) {
        if (fork && line->row->function && str_equal(line->row->function->label, fork->label)) {
            table->scroll.cursor = (size_t)(line - table->outline.lines.items);
            table->cursor_mark = line->mark;
            return;
        }
    }
}

static void rebuild(struct pane *pane) {
    struct table *table = (struct table *)pane;
    outline_forget_trees(&table->outline);
    relist(pane);
    const struct browser_options *options = &pane->browser->options;
    if (!table->is_placed && options->rows.children && !options->live)
        start_below_trunk(table);
    table->is_placed = true;
}

static void searched(struct pane *pane) {
    struct table *table = (struct table *)pane;
    // Clearing the search stays on what was found.
    bool stays = !pane->search.size && !pane->browser->typing && cursor_line(table);
    table->cursor_mark = stays ? cursor_line(table)->mark : 0;
    relist(pane);
}

static void draw_heading(const struct table *table, struct pen pen) {
    const struct browser *browser = table->pane.browser;
    const struct browser_options *options = &browser->options;
    int shares = SHARE_WIDTH * (int)options->rows.event_count;
    pen.x = 1 - table->scroll.shift;
    if (options->rows.children)
        pen_printf(&pen, STYLE_HEADING, "%*s", shares, "Children");
    pen_printf(&pen, STYLE_HEADING, "%*s", shares, "Self");
    if (options->show_samples)
        pen_printf(&pen, STYLE_HEADING, "%*s", AMOUNT_WIDTH, "Samples");
    if (options->show_time)
        pen_printf(&pen, STYLE_HEADING, "%*s", AMOUNT_WIDTH, "Self time");
    for (size_t i = 0; i < options->rows.keys.count; i++)
        pen_printf(&pen, STYLE_HEADING, "  %-*s", table->widths[i],
                   sort_keys_title(&options->rows.keys, options->rows.keys.keys[i]));
    if (table->outline.trees.count)
        pen_text(&pen, STYLE_FAINT,
                 outline_direction(browser) == TOWARD_CALLERS ? "  (with callers)"
                                                              : "  (with callees)");
}

static void draw_shares(struct pen *pen, const struct rows *rows, const struct weights *weights) {
    for (uint32_t i = 0; i < rows->options.event_count; i++) {
        double percent = weights_percent(&weights[i], &rows->total[i]);
        pen_printf(pen, style_of_share(percent), "%*.2f%%", SHARE_WIDTH - 1, percent);
    }
}

static char *cell_text(const struct row *row, size_t column, enum sort_key key, const char *name) {
    const struct function *function = row_function_in(row, key);
    if (!function)
        return str_copy(row->cells[column]);
    return str_format("[%c] %s%s", function_mode_letter(function),
                      key == SORT_SYMBOL_TO ? row->cells[column] : name,
                      function->kind == FUNCTION_INLINED ? " (inlined)" : "");
}

static char fold_sign(const struct outline_line *line) {
    return (char)(line->fold == FOLD_OPEN ? '-' : line->fold == FOLD_CLOSED ? '+' : ' ');
}

static void draw_row(const struct table *table, struct pen *pen, const struct outline_line *line,
                     const char *name) {
    const struct browser *browser = table->pane.browser;
    const struct row *row = line->row;
    pen_printf(pen, STYLE_PLAIN, "%c", fold_sign(line));
    if (browser->options.rows.children)
        draw_shares(pen, browser->rows, row->children);
    draw_shares(pen, browser->rows, row->self);
    uint64_t self_ns = browser->options.weighting == WEIGH_BY_LATENCY
                           ? weights_latency_ns(row->self)
                           : row->self->time_ns;
    AUTO_OUTPUT struct output amounts = {0};
    if (browser->options.show_samples)
        output_grouped(&amounts, row->self->samples, AMOUNT_WIDTH);
    if (browser->options.show_time)
        output_printf(&amounts, "%*.1f ms", AMOUNT_WIDTH - 3, (double)self_ns / 1e6);
    pen_text(pen, STYLE_PLAIN, output_string(&amounts));
    const struct sort_keys *keys = &browser->options.rows.keys;
    for (size_t i = 0; i < keys->count; i++) {
        AUTO_FREE char *text = cell_text(row, i, keys->keys[i], name);
        pen_text(pen, STYLE_PLAIN, "  ");
        if (i + 1 < keys->count)
            pen_cell(pen, STYLE_PLAIN, text, table->widths[i]);
        else
            pen_text(pen, STYLE_PLAIN, text);
    }
}

static void draw_node(const struct table *table, struct pen *pen, const struct outline_line *line,
                      const char *name) {
    const struct function *function = line->node->function;
    const struct outline_line *parent = &table->outline.lines.items[line->parent];
    pen_printf(pen, STYLE_PLAIN, "%*s%c ", 2 * (int)line->indent + 1, "", fold_sign(line));
    double percent = weights_percent(&line->node->total, table->pane.browser->rows->total);
    if (parent->indent == line->indent)
        pen_printf(pen, STYLE_PLAIN, "%7s", "");
    else
        pen_printf(pen, style_of_share(percent), "%6.2f%%", percent);
    pen_printf(pen, STYLE_PLAIN, " %s", name);
    pen_printf(pen, STYLE_FAINT, "%s  %s", function->kind == FUNCTION_INLINED ? " (inlined)" : "",
               function->module->name);
}

static const char *why_empty(const struct pane *pane) {
    const struct live *live = pane->browser->options.live;
    if (pane->search.size)
        return "Nothing matches the search.";
    if (pane->browser->rows->rows.count)
        return "No row reaches the --percent-limit.";
    return live && !live->ended ? "Waiting for samples." : "No samples.";
}

static const struct function *function_of(const struct outline_line *line) {
    return line->node ? line->node->function : line->row->function;
}

// Shortened as far as leaves them apart from each other.
static const char **visible_names(const struct table *table, size_t end, struct string_pool *pool) {
    AUTO_VEC string_vec labels = {0};
    for (size_t i = table->scroll.top; i < end; i++) {
        const struct function *function = function_of(&table->outline.lines.items[i]);
        // The file in a Python function's label stands beside it anyway.
        vec_push(&labels, !function                            ? ""
                          : module_is_script(function->module) ? function->name
                                                               : function->label);
    }
    return short_names(labels.items, labels.count, pool);
}

static void draw(struct pane *pane, struct area area) {
    struct table *table = (struct table *)pane;
    struct area list = area_below(area, 1);
    size_t end = scroll_fit(&table->scroll, table->outline.lines.count, list.height);
    measure_columns(table);
    draw_heading(table, screen_pen(area.screen, area.top));
    if (!cursor_line(table)) {
        struct pen pen = screen_pen(list.screen, list.top);
        pen_printf(&pen, STYLE_PLAIN, " %s", list.height ? why_empty(pane) : "");
        return;
    }
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    AUTO_FREE const char **names = visible_names(table, end, &pool);
    // Deep in a tree, the view follows the cursor to the right.
    int indent = 2 * (int)cursor_line(table)->indent;
    for (size_t i = table->scroll.top; i < end; i++) {
        const struct outline_line *line = &table->outline.lines.items[i];
        struct pen pen = scroll_pen(&table->scroll, list, i);
        if (line->node) {
            pen.x -= indent > WIDEST_INDENT ? indent - WIDEST_INDENT : 0;
            draw_node(table, &pen, line, names[i - table->scroll.top]);
        } else {
            draw_row(table, &pen, line, names[i - table->scroll.top]);
        }
        pen_fill(&pen, STYLE_PLAIN);
    }
}

static void set_open(struct table *table, bool open) {
    table->cursor_mark = cursor_line(table)->mark;
    outline_set_open(&table->outline, table->cursor_mark, open);
    relist(&table->pane);
}

// Opens, level by level, whatever holds a tenth of the line under the cursor.
static void open_hot_paths(struct table *table) {
    set_open(table, true);
    for (int level = 0, opened = 1; opened && level < MOST_LEVELS_OPENED; level++) {
        const struct outline_line *first = cursor_line(table);
        const struct outline_line *last = vec_last(&table->outline.lines);
        uint64_t least = (first->node ? &first->node->total : first->row->children)->scaled / 10;
        opened = 0;
        for (const struct outline_line *line = first + 1;
             line <= last && line->node && line->parent >= table->scroll.cursor; line++) {
            if (line->fold == FOLD_CLOSED && line->node->total.scaled >= least) {
                outline_set_open(&table->outline, line->mark, true);
                opened++;
            }
        }
        relist(&table->pane);
    }
}

static bool press_on_line(struct table *table, const struct outline_line *line, int key) {
    bool opens = key == PRESS_ENTER || key == PRESS_RIGHT || key == '+' || key == 'e';
    if (key == PRESS_ENTER && !line->node && line->fold == FOLD_NONE)
        code_open(table->pane.browser, line->row->function);
    else if (key == 'e' && line->fold != FOLD_NONE)
        open_hot_paths(table);
    else if (line->fold == FOLD_OPEN && (key == PRESS_ENTER || key == '+' || key == PRESS_LEFT))
        set_open(table, false);
    else if (line->fold == FOLD_CLOSED && opens)
        set_open(table, true);
    else if (key == PRESS_LEFT && line->node)
        table->scroll.cursor = line->parent;
    else
        return opens;
    return true;
}

static bool press_setting(struct table *table, int key) {
    struct browser *browser = table->pane.browser;
    struct browser_options *options = &browser->options;
    if (key == 'n' && !options->live) {
        options->show_samples = !options->show_samples;
    } else if (key == 'T' && !options->live) {
        options->show_time = !options->show_time;
    } else if (key == 's') {
        options->rows.children = !options->rows.children;
        table->cursor_mark = 0;
        browser_regroup(browser);
    } else if (key == 'c' || key == 'C') {
        if (cursor_line(table)) {
            while (cursor_line(table)->node)
                table->scroll.cursor = cursor_line(table)->parent;
            table->cursor_mark = cursor_line(table)->mark;
        }
        if (key == 'C') {
            map_deinit(&table->outline.open);
        } else {
            options->direction =
                outline_direction(browser) == TOWARD_CALLERS ? TOWARD_CALLEES : TOWARD_CALLERS;
            options->rows.children = true;
            outline_set_open(&table->outline, table->cursor_mark, true);
        }
        browser_regroup(browser);
    } else {
        return false;
    }
    return true;
}

static bool press(struct pane *pane, int key) {
    struct table *table = (struct table *)pane;
    if (press_setting(table, key))
        return true;
    bool used = scroll_press(&table->scroll, table->outline.lines.count, key) ||
                (cursor_line(table) && press_on_line(table, cursor_line(table), key));
    const struct outline_line *line = cursor_line(table);
    // At the top, the cursor follows whatever is heaviest, unless the user is working on that.
    bool follows = line && (table->scroll.cursor || line->fold == FOLD_OPEN || !used);
    table->cursor_mark = follows ? line->mark : 0;
    return used;
}

static const struct function *function_at_cursor(struct pane *pane) {
    const struct outline_line *line = cursor_line((struct table *)pane);
    return line ? function_of(line) : NULL;
}

static void destroy(struct pane *pane) {
    outline_deinit(&((struct table *)pane)->outline);
}

void table_open(struct browser *browser) {
    static const struct key_help keys[] = {
        {"Enter, +", "open or close the call tree; without stacks, annotate"},
        {"Right, Left", "open; close, or go to the parent"},
        {"e", "open every path below that holds a tenth of this line"},
        {"C", "close everything"},
        {"c", "switch between callers and callees"},
        {"s", "order by Self, or by Children"},
        {"n, T", "show or hide the columns of samples and of time"},
        {0},
    };
    static const struct pane_kind kind = {
        .hint = "? keys  Enter open  c callers/callees  / search  a annotate  f flame  q quit",
        .keys = keys,
        .rebuild = rebuild,
        .draw = draw,
        .press = press,
        .searched = searched,
        .function = function_at_cursor,
        .destroy = destroy};
    struct table *table = NEW(struct table);
    table->outline = outline_empty();
    browser_push(browser, &table->pane, &kind);
}
