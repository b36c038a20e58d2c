#include "view/frame_class.h"

#include <linux/perf_event.h>

// The numbers that every colour terminal gives these colours.
enum {
    ANSI_RED = 1,
    ANSI_GREEN = 2,
    ANSI_YELLOW = 3,
    ANSI_CYAN = 6, // its blue is too dark for black text
    ANSI_WHITE = 7
};

static const struct {
    const char *name;
    struct frame_colour colour;
} classes[FRAME_CLASS_COUNT] = {
    [FRAME_USER] = {"user", {{36, 94, 72}, 222, ANSI_YELLOW, "yellow"}},
    [FRAME_INLINED] = {"inlined", {{2, 88, 83}, 217, ANSI_RED, "red"}},
    [FRAME_JIT] = {"JIT", {{152, 48, 68}, 115, ANSI_GREEN, "green"}},
    [FRAME_SCRIPT] = {"script", {{88, 56, 70}, 149, ANSI_GREEN, "green"}},
    [FRAME_KERNEL] = {"kernel", {{212, 82, 78}, 153, ANSI_CYAN, "blue"}},
    [FRAME_MARKER] = {"marker", {{250, 20, 83}, 250, ANSI_WHITE, "grey"}},
    [FRAME_THREAD] = {"thread", {{40, 12, 88}, 253, ANSI_WHITE, "grey"}},
};

enum frame_class frame_class_of(const struct function *function) {
    if (function->kind == FUNCTION_MARKER)
        return FRAME_MARKER;
    if (function->cpumode == PERF_RECORD_MISC_KERNEL ||
        function->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
        return FRAME_KERNEL;
    if (function->kind == FUNCTION_INLINED)
        return FRAME_INLINED;
    if (module_is_script(function->module))
        return FRAME_SCRIPT;
    return module_is_jit(function->module) ? FRAME_JIT : FRAME_USER;
}

const char *frame_class_name(enum frame_class category) {
    return classes[category].name;
}

const struct frame_colour *frame_class_colour(enum frame_class category) {
    return &classes[category].colour;
}
