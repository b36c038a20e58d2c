#include "view/frame_class.h"

#include <linux/perf_event.h>

enum frame_class frame_class_of(const struct function *function) {
    if (function->kind == FUNCTION_MARKER)
        return FRAME_MARKER;
    if (function->cpumode == PERF_RECORD_MISC_KERNEL ||
        function->cpumode == PERF_RECORD_MISC_GUEST_KERNEL)
        return FRAME_KERNEL;
    if (function->kind == FUNCTION_INLINED)
        return FRAME_INLINED;
    return module_is_jit(function->module) ? FRAME_JIT : FRAME_USER;
}

const char *frame_class_name(enum frame_class category) {
    static const char *const names[FRAME_CLASS_COUNT] = {
        [FRAME_USER] = "user",     [FRAME_INLINED] = "inlined", [FRAME_JIT] = "JIT",
        [FRAME_KERNEL] = "kernel", [FRAME_MARKER] = "marker",   [FRAME_THREAD] = "thread"};
    return names[category];
}
