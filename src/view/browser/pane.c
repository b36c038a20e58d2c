#include "view/browser/pane.h"

#include "base/containers/hash.h"

enum {
    SHIFT_STEP = 16,
    MARGIN = 2 // lines kept visible around the cursor
};

int key_as_arrow(int key) {
    return key == 'k'   ? PRESS_UP
           : key == 'j' ? PRESS_DOWN
           : key == 'h' ? PRESS_LEFT
           : key == 'l' ? PRESS_RIGHT
                        : key;
}

bool scroll_press(struct scroll *scroll, size_t count, int key) {
    size_t last = count ? count - 1 : 0, page = max_u64(scroll->page, 1);
    switch (key) {
    case PRESS_UP:
        scroll->cursor -= scroll->cursor > 0;
        break;
    case PRESS_DOWN:
        scroll->cursor++;
        break;
    case PRESS_PAGE_UP:
        scroll->cursor -= min_u64(scroll->cursor, page);
        scroll->top -= min_u64(scroll->top, page);
        break;
    case PRESS_PAGE_DOWN:
    case ' ':
        scroll->cursor += page;
        scroll->top += page;
        break;
    case PRESS_HOME:
    case 'g':
        scroll->cursor = 0;
        break;
    case PRESS_END:
    case 'G':
        scroll->cursor = last;
        break;
    case '<':
        scroll->shift -= scroll->shift ? SHIFT_STEP : 0;
        break;
    case '>':
        scroll->shift += SHIFT_STEP;
        break;
    default:
        return false;
    }
    scroll->cursor = min_u64(scroll->cursor, last);
    return true;
}

size_t scroll_fit(struct scroll *scroll, size_t count, int height) {
    size_t page = scroll->page = height > 0 ? (size_t)height : 0;
    size_t margin = page > 2 * MARGIN ? MARGIN : 0;
    scroll->cursor = min_u64(scroll->cursor, count ? count - 1 : 0);
    size_t needed_end = scroll->cursor + margin + 1;
    scroll->top = max_u64(scroll->top, needed_end - min_u64(needed_end, page));
    scroll->top = min_u64(scroll->top, scroll->cursor - min_u64(scroll->cursor, margin));
    scroll->top = min_u64(scroll->top, count - min_u64(count, page));
    return min_u64(scroll->top + page, count);
}

struct pen scroll_pen(const struct scroll *scroll, struct area area, size_t index) {
    struct pen pen = screen_pen(area.screen, area.top + (int)(index - scroll->top));
    pen.x = -scroll->shift;
    pen.selected = index == scroll->cursor;
    return pen;
}

bool pane_matches(struct pane *pane, const char *text) {
    return pane->search.size && strcasestr(text, output_string(&pane->search));
}

bool pane_matches_function(struct pane *pane, const struct function *function) {
    return pane_matches(pane, function->label) ||
           (function->name != function->label && pane_matches(pane, function->name));
}

enum style style_of_share(double percent) {
    return percent >= 5 ? STYLE_HOT : percent >= 0.5 ? STYLE_WARM : STYLE_PLAIN;
}

uint64_t function_mark(uint64_t parent, const struct function *function) {
    const char *module = function->module->name;
    return hash_u64(hash_u64(parent + function->kind) ^ hash_bytes(module, strlen(module))) ^
           hash_bytes(function->label, strlen(function->label));
}
