#include "view/browser/screen.h"

#include "base/shared_library.h"

struct error *screen_create(struct screen **screen) {
    return shared_library_absent("ncursesw", "the interactive browser (--stdio prints text)");
}

void screen_destroy(struct screen *screen) {
}

// There is never a screen to call the rest with.

int screen_width(const struct screen *screen) {
    abort();
}

int screen_height(const struct screen *screen) {
    abort();
}

int screen_key(struct screen *screen, int timeout_ms) {
    abort();
}

void screen_erase(struct screen *screen) {
    abort();
}

void screen_show(struct screen *screen) {
    abort();
}

void screen_distrust(struct screen *screen) {
    abort();
}

void screen_put(struct screen *screen, int y, int x, enum style style, wchar_t character) {
    abort();
}
