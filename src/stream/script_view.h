// Chooses what to show of a stack that has both native and script (Python) frames.
//
// The recording holds both in full. The interpreter is the binary whose frame precedes a script
// frame. By default its frames are folded away, so that the time it spends executing a line is
// Self time of that line's function, and an extension hangs directly under the line that called it.
#pragma once

#include "perfdata/script_frames.h"
#include "process/space.h"
#include "stream/stacks.h"

enum frame_view {
    FRAMES_ALL,    // script frames, and native ones other than the interpreter's
    FRAMES_NATIVE, // as if no script frames had been recorded
    FRAMES_SCRIPT  // script frames only; a stack that has none stays as it is
};

// If so, even a view of Self alone needs the whole stack of a sample in this space.
static inline bool space_has_scripts(const struct space *space) {
    return space_find_code(space, SCRIPT_FIRST_ADDRESS) != NULL;
}

// Removes frames from both arrays, which run in step, innermost first. At least one is left.
void script_view_apply(enum frame_view view, const struct stacks *stacks, u32_vec *locations,
                       u64_vec *addresses);
