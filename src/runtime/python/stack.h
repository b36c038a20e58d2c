// Reads the Python stack of one native thread.
//
// Each call of the interpreter's loop leaves a struct on the native stack and links it to the
// frames that it executes. Its address, the anchor, places those frames among the native ones
// without any symbol. It also tells which thread state is the thread's own, whatever the process's
// pid namespace and however many interpreters it has: the one whose anchors lie on its stack.
//
// The thread may have stopped at any instruction, so a frame may be half linked. Whatever does not
// lead to a code object is left out.
#pragma once

#include "runtime/python/layout.h"

struct python_reader;

// `runtime` is the address of _PyRuntime in the process.
struct python_reader *python_reader_create(const struct python_layout *layout, uint64_t runtime);
void python_reader_destroy(struct python_reader *reader);
DEFINE_AUTO(python_reader);

// Replaces `frames` with the thread's, innermost first: none if it is not executing Python.
void python_read_stack(struct python_reader *reader, const struct remote_memory *memory,
                       struct runtime_thread *thread, script_frame_vec *frames);
