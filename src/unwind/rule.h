// How to step out of the code at one address: a row of DWARF's call frame table. Registers have
// their DWARF numbers. The CFA is the stack pointer as it was before the call.
#pragma once

#include "unwind/unwind.h"

enum {
    UNWIND_REGISTERS = 33 // the general ones and the program counter; others never locate a frame
};

enum recovery_kind {
    RECOVER_SAME,
    RECOVER_UNDEFINED,
    RECOVER_AT_CFA,        // saved at CFA + offset
    RECOVER_CFA_PLUS,      // is CFA + offset
    RECOVER_REGISTER,      // is `source` + offset
    RECOVER_AT_EXPRESSION, // saved where the expression says
    RECOVER_EXPRESSION     // is the expression's value
};

// Where the caller's value of something is. Rules are compared as bytes, so nothing has padding.
struct recovery {
    const uint8_t *expression;
    int32_t offset; // or the size of the expression
    uint16_t kind, source;
};

enum rule_kind {
    RULE_GENERAL,
    RULE_PLAIN,        // see the first members below
    RULE_SIGNAL,       // the "caller" is whatever a signal interrupted
    RULE_OUTERMOST,    // the thread's first function
    RULE_PLANTED,      // the same for a coroutine, whose return address no call has pushed
    RULE_LEAVES_STACK, // the function has moved the stack pointer to another stack
};

struct unwind_rule {
    uint8_t kind;
    // It was read off the instruction at the address, so it is wrong for a return address minus 1.
    bool only_if_exact;
    // The frame pointer points at the caller's, which has the return address above it.
    bool has_frame_record;

    // Nearly all frames are plain: the CFA is a distance from the stack or frame pointer, and all
    // that was saved is at a distance from the CFA. A step then reads only these.
    bool cfa_from_fp;
    int32_t cfa_offset, return_offset;
    int32_t fp_offset; // 0 if it was not saved

    uint64_t changed; // a bit for each register that is not RECOVER_SAME
    struct recovery cfa, return_address, registers[UNWIND_REGISTERS];
};

static inline struct recovery recovery_at_cfa(int32_t offset) {
    return (struct recovery){.kind = RECOVER_AT_CFA, .offset = offset};
}

static inline struct recovery recovery_from_register(uint16_t source, int32_t offset) {
    return (struct recovery){.kind = RECOVER_REGISTER, .source = source, .offset = offset};
}

struct architecture;

// Derives `changed`, `has_frame_record`, the plain members and, if it was left general, the kind.
void rule_finish(struct unwind_rule *rule, const struct architecture *architecture);
