#include "view/browser/screen.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/file.h"
#include "base/shared_library.h"
#include "base/text.h"

// clang-format off
#define CURSES_FUNCTIONS(X)                                                                        \
    X(newterm) X(endwin) X(delscreen) X(newwin) X(delwin) X(cbreak) X(noecho) X(nonl) X(keypad)    \
    X(nodelay) X(curs_set) X(set_escdelay) X(tigetnum) X(tigetstr) X(start_color) X(init_pair)     \
    X(use_default_colors) X(wgetch) X(resizeterm) X(wresize) X(getmaxx) X(getmaxy) X(werase)       \
    X(wrefresh) X(clearok) X(wattr_set) X(mvwaddnwstr)
// clang-format on

enum {
    ESCAPE_DELAY_MS = 50,
    CONTROL_L = 12,
    DEFAULT_COLOUR = -1
};

// ncurses puts handlers on these, which must not outlast it.
static const int hooked_signals[] = {SIGINT, SIGTERM, SIGTSTP, SIGWINCH};

struct screen {
#define POINTER(name) __typeof__(name) *(name);
    CURSES_FUNCTIONS(POINTER)
    SCREEN *terminal;
    WINDOW *window;
    bool coloured;
    int signals;
    sigset_t old_mask;
    struct sigaction old_actions[COUNT_OF(hooked_signals)];
};

static const struct look {
    attr_t plain, coloured; // without and with colours
    short ink, paper;
    short fine_paper; // where there are 256 colours
} looks[STYLE_COUNT] = {
    [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, DEFAULT_COLOUR, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_BAR] = {A_REVERSE, A_NORMAL, COLOR_WHITE, COLOR_BLUE, 24},
    [STYLE_HEADING] = {A_BOLD, A_BOLD, DEFAULT_COLOUR, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_SELECTED] = {A_REVERSE, A_REVERSE, DEFAULT_COLOUR, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_FAINT] = {A_DIM, A_DIM, DEFAULT_COLOUR, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_HOT] = {A_BOLD, A_NORMAL, COLOR_RED, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_WARM] = {A_NORMAL, A_NORMAL, COLOR_GREEN, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_NOTE] = {A_BOLD, A_NORMAL, COLOR_YELLOW, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_SOURCE] = {A_NORMAL, A_NORMAL, COLOR_CYAN, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_FILE] = {A_BOLD, A_NORMAL, COLOR_MAGENTA, DEFAULT_COLOUR, DEFAULT_COLOUR},
    [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_MAGENTA, 213},
};

static struct look look_of(enum style style) {
    if (style < STYLE_FRAME || style >= STYLE_MATCH)
        return looks[style];
    enum frame_class category = (enum frame_class)(style - STYLE_FRAME);
    const struct frame_colour *colour = frame_class_colour(category);
    return (struct look){category == FRAME_MARKER ? A_DIM : A_NORMAL, A_NORMAL, COLOR_BLACK,
                         colour->terminal_8, colour->terminal_256};
}

static struct error *load_curses(struct screen *screen) {
#define ENTRY(name) LIBRARY_FUNCTION(struct screen, name),
    static const struct library_function functions[] = {CURSES_FUNCTIONS(ENTRY)};
    AUTO_FREE char *soname = str_format("libncursesw.so.%d", NCURSES_VERSION_MAJOR);
    AUTO_FREE char *package = str_format("libncursesw%d", NCURSES_VERSION_MAJOR);
    return shared_library_load(soname, package, functions, COUNT_OF(functions), screen);
}

static void set_up_colours(struct screen *screen) {
    const char *refused = getenv("NO_COLOR");
    int colours = screen->tigetnum("colors");
    screen->coloured = !(refused && *refused) && colours >= 8 && screen->start_color() == OK &&
                       screen->use_default_colors() == OK;
    for (short style = 1; screen->coloured && style < STYLE_COUNT; style++) {
        struct look look = look_of((enum style)style);
        screen->init_pair(style, look.ink, colours >= 256 ? look.fine_paper : look.paper);
    }
}

