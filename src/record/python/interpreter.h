// The Python interpreter of one process. It turns a thread's Python frames into the addresses by
// which a recording holds them, and names each function in the journal when it is first seen.
#pragma once

#include "record/python/binary.h"
#include "record/source/ptrace/memory_map.h"

typedef VEC(struct placed_frame) placed_frame_vec;

struct interpreter;

// Call it whenever the map was read. Makes, keeps or destroys `*interpreter`, which is NULL for a
// process without one. `binaries` is the map for python_binary_of.
void interpreter_update(struct interpreter **interpreter, const struct memory_map *map,
                        struct map *binaries, struct notes *notes);
void interpreter_destroy(struct interpreter *interpreter);

// Fills in what a snapshot says of scripts, and replaces `frames`. Its thread must not be running.
void interpreter_read_stack(struct interpreter *interpreter, const struct remote_memory *memory,
                            struct runtime_thread *thread, struct journal *journal,
                            struct snapshot *snapshot, placed_frame_vec *frames);
