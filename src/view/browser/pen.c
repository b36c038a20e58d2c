// Draws text on the screen, clipped, and with control characters made harmless.
#include <wchar.h>

#include "base/text.h"
#include "view/browser/screen.h"

struct pen screen_pen(struct screen *screen, int y) {
    return (struct pen){.screen = screen, .y = y, .right = screen_width(screen)};
}

static void put_character(struct pen *pen, enum style style, wchar_t character) {
    // Characters without width include those that turn the direction of the text around.
    int width = wcwidth(character);
    if (width <= 0) {
        character = L'?';
        width = 1;
    }
    if (pen->x >= pen->left && pen->x + width <= pen->right)
        screen_put(pen->screen, pen->y, pen->x, pen->selected ? STYLE_SELECTED : style, character);
    pen->x += width;
}

void pen_text(struct pen *pen, enum style style, const char *text) {
    AUTO_OUTPUT struct output harmless = {0};
    output_text(&harmless, text);
    for (const char *at = output_string(&harmless); *at && pen->x < pen->right;)
        put_character(pen, style, (wchar_t)utf8_next(&at));
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_cell(struct pen *pen, enum style style, const char *text, int width) {
    struct pen inner = *pen;
    pen->x += width;
    if (pen->x < inner.right)
        inner.right = pen->x;
    struct pen background = inner;
    pen_fill(&background, style);
    pen_text(&inner, style, text);
}

void pen_fill(struct pen *pen, enum style style) {
    while (pen->x < pen->right)
        put_character(pen, style, L' ');
}
