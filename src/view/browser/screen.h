// The terminal as a grid of text and a source of keys. Nothing else knows of ncurses.
#pragma once

#include "base/output.h"
#include "view/frame_class.h"

enum style {
    STYLE_PLAIN,
    STYLE_BAR,
    STYLE_HEADING,
    STYLE_SELECTED,
    STYLE_FAINT,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_NOTE,
    STYLE_SOURCE,
    STYLE_FILE,
    STYLE_FRAME, // plus an enum frame_class: a box of a flame graph
    STYLE_MATCH = STYLE_FRAME + FRAME_CLASS_COUNT,
    STYLE_COUNT
};

// Anything below 256 is a byte that was typed.
enum key {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\r',
    PRESS_ESCAPE = 27,
    PRESS_BACKSPACE = 127,
    PRESS_NOTHING = 256,
    PRESS_UP,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_REDRAW,    // the size has changed, or Ctrl-L
    PRESS_INTERRUPT, // Ctrl-C
    PRESS_TERMINATE  // a signal to end, or the terminal is gone
};

struct screen;

// Until screen_destroy, the signals that end a program are turned into keys.
MUST_USE struct error *screen_create(struct screen **screen);
// Leaves the terminal as it was found.
void screen_destroy(struct screen *screen);
DEFINE_AUTO(screen);

int screen_width(const struct screen *screen);
int screen_height(const struct screen *screen);
// Waits indefinitely if `timeout_ms` is negative.
int screen_key(struct screen *screen, int timeout_ms);

void screen_erase(struct screen *screen);
void screen_put(struct screen *screen, int y, int x, enum style style, wchar_t character);
void screen_show(struct screen *screen);
// The next screen_show paints everything, in case something else has written to the terminal.
void screen_distrust(struct screen *screen);

// Writes from left to right on one line. What falls outside `left` to `right` is dropped, so `x`
// may start before `left` to scroll sideways.
struct pen {
    struct screen *screen;
    int y, x, left, right;
    bool selected; // STYLE_SELECTED overrides every style
};

struct pen screen_pen(struct screen *screen, int y);
// Any bytes at all: they are only shown.
void pen_text(struct pen *pen, enum style style, const char *text);
PRINTF_LIKE(3, 4) void pen_printf(struct pen *pen, enum style style, const char *format, ...);
// Cut or padded to exactly `width` columns.
void pen_cell(struct pen *pen, enum style style, const char *text, int width);
// Blanks up to the right edge.
void pen_fill(struct pen *pen, enum style style);
