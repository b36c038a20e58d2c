// What kind of code a frame is, and the colour of each kind. The page, the SVG, the Firefox export
// and the terminal's flame graph all take both from here, so that a colour means one thing.
#pragma once

#include "profile/names.h"

enum frame_class {
    FRAME_USER,
    FRAME_INLINED,
    FRAME_JIT,
    FRAME_SCRIPT, // a function of an interpreted language
    FRAME_KERNEL,
    FRAME_MARKER, // no code, but a remark such as [blocked]
    FRAME_THREAD, // no frame, but the name of the thread at the root of a stack
    FRAME_CLASS_COUNT
};

// A pale colour, for dark text: degrees, and two percentages.
struct tint {
    int hue, saturation, lightness;
};

// One colour, as nearly as each medium can show it.
struct frame_colour {
    struct tint tint;
    short terminal_256, terminal_8;
    const char *firefox; // one of the names that the Firefox Profiler knows
};

#define FRAME_COLOURS_LEGEND "yellow user, red inlined, green JIT or script, blue kernel"

enum frame_class frame_class_of(const struct function *function);
const char *frame_class_name(enum frame_class category);
const struct frame_colour *frame_class_colour(enum frame_class category);
