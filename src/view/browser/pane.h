// The browser shows a stack of panes, each of which fills the screen. This is what they share.
#pragma once

#include "view/browser/browser.h"
#include "view/browser/screen.h"

// The lines of the screen that a pane draws on.
struct area {
    struct screen *screen;
    int top, height;
};

struct key_help {
    const char *keys, *effect;
};

struct pane;

struct pane_kind {
    const char *hint;            // the main keys, for the bottom line
    const struct key_help *keys; // all of them; ends with {0}; NULL for a menu or a page
    // Called before the first draw, and whenever browser.rows were replaced. The old rows are gone
    // by then, and so are the functions of a live profile. May be NULL.
    void (*rebuild)(struct pane *pane);
    void (*draw)(struct pane *pane, struct area area);
    // False if the key means nothing here.
    bool (*press)(struct pane *pane, int key);
    // These two are for panes that have `keys`. The search has changed:
    void (*searched)(struct pane *pane);
    // The function under the cursor, or NULL.
    const struct function *(*function)(struct pane *pane);
    void (*destroy)(struct pane *pane); // all but the pane's own memory
};

// The first member of each kind's own struct.
struct pane {
    const struct pane_kind *kind;
    struct browser *browser;
    struct output search; // as typed so far
    bool stale;           // it needs a rebuild
    bool closed;
};

// Narrows every view. It names things by value, so that it outlasts a live profile's refreshes.
struct zoom {
    char *module;    // or NULL
    char *comm;      // or NULL
    int32_t tid;     // -1 for every thread of that name
    bool *in_module; // by function id
};

struct browser {
    const struct profile *profile;
    struct browser_options options; // as the user has changed them
    struct zoom zoom;
    struct rows *rows;
    VEC(struct pane *) panes; // the last is shown
    string_vec notes;
    char *message; // shown until the next key
    bool typing;   // into the pane's search
    bool grouped;  // the events of a group are shown side by side
    bool relative; // shares are of what the filters keep
    bool quit;
};

void browser_push(struct browser *browser, struct pane *pane, const struct pane_kind *kind);
// After a change to the options or the zoom.
void browser_regroup(struct browser *browser);
PRINTF_LIKE(2, 3) void browser_say(struct browser *browser, const char *format, ...);

void table_open(struct browser *browser);
void flame_open(struct browser *browser);
void code_open(struct browser *browser, const struct function *function);
void help_open(struct browser *browser, const struct key_help *own, const struct key_help *common);
void facts_open(struct browser *browser);
void name_open(struct browser *browser, const struct function *function);

// A cursor in a list that is longer than the screen.
struct scroll {
    size_t cursor, top;
    size_t page; // lines that were visible at the last draw
    int shift;   // columns scrolled off to the left
};

// Handles the keys that move; false for any other.
bool scroll_press(struct scroll *scroll, size_t count, int key);
// Brings the cursor into the list and into view. Returns the end of what is visible.
size_t scroll_fit(struct scroll *scroll, size_t count, int height);
// For the list's line `index`, which must be visible.
struct pen scroll_pen(const struct scroll *scroll, struct area area, size_t index);

// h, j, k and l as arrows; any other key as it is.
int key_as_arrow(int key);
// Case is ignored. Nothing matches an empty search.
bool pane_matches(struct pane *pane, const char *text);
// By its label or by its name.
bool pane_matches_function(struct pane *pane, const struct function *function);
enum style style_of_share(double percent);
// The same for a function's namesake after a refresh. Chained, it identifies a node of a tree.
uint64_t function_mark(uint64_t parent, const struct function *function);

// Takes the first lines off an area.
static inline struct area area_below(struct area area, int lines) {
    return (struct area){area.screen, area.top + lines, area.height - lines};
}
