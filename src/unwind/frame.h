// The registers of one frame, and the steps from them to those of its caller.
#pragma once

#include "unwind/architecture.h"

// The copied part of the stack.
struct stack_memory {
    const uint8_t *bytes;
    uint64_t start, size;
    bool is_32_bit;
};

static inline bool stack_read(const struct stack_memory *memory, uint64_t address,
                              uint64_t *value) {
    uint64_t at = address - memory->start;
    if (at >= memory->size || memory->size - at < (memory->is_32_bit ? 4 : 8))
        return false;
    *value = memory->is_32_bit ? load_u32(memory->bytes + at) : load_u64(memory->bytes + at);
    return true;
}

struct unwind_frame {
    uint64_t values[UNWIND_REGISTERS];
    uint64_t known; // a bit for each
};

static inline bool frame_get(const struct unwind_frame *frame, uint64_t number, uint64_t *value) {
    if (number >= UNWIND_REGISTERS || !(frame->known >> number & 1))
        return false;
    *value = frame->values[number];
    return true;
}

static inline void frame_set(struct unwind_frame *frame, unsigned number, uint64_t value) {
    frame->values[number] = value;
    frame->known |= UINT64_C(1) << number;
}

// A value, or why there is none.
struct recovered {
    enum {
        RECOVERED,
        OUTSIDE_COPY, // `value` is the address that could not be read
        NOT_KNOWN     // it needs a register that was lost, or its expression is damaged
    } status;
    uint64_t value;
};

static inline struct recovered recovered_from(const struct stack_memory *memory, uint64_t address) {
    struct recovered result = {.status = OUTSIDE_COPY, .value = address};
    if (stack_read(memory, address, &result.value))
        result.status = RECOVERED;
    return result;
}

// `cfa` is what the expression's stack starts with, or NULL.
struct recovered expression_evaluate(const struct recovery *recovery,
                                     const struct unwind_frame *frame,
                                     const struct stack_memory *memory, const uint64_t *cfa);

// Makes the frame into its caller's, and returns the return address. A failure changes nothing.
struct recovered frame_step(struct unwind_frame *frame, const struct unwind_rule *rule,
                            const struct stack_memory *memory,
                            const struct architecture *architecture);
