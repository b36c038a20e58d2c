#include "view/browser/browser.h"

#include <unistd.h>

#include "base/text.h"
#include "view/browser/bars.h"
#include "view/browser/clipboard.h"
#include "view/browser/zoom.h"

enum {
    CONTROL_U = 21,
    LONGEST_SEARCH = 256
};

static const struct key_help common_keys[] = {
    {"arrows, h j k l", "move; also PgUp, PgDn, Space, Home or g, End or G"},
    {"< >", "scroll sideways"},
    {"/", "search as you type; Enter keeps it"},
    {"a", "annotate the function"},
    {"w", "show the function's whole name"},
    {"y", "copy that name to the clipboard"},
    {"f", "flame graph"},
    {"t", "zoom to a thread, or back out"},
    {"d", "zoom to the function's binary or library, or back out"},
    {"Tab, Shift-Tab", "next or previous event"},
    {"i", "information on the recording, and all warnings"},
    {"p", "in assay top: pause or resume"},
    {"z", "in assay top: show only the last interval, or let older samples decay"},
    {"Esc", "clear the search, go back, or leave the zoom"},
    {"q", "go back, or quit"},
    {"Q, Ctrl-C", "quit"},
    {0},
};

bool browser_is_possible(void) {
    const char *name = getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && name && *name &&
           !str_equal(name, "dumb");
}

void browser_push(struct browser *browser, struct pane *pane, const struct pane_kind *kind) {
    *pane = (struct pane){.kind = kind, .browser = browser, .stale = true};
    vec_push(&browser->panes, pane);
}

static void pop(struct browser *browser) {
    struct pane *pane = browser->panes.items[--browser->panes.count];
    pane->kind->destroy(pane);
    output_deinit(&pane->search);
    free(pane);
}

void browser_regroup(struct browser *browser) {
    rows_destroy(browser->rows);
    zoom_apply(browser);
    browser->rows = rows_create(browser->profile, &browser->options.rows);
    VEC_EACH (pane, &browser->panes)
        (*pane)->stale = true;
}

void browser_say(struct browser *browser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    free(browser->message);
    browser->message = str_vformat(format, arguments);
    va_end(arguments);
}

static struct pane *front_pane(struct browser *browser) {
    struct pane *pane = *vec_last(&browser->panes);
    if (pane->stale && pane->kind->rebuild)
        pane->kind->rebuild(pane);
    pane->stale = false;
    return pane;
}

static void draw(struct browser *browser, struct screen *screen) {
    struct pane *pane = front_pane(browser);
    for (const char *note; (note = notes_take(browser->profile->workspace->notes));)
        vec_push(&browser->notes, note);
    screen_erase(screen);
    struct area area = bars_draw(pane, screen);
    if (area.height > 0)
        pane->kind->draw(pane, area);
    screen_show(screen);
}

static void switch_event(struct browser *browser, bool forward) {
    struct rows_options *rows = &browser->options.rows;
    uint32_t count = (uint32_t)browser->profile->events.count;
    if (count <= rows->event_count) {
        browser_say(browser, "There is no other event");
        return;
    }
    rows->event = (rows->event + (forward ? rows->event_count : count - 1)) % count;
    rows->event_count = 1;
    if (browser->grouped) {
        const struct profile_event *events = browser->profile->events.items;
        rows->event = events[rows->event].group_leader;
        rows->event_count = (uint32_t)max_u64(events[rows->event].group_size, 1);
    }
    browser_regroup(browser);
}

static void type(struct pane *pane, int key) {
    struct output *search = &pane->search;
    if (key == PRESS_ESCAPE || key == CONTROL_U) {
        search->size = 0;
    } else if (key == PRESS_BACKSPACE) {
        while (search->size && (search->data[--search->size] & 0xc0) == 0x80)
            continue;
    } else if (key >= ' ' && key < PRESS_NOTHING && search->size < LONGEST_SEARCH) {
        output_char(search, (char)key);
    } else if (key > PRESS_NOTHING) {
        pane->kind->press(pane, key);
        return;
    }
    pane->browser->typing = key != PRESS_ENTER && key != PRESS_ESCAPE;
    if (key != PRESS_ENTER)
        pane->kind->searched(pane);
}

static void step_back(struct pane *pane) {
    struct browser *browser = pane->browser;
    if (pane->search.size) {
        type(pane, PRESS_ESCAPE);
    } else if (browser->panes.count > 1) {
        pane->closed = true;
    } else if (zoom_is_set(&browser->zoom)) {
        zoom_clear(&browser->zoom);
        browser_regroup(browser);
    }
}

