// What the readers of all interpreters have in common. They make no system call: the caller reads
// the process's memory for them, while the thread in question is not running.
#pragma once

#include "base/containers/vec.h"

struct remote_memory {
    // False unless all of it could be read.
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
};

// The 64-bit word at an address, or 0 if it cannot be read.
static inline uint64_t remote_word(const struct remote_memory *memory, uint64_t address) {
    uint64_t word;
    return memory->read(memory->context, address, &word, sizeof word) ? word : 0;
}

// A native thread, in the terms by which an interpreter's record of it can be found.
struct runtime_thread {
    uint64_t stack_start, stack_end; // the part that is in use
    uint64_t thread_pointer;         // the TLS register, or 0 if unknown
    uint64_t state; // the interpreter's record: set by the reader, and a hint the next time
};

struct script_frame {
    // Equal names are equal pointers, and live as long as the reader.
    const char *file, *function;
    uint32_t line; // 0 if unknown
    // An address on the native stack, inside the frame of the call that executes this one.
    uint64_t anchor;
};

typedef VEC(struct script_frame) script_frame_vec;
