// A flame graph that hangs from the top, one line for each level.
#include "analysis/annotation/hits.h"
#include "base/text.h"
#include "view/browser/pane.h"
#include "view/short_name.h"

struct flame {
    struct pane pane;
    enum tree_direction direction;
    struct calltree *tree;
    VEC(struct call_node *) way; // from the root to the cursor
    u64_vec marks;               // of that way, without the root, to find it again in a new tree
    size_t focus;                // the level of the box that fills the width
    struct scroll levels;
    size_t width; // at the last draw
    double matched_percent;
};

// A node and the columns that it covers.
struct box {
    struct call_node *node;
    double left, right;
};

typedef VEC(struct box) box_vec;

static struct call_node *cursor_node(const struct flame *flame) {
    return *vec_last(&flame->way);
}

static void descend(struct flame *flame, struct call_node *node) {
    calltree_expand(flame->tree, node);
    vec_push(&flame->way, node);
}

static void remember_way(struct flame *flame) {
    flame->marks.count = 0;
    for (size_t i = 1; i < flame->way.count; i++)
        vec_push(&flame->marks, function_mark(0, flame->way.items[i]->function));
    flame->focus = min_u64(flame->focus, flame->way.count - 1);
}

// A stack counts once, however many of its frames match.
static void measure_matches(struct pane *pane) {
    const struct profile *profile = pane->browser->profile;
    uint32_t count = names_function_count(profile->names);
    AUTO_FREE bool *matches = NEW_ARRAY(bool, count);
    for (uint32_t id = 0; id < count; id++)
        matches[id] = pane_matches_function(pane, profile_function(profile, id));
    struct weights matched = {0};
    VEC_EACH (entry, &profile->entries) {
        uint32_t at = 0;
        while (pane->search.size && at < entry->path->depth && !matches[entry->path->functions[at]])
            at++;
        if (at < entry->path->depth && rows_include(pane->browser->rows, entry))
            weights_add(&matched, &entry->weights);
    }
    ((struct flame *)pane)->matched_percent = weights_percent(&matched, pane->browser->rows->total);
}

static void rebuild(struct pane *pane) {
    struct flame *flame = (struct flame *)pane;
    const struct rows_options *rows = &pane->browser->options.rows;
    calltree_destroy(flame->tree);
    flame->tree = calltree_of_event(pane->browser->profile, rows->event, flame->direction,
                                    rows->keep, rows->keep_context);
    flame->way.count = 0;
    descend(flame, calltree_root(flame->tree));
    for (size_t level = 0; level < flame->marks.count && level + 1 == flame->way.count; level++) {
        const struct call_node *parent = cursor_node(flame);
        for (uint32_t i = 0; i < parent->child_count && parent == cursor_node(flame); i++)
            if (function_mark(0, parent->children[i].function) == flame->marks.items[level])
                descend(flame, &parent->children[i]);
    }
    remember_way(flame);
    if (pane->search.size)
        measure_matches(pane);
}

static enum style style_of_function(struct pane *pane, const struct function *function) {
    if (function && pane_matches_function(pane, function))
        return STYLE_MATCH;
    return (enum style)(STYLE_FRAME + (function ? frame_class_of(function) : FRAME_THREAD));
}

static int column_of(double position) {
    return (int)(position + 0.5);
}

static void draw_box(struct flame *flame, struct pen pen, const struct box *box, const char *name) {
    const struct function *function = box->node->function;
    pen.selected = box->node == cursor_node(flame);
    pen.x = column_of(box->left);
    int width = column_of(box->right) - pen.x;
    if (pen.selected && !width) {
        width = 1;
        pen.x -= pen.x == pen.right;
    }
    AUTO_FREE char *label =
        str_format("|%s", text_width(name) < (size_t)width ? name : short_name_base(name));
    pen_cell(&pen, style_of_function(&flame->pane, function), label, width);
}

static void draw_level(struct flame *flame, struct pen pen, const box_vec *boxes) {
    AUTO_VEC string_vec labels = {0};
    VEC_EACH (box, boxes)
        vec_push(&labels, box->node->function ? box->node->function->label : "all");
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    AUTO_FREE const char **names = short_names(labels.items, labels.count, &pool);
    // Backwards, so that a cursor too narrow to see is drawn over its right neighbour.
    for (size_t i = boxes->count; i-- > 0;)
        draw_box(flame, pen, &boxes->items[i], names[i]);
}

// The boxes below those of `level`, but for the ones that are too narrow to see.
static box_vec next_level(struct flame *flame, const box_vec *boxes, size_t level) {
    box_vec next = {0};
    struct call_node *on_way = level + 1 < flame->way.count ? flame->way.items[level + 1] : NULL;
    VEC_EACH (box, boxes) {
        if (level < flame->focus) {
            vec_push(&next, (struct box){on_way, box->left, box->right});
            break;
        }
        calltree_expand(flame->tree, box->node);
        double scale = (box->right - box->left) / (double)max_u64(box->node->total.scaled, 1);
        double left = box->left;
        for (uint32_t i = 0; i < box->node->child_count; i++) {
            struct call_node *child = &box->node->children[i];
            double right = left + scale * (double)child->total.scaled;
            if (right - left >= 1 || child == on_way)
                vec_push(&next, (struct box){child, left, right});
            left = right;
        }
    }
    return next;
}

