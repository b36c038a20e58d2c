// What kind of code a frame is: every picture of a profile colours by this.
#pragma once

#include "profile/names.h"

enum frame_class {
    FRAME_USER,
    FRAME_INLINED,
    FRAME_JIT,
    FRAME_KERNEL,
    FRAME_MARKER,
    FRAME_THREAD, // no frame, but the name of the thread at the root of a stack
    FRAME_CLASS_COUNT
};

enum frame_class frame_class_of(const struct function *function);
const char *frame_class_name(enum frame_class category);