static void take_signals(struct screen *screen) {
    static const int taken[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        sigaddset(&set, taken[i]);
    pthread_sigmask(SIG_BLOCK, &set, &screen->old_mask);
    for (size_t i = 0; i < COUNT_OF(hooked_signals); i++)
        sigaction(hooked_signals[i], NULL, &screen->old_actions[i]);
    screen->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static struct error *take_terminal(struct screen *screen) {
    const char *name = getenv("TERM");
    screen->terminal = screen->newterm(NULL, stdout, stdin);
    if (!screen->terminal || !screen->tigetstr("cup"))
        return error_new("cannot draw on a terminal of type '%s'; set TERM, or pass --stdio",
                         name ? name : "");
    screen->window = screen->newwin(0, 0, 0, 0);
    if (!screen->window)
        return error_new("cannot draw on a terminal of this size; pass --stdio");
    screen->cbreak();
    screen->noecho();
    screen->nonl();
    screen->curs_set(0);
    screen->set_escdelay(ESCAPE_DELAY_MS);
    screen->keypad(screen->window, true);
    screen->nodelay(screen->window, true);
    set_up_colours(screen);
    return NULL;
}

struct error *screen_create(struct screen **result) {
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_new("the browser needs a terminal for its input and output; pass --stdio");
    AUTO(screen) *screen = NEW(struct screen);
    take_signals(screen);
    if (screen->signals < 0)
        return error_system(errno, "cannot watch for signals");
    TRY(load_curses(screen));
    // ncurses asks the whole process for its character set.
    setlocale(LC_CTYPE, "");
    TRY(take_terminal(screen));
    *result = TAKE(screen);
    return NULL;
}

void screen_destroy(struct screen *screen) {
    if (!screen)
        return;
    if (screen->window)
        screen->delwin(screen->window);
    if (screen->terminal) {
        screen->endwin();
        screen->delscreen(screen->terminal);
    }
    setlocale(LC_CTYPE, "C");
    for (size_t i = 0; i < COUNT_OF(hooked_signals); i++)
        sigaction(hooked_signals[i], &screen->old_actions[i], NULL);
    // A second signal, such as the shell's after the terminal's, must not cut the clean-up short.
    for (struct signalfd_siginfo info; read(screen->signals, &info, sizeof info) > 0;)
        continue;
    close_fd_at(&screen->signals);
    pthread_sigmask(SIG_SETMASK, &screen->old_mask, NULL);
    free(screen);
}

int screen_width(const struct screen *screen) {
    return screen->getmaxx(screen->window);
}

int screen_height(const struct screen *screen) {
    return screen->getmaxy(screen->window);
}

static int key_of_signal(struct screen *screen, uint32_t number) {
    if (number != SIGWINCH)
        return number == SIGINT ? PRESS_INTERRUPT : PRESS_TERMINATE;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col) {
        screen->resizeterm(size.ws_row, size.ws_col);
        screen->wresize(screen->window, size.ws_row, size.ws_col);
    }
    return PRESS_REDRAW;
}

static int typed_key(struct screen *screen) {
    // clang-format off
    static const struct { int code, key; } names[] = {
        {ERR, PRESS_NOTHING},         {KEY_UP, PRESS_UP},           {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},       {KEY_RIGHT, PRESS_RIGHT},     {KEY_PPAGE, PRESS_PAGE_UP},
        {KEY_NPAGE, PRESS_PAGE_DOWN}, {KEY_HOME, PRESS_HOME},       {KEY_END, PRESS_END},
        {KEY_BTAB, PRESS_BACK_TAB},   {KEY_ENTER, PRESS_ENTER},     {'\n', PRESS_ENTER},
        {'\b', PRESS_BACKSPACE},      {CONTROL_L, PRESS_REDRAW},    {KEY_BACKSPACE, PRESS_BACKSPACE},
    };
    // clang-format on
    int code = screen->wgetch(screen->window);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].code == code)
            return names[i].key;
    return code < PRESS_NOTHING ? code : PRESS_REDRAW;
}

int screen_key(struct screen *screen, int timeout_ms) {
    int key = typed_key(screen); // ncurses may have read ahead
    if (key != PRESS_NOTHING)
        return key;
    struct pollfd watched[] = {{screen->signals, POLLIN, 0}, {STDIN_FILENO, POLLIN, 0}};
    if (poll(watched, COUNT_OF(watched), timeout_ms) < 0) // back from Ctrl-Z, perhaps resized
        return key_of_signal(screen, SIGWINCH);
    struct signalfd_siginfo info;
    if (watched[0].revents && read(screen->signals, &info, sizeof info) == sizeof info)
        return key_of_signal(screen, info.ssi_signo);
    if (watched[1].revents & (POLLHUP | POLLERR | POLLNVAL))
        return PRESS_TERMINATE;
    return watched[1].revents ? typed_key(screen) : PRESS_NOTHING;
}

void screen_erase(struct screen *screen) {
    screen->werase(screen->window);
}

void screen_show(struct screen *screen) {
    screen->wrefresh(screen->window);
}

void screen_distrust(struct screen *screen) {
    screen->clearok(screen->window, true);
}

void screen_put(struct screen *screen, int y, int x, enum style style, wchar_t character) {
    struct look look = look_of(style);
    screen->wattr_set(screen->window, screen->coloured ? look.coloured : look.plain,
                      screen->coloured ? (short)style : 0, NULL);
    screen->mvwaddnwstr(screen->window, y, x, &character, 1);
}