static void draw_caption(struct flame *flame, struct pen pen) {
    const struct call_node *node = cursor_node(flame);
    double percent = weights_percent(&node->total, flame->pane.browser->rows->total);
    if (flame->pane.search.size)
        pen_printf(&pen, STYLE_MATCH, " %.2f%% matched ", flame->matched_percent);
    pen_printf(&pen, STYLE_HEADING, " %.2f%% %s", percent,
               node->function                       ? node->function->label
               : flame->direction == TOWARD_CALLEES ? "all, from the outermost caller down"
                                                    : "all, from the sampled function down");
    if (node->function)
        pen_printf(&pen, STYLE_FAINT, "%s  %s",
                   node->function->kind == FUNCTION_INLINED ? " (inlined)" : "",
                   node->function->module->name);
}

static void draw(struct pane *pane, struct area area) {
    struct flame *flame = (struct flame *)pane;
    draw_caption(flame, screen_pen(area.screen, area.top));
    area = area_below(area, 1);
    flame->width = (size_t)screen_width(area.screen);
    flame->levels.cursor = flame->way.count - 1;
    size_t end = scroll_fit(&flame->levels, SIZE_MAX, area.height);
    AUTO_VEC box_vec boxes = {0};
    vec_push(&boxes, (struct box){flame->way.items[0], 0, screen_width(area.screen)});
    for (size_t level = 0; level < end && boxes.count; level++) {
        if (level >= flame->levels.top)
            draw_level(flame, screen_pen(area.screen, area.top + (int)(level - flame->levels.top)),
                       &boxes);
        box_vec next = next_level(flame, &boxes, level);
        vec_free(&boxes);
        boxes = next;
    }
}

// Only a single step goes on to a box that is too narrow to see.
static void move_down(struct flame *flame, size_t levels) {
    uint64_t column = flame->way.items[flame->focus]->total.scaled / max_u64(flame->width, 1);
    uint64_t least = levels == 1 ? 0 : column;
    while (levels-- && cursor_node(flame)->child_count &&
           cursor_node(flame)->children->total.scaled >= least)
        descend(flame, cursor_node(flame)->children);
}

// To the next sibling; or else to the nearest cousin, as far down as its branch goes.
static void move_sideways(struct flame *flame, bool right) {
    size_t depth = flame->way.count;
    for (size_t level = depth - 1; level > flame->focus; level--) {
        const struct call_node *parent = flame->way.items[level - 1];
        struct call_node *node = flame->way.items[level];
        if (node == (right ? parent->children + parent->child_count - 1 : parent->children))
            continue;
        flame->way.count = level;
        descend(flame, right ? node + 1 : node - 1);
        move_down(flame, depth - flame->way.count);
        return;
    }
}

static bool press(struct pane *pane, int key) {
    struct flame *flame = (struct flame *)pane;
    size_t level = flame->way.count - 1, page = flame->levels.page;
    if (key == PRESS_UP || key == PRESS_PAGE_UP) {
        flame->way.count -= min_u64(level, key == PRESS_UP ? 1 : page);
    } else if (key == PRESS_DOWN || key == PRESS_PAGE_DOWN || key == ' ') {
        move_down(flame, key == PRESS_DOWN ? 1 : page);
    } else if (key == PRESS_END || key == 'G') {
        move_down(flame, SIZE_MAX);
    } else if (key == PRESS_HOME || key == 'g') {
        flame->way.count = 1;
    } else if (key == PRESS_LEFT || key == PRESS_RIGHT) {
        move_sideways(flame, key == PRESS_RIGHT);
    } else if (key == PRESS_ENTER) {
        flame->focus = level;
        flame->levels.top = level;
    } else if (key == PRESS_ESCAPE && flame->focus && !pane->search.size) {
        flame->focus = flame->levels.top = 0;
    } else if (key == 'c') {
        flame->direction = flame->direction == TOWARD_CALLEES ? TOWARD_CALLERS : TOWARD_CALLEES;
        flame->way.count = 1;
        pane->stale = true;
    } else if (key == 'f') {
        pane->closed = true;
    } else {
        return false;
    }
    remember_way(flame);
    return true;
}

static const struct function *function_at_cursor(struct pane *pane) {
    return cursor_node((struct flame *)pane)->function;
}

static void destroy(struct pane *pane) {
    struct flame *flame = (struct flame *)pane;
    calltree_destroy(flame->tree);
    vec_free(&flame->way);
    vec_free(&flame->marks);
}

void flame_open(struct browser *browser) {
    static const struct key_help keys[] = {
        {"Enter", "widen the box to the whole screen; Esc undoes that"},
        {"c", "start from the sampled functions, or from the outermost callers"},
        {"colours", FRAME_COLOURS_LEGEND ", pink matches the search"},
        {0},
    };
    static const struct pane_kind kind = {
        .hint = "? keys  arrows move  Enter zoom  c invert  / search  a annotate  q back",
        .keys = keys,
        .rebuild = rebuild,
        .draw = draw,
        .press = press,
        .searched = measure_matches,
        .function = function_at_cursor,
        .destroy = destroy};
    struct flame *flame = NEW(struct flame);
    flame->direction = TOWARD_CALLEES;
    browser_push(browser, &flame->pane, &kind);
}
