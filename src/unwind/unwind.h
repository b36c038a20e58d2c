// Walks a stack from registers, a copy of its top, and rules that the caller supplies. It does no
// I/O. A walk that cannot be sure of a caller ends and says why: a wrong stack that is counted as
// complete is worse than a broken one.
#pragma once

#include "base/containers/vec.h"

// Recordings store these numbers: add new ones at the end.
enum stack_end {
    STACK_COMPLETE,       // it reaches the thread's first function
    STACK_COPY_TOO_SHORT, // the caller's frame lies past the bytes that were copied
    STACK_NO_RULES,       // the last frame's code has no CFI, and nothing else leads out of it
    STACK_BINARY_MISSING, // the last frame's binary could not be found
    STACK_NO_MAPPING,     // the last address is in no known mapping
    STACK_CORRUPT,        // the rules led somewhere impossible
    STACK_TOO_DEEP,
    STACK_COPY_DROPPED, // the recorder gave up the copy under pressure, or the kernel made none
    STACK_UNREADABLE,   // the kernel's copy stopped at a page that was untouched or swapped out
    STACK_SWITCHED,     // the callers are on another stack, as under sigaltstack or Go's scheduler
    STACK_END_COUNT
};

enum {
    UNWIND_MOST_FRAMES = 4096
};

// How to step out of the code at one address. Never changes once made.
struct unwind_rule;

// The register from which a derived rule should find the frame.
enum rule_basis {
    BASIS_ANY,
    BASIS_FRAME_POINTER, // if the function sets one up
    BASIS_STACK_POINTER
};

// What the code before a supposed return address is.
enum return_site {
    SITE_NO_CALL,
    SITE_DIRECT_CALL,
    SITE_INDIRECT_CALL,
    SITE_UNREADABLE, // it is executable, but generated or from a missing file
    SITE_NO_CODE
};

struct rule_source {
    // The rule from CFI or another table. `address` is inside the instruction: a return address has
    // had 1 taken off. Without a rule it returns NULL and sets `why_not`.
    const struct unwind_rule *(*find)(void *context, uint64_t address, enum stack_end *why_not);
    // The rule that the instructions imply, or NULL. Here a return address is given as it is.
    const struct unwind_rule *(*derive)(void *context, uint64_t address, bool is_return,
                                        enum rule_basis basis);
    enum return_site (*site)(void *context, uint64_t address);
    void *context;
};

struct stack_copy {
    uint16_t machine;         // EM_X86_64, EM_386 or EM_AARCH64
    uint64_t register_mask;   // in perf's numbering for that machine
    const uint8_t *registers; // one u64 for each bit of the mask, lowest first; unaligned
    const uint8_t *bytes;     // from the stack pointer upward
    uint64_t size;
    bool whole_stack; // the copy ended before its room did, so more room would not have helped
    // The return addresses that the kernel found by frame pointer, if it was asked to; unaligned
    // u64.
    const uint8_t *chain;
    size_t chain_length;
    uint64_t *missed; // gets the address past the copy that the walk needed, if any; may be NULL
};

struct unwound_frame {
    uint64_t address;
    uint64_t sp;    // its stack pointer, or 0 if that is not known
    bool is_return; // false for the innermost frame, and for one that a signal interrupted
};

typedef VEC(struct unwound_frame) unwound_frame_vec;

bool unwind_supports(uint16_t machine);
// The user registers that a recording must sample.
uint64_t unwind_register_mask(uint16_t machine);
// Appends the frames, innermost first.
enum stack_end unwind_stack(const struct stack_copy *copy, struct rule_source rules,
                            unwound_frame_vec *frames);