static bool press_live(struct browser *browser, int key) {
    struct live *live = browser->options.live;
    if (live && key == 'p')
        live_pause(live, !live->paused);
    else if (live && key == 'z')
        live->zero = !live->zero;
    else
        return false;
    return true;
}

// The keys that work in every view of the profile.
static void press_common(struct pane *pane, int key) {
    struct browser *browser = pane->browser;
    const struct function *function = pane->kind->function(pane);
    if (key == '/') {
        type(pane, CONTROL_U);
    } else if (key == '?') {
        help_open(browser, pane->kind->keys, common_keys);
    } else if (key == 'i') {
        facts_open(browser);
    } else if (!browser->profile->events.count) {
        browser_say(browser, "No event was sampled");
    } else if (key == 'a') {
        code_open(browser, function);
    } else if ((key == 'w' || key == 'y') && !function) {
        browser_say(browser, "Put the cursor on a function first");
    } else if (key == 'w') {
        name_open(browser, function);
    } else if (key == 'y') {
        clipboard_copy(function->label);
        browser_say(browser, "Sent to the clipboard, if the terminal allows: %s", function->label);
    } else if (key == 'f') {
        flame_open(browser);
    } else if (key == 't') {
        zoom_toggle_thread(browser, function);
    } else if (key == 'd') {
        zoom_toggle_module(browser, function);
    } else if (key == PRESS_TAB || key == PRESS_BACK_TAB) {
        switch_event(browser, key == PRESS_TAB);
    } else if (!press_live(browser, key)) {
        browser_say(browser, "That key does nothing here; ? lists the keys");
    }
}

static void press_unclaimed(struct pane *pane, int key) {
    if (key == 'q')
        pane->closed = true;
    else if (key == PRESS_ESCAPE || key == PRESS_LEFT)
        step_back(pane);
    else if (pane->kind->keys)
        press_common(pane, key);
}

static void press(struct browser *browser, int key) {
    struct pane *pane = front_pane(browser);
    free(TAKE(browser->message));
    if (key == PRESS_INTERRUPT || (key == 'Q' && !browser->typing))
        browser->quit = true;
    else if (browser->typing)
        type(pane, key);
    else if (!pane->kind->press(pane, key_as_arrow(key)))
        press_unclaimed(pane, key_as_arrow(key));
    if (pane->closed)
        pop(browser);
    browser->quit |= !browser->panes.count;
}

// Returns PRESS_NOTHING if the profile has changed.
static int await_key(struct browser *browser, struct screen *screen) {
    struct live *live = browser->options.live;
    for (;;) {
        bool running = live && live_has_more(live);
        int key = screen_key(screen, running ? 0 : -1);
        if (key != PRESS_NOTHING)
            return key;
        if (running && live_gather(live)) {
            live_refresh(live);
            browser_regroup(browser);
            return PRESS_NOTHING;
        }
    }
}

static struct error *interact(struct browser *browser) {
    AUTO(screen) *screen = NULL;
    TRY(screen_create(&screen));
    while (!browser->quit) {
        // Keys that are waiting come first, so that holding one down builds up no lag.
        int key = screen_key(screen, 0);
        if (key == PRESS_NOTHING) {
            draw(browser, screen);
            key = await_key(browser, screen);
        }
        if (key == PRESS_TERMINATE)
            return error_new("stopped by a signal, or because the terminal has gone");
        // Annotating may download debug info, which draws a progress bar.
        if (key == PRESS_REDRAW || key == 'a')
            screen_distrust(screen);
        if (key != PRESS_NOTHING && key != PRESS_REDRAW)
            press(browser, key);
    }
    return NULL;
}

struct error *browser_run(const struct profile *profile, const struct browser_options *options) {
    struct browser browser = {.profile = profile,
                              .options = *options,
                              .grouped = options->rows.event_count > 1,
                              .relative = options->rows.keep};
    browser.options.rows.event_count = (uint32_t)max_u64(options->rows.event_count, 1);
    browser_regroup(&browser);
    if (options->annotated)
        code_open(&browser, options->annotated);
    if (!browser.panes.count)
        table_open(&browser);
    struct error *error = interact(&browser);
    while (browser.panes.count)
        pop(&browser);
    vec_free(&browser.panes);
    vec_free(&browser.notes);
    rows_destroy(browser.rows);
    zoom_clear(&browser.zoom);
    free(browser.message);
    return error;
}
