// Runs machine code symbolically along all of its paths, to learn what it does to the stack.
//
// Each register holds a value in terms of the registers and memory at the origin, where the
// exploration began. Calls are stepped over. Every instruction is run once, in the state of the
// first path to reach it, and paths with fewer calls go first: a call may never return, so what
// follows one is less surely part of the function.
#pragma once

#include "base/containers/map.h"
#include "unwind/derive/instruction.h"

enum {
    MOST_SAVED = 20
};

// Has no padding, and compares as bytes.
struct term {
    uint16_t kind, base; // an enum term_kind, and a register
    int32_t offset;
};

enum term_kind {
    TERM_UNKNOWN,
    TERM_CONSTANT,
    TERM_REGISTER, // what `base` held at the origin, plus `offset`
    TERM_MEMORY    // what the word at that address held at the origin
};

static inline bool term_is_from(struct term term, unsigned base) {
    return term.kind == TERM_REGISTER && term.base == base;
}

static inline bool terms_equal(struct term a, struct term b) {
    return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

struct code_path {
    uint64_t address;
    struct term registers[UNWIND_REGISTERS];
    struct saved_word {
        struct term place, value;
    } saved[MOST_SAVED];
    uint8_t saved_count;
    bool made_system_call;
    // A bit for each remainder, modulo the alignment, that the stack pointer's offset had at a call
    // that may never return.
    uint16_t call_alignments;
    uint32_t calls;
};

struct exploration {
    const struct architecture *architecture;
    const struct section *code;
    uint64_t end;    // of the function, which control does not fall past; or 0
    uint64_t start;  // with `end`: if not 0, jumps out of the function are tail calls
    bool sp_varies;  // two paths reach one instruction with different stack pointers
    bool sp_is_lost; // some path has moved it by an unknown amount

    // explore.c's own.
    VEC(struct code_path) now, after_call;
    struct map visited;
    struct code_path path;
    struct stack_instruction instruction;
    bool is_running;
};

// Set the first members before, and all others to zero.
void exploration_begin(struct exploration *exploration, uint64_t origin);
void exploration_deinit(struct exploration *exploration);
// Adds a path to follow, such as one into a case of a switch.
void exploration_add(struct exploration *exploration, const struct code_path *path);
// The next instruction and the state before it, or false when all paths have ended or too many
// instructions were run. Both are valid until the next call.
bool exploration_next(struct exploration *exploration, const struct code_path **path,
                      const struct stack_instruction **instruction);

// Whether the function at this address returns within a short run that takes no branch. gcc does
// not align the stack for calls to such functions of the same file.
bool function_plainly_returns(const struct architecture *architecture, const struct section *code,
                              uint64_t address);

// Where the path has stored the value that a register had at the origin, or NULL.
const struct term *path_saved_place(const struct code_path *path, unsigned number);
