// Where a 64-bit CPython keeps the few fields that a stack is read from. All that differs between
// versions is here: a table for 3.10 to 3.12, and from 3.13 on the offsets that it publishes.
#pragma once

#include "runtime/runtime.h"

// How frames are tied to the native calls of _PyEval_EvalFrameDefault that execute them.
enum python_frame_style {
    PYTHON_FRAME_OBJECTS, // 3.10: a call for each frame; each links a CFrame on the native stack
    PYTHON_CFRAMES,       // 3.11, 3.12: a call runs many frames, and its CFrame has the innermost
    PYTHON_ENTRY_FRAMES   // later: a call links a dummy frame that lies on the native stack
};

// Offsets in bytes.
struct python_layout {
    enum python_frame_style style;
    uint32_t first_interpreter;
    struct {
        uint32_t next, first_thread;
    } interpreter;
    struct {
        uint32_t next, pthread, frame, cframe;
    } thread;
    struct {
        uint32_t previous, frame;
    } cframe;
    struct {
        uint32_t previous, code, instruction;
        uint32_t bytecode_copy; // free-threaded 3.14 gives each thread its own bytecode; else 0
    } frame;
    struct {
        uint32_t file, name, first_line, line_table, bytecode, bytecode_copies;
    } code;
    struct {
        uint32_t length, ascii_text, other_text;
        uint32_t state, kind_bit; // the bit fields kind:3, compact:1 and ascii:1 start there
    } string;
    struct {
        uint32_t size, data;
    } bytes;
    uint32_t object_type;
};

enum {
    PYTHON_OLDEST_MINOR = 10,
    PYTHON_NEWEST_MINOR = 14
};

// For Python 3.MINOR, whose _PyRuntime is at `runtime`. False for a version that is not known, or
// if the published offsets cannot be read.
bool python_layout_of(unsigned minor, const struct remote_memory *memory, uint64_t runtime,
                      struct python_layout *layout);
