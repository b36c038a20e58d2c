#include "view/browser/zoom.h"

#include "analysis/annotation/hits.h"
#include "base/containers/map.h"
#include "base/text.h"

static bool is_in_module(const struct browser *browser, const struct path *path) {
    const bool *in_module = browser->zoom.in_module;
    if (!browser->options.rows.children)
        return in_module[path->functions[path->self]];
    for (uint32_t i = 0; i < path->depth; i++)
        if (in_module[path->functions[i]])
            return true;
    return false;
}

static bool keeps(void *context, const struct entry *entry) {
    const struct browser *browser = context;
    const struct zoom *zoom = &browser->zoom;
    if (zoom->comm && ((zoom->tid >= 0 && entry->key.tid != zoom->tid) ||
                       !str_equal(entry->key.comm, zoom->comm)))
        return false;
    return !zoom->module || is_in_module(browser, entry->path);
}

void zoom_apply(struct browser *browser) {
    struct zoom *zoom = &browser->zoom;
    uint32_t count = zoom->module ? names_function_count(browser->profile->names) : 0;
    free(zoom->in_module);
    zoom->in_module = NEW_ARRAY(bool, count);
    for (uint32_t id = 0; id < count; id++)
        zoom->in_module[id] =
            str_equal(profile_function(browser->profile, id)->module->name, zoom->module);
    browser->options.rows.keep = zoom_is_set(zoom) || browser->relative ? keeps : NULL;
    browser->options.rows.keep_context = browser;
}

void zoom_clear(struct zoom *zoom) {
    free(zoom->module);
    free(zoom->comm);
    free(zoom->in_module);
    *zoom = (struct zoom){0};
}

bool zoom_shows_row(const struct browser *browser, const struct row *row) {
    return !browser->zoom.module || !row->function || browser->zoom.in_module[row->function->id];
}

void zoom_describe(const struct zoom *zoom, struct output *out) {
    if (zoom->comm && zoom->tid < 0)
        output_printf(out, "all threads named %s", zoom->comm);
    else if (zoom->comm)
        output_printf(out, "thread %s (%d)", zoom->comm, zoom->tid);
    if (zoom->module)
        output_printf(out, "%smodule %s", zoom->comm ? ", " : "", zoom->module);
}

void zoom_toggle_module(struct browser *browser, const struct function *function) {
    if (browser->zoom.module) {
        free(TAKE(browser->zoom.module));
    } else if (function) {
        browser->zoom.module = str_copy(function->module->name);
    } else {
        browser_say(browser, "Put the cursor on a function to zoom to its module");
        return;
    }
    browser_regroup(browser);
}

// One thread, or with a tid of -1 all threads of one name.
struct thread_choice {
    struct thread_key {
        const char *comm;
        int64_t tid;
    } key;
    struct weights weights;
    uint64_t in_function, threads;
};

struct thread_menu {
    struct pane pane;
    struct scroll scroll;
    VEC(struct thread_choice) choices;
    struct weights total;
    struct string_pool comms;
};

static int heaviest_first(const void *a, const void *b) {
    const struct thread_choice *left = a, *right = b;
    int order = compare_u64(right->weights.scaled, left->weights.scaled);
    return order ? order : (left->key.tid > right->key.tid) - (left->key.tid < right->key.tid);
}

static void list_threads(struct thread_menu *menu, const struct rows *rows,
                         const struct function *function) {
    CLEANUP(map_deinit) struct map found = MAP_OF(struct thread_choice, key);
    VEC_EACH (entry, &rows->profile->entries) {
        if (!rows_include(rows, entry))
            continue;
        bool added;
        struct thread_key key = {string_pool_intern(&menu->comms, entry->key.comm), entry->key.tid};
        struct thread_choice *thread = map_upsert(&found, &key, &added);
        weights_add(&thread->weights, &entry->weights);
        if (function && path_position(entry->path, function) < entry->path->depth)
            thread->in_function += entry->weights.scaled;
        if (key.tid < 0)
            continue;
        struct thread_choice *all = map_upsert(&found, &(struct thread_key){key.comm, -1}, NULL);
        weights_add(&all->weights, &entry->weights);
        all->threads += added;
    }
    MAP_EACH (struct thread_choice, choice, &found)
        if (choice->threads != 1)
            vec_push(&menu->choices, *choice);
    vec_sort(&menu->choices, heaviest_first);
    for (size_t i = 0; i < menu->choices.count; i++)
        if (menu->choices.items[i].in_function >
            menu->choices.items[menu->scroll.cursor].in_function)
            menu->scroll.cursor = i;
    menu->total = rows->total[0];
}

static void draw_menu(struct pane *pane, struct area area) {
    struct thread_menu *menu = (struct thread_menu *)pane;
    struct pen heading = screen_pen(area.screen, area.top);
    pen_printf(&heading, STYLE_HEADING, "%9s  %12s  Command", "Share", "Thread");
    area = area_below(area, 1);
    size_t end = scroll_fit(&menu->scroll, menu->choices.count, area.height);
    for (size_t i = menu->scroll.top; i < end; i++) {
        const struct thread_choice *choice = &menu->choices.items[i];
        struct pen pen = scroll_pen(&menu->scroll, area, i);
        double percent = weights_percent(&choice->weights, &menu->total);
        AUTO_FREE char *who = choice->threads ? str_format("all %zu", (size_t)choice->threads)
                                              : str_format("%d", (int)choice->key.tid);
        pen_printf(&pen, style_of_share(percent), "%8.2f%%", percent);
        pen_printf(&pen, STYLE_PLAIN, "  %12s  %s", who, choice->key.comm);
        pen_fill(&pen, STYLE_PLAIN);
    }
}

static bool press_menu(struct pane *pane, int key) {
    struct thread_menu *menu = (struct thread_menu *)pane;
    if (key != PRESS_ENTER || !menu->choices.count)
        return scroll_press(&menu->scroll, menu->choices.count, key);
    const struct thread_key *chosen = &menu->choices.items[menu->scroll.cursor].key;
    pane->browser->zoom.comm = str_copy(chosen->comm);
    pane->browser->zoom.tid = (int32_t)chosen->tid;
    pane->closed = true;
    browser_regroup(pane->browser);
    return true;
}

static void destroy_menu(struct pane *pane) {
    struct thread_menu *menu = (struct thread_menu *)pane;
    vec_free(&menu->choices);
    string_pool_deinit(&menu->comms);
}

void zoom_toggle_thread(struct browser *browser, const struct function *function) {
    static const struct pane_kind kind = {.hint = "Enter zoom to this thread  Esc back",
                                          .draw = draw_menu,
                                          .press = press_menu,
                                          .destroy = destroy_menu};
    if (browser->zoom.comm) {
        free(TAKE(browser->zoom.comm));
        browser_regroup(browser);
        return;
    }
    struct thread_menu *menu = NEW(struct thread_menu);
    list_threads(menu, browser->rows, function);
    browser_push(browser, &menu->pane, &kind);
}
