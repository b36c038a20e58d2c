// Machine instructions, decoded only as far as they bear on the stack frame: where control goes,
// how whole registers move to and from memory, and which registers get some other value.
#pragma once

#include "unwind/architecture.h"

enum control_flow {
    FLOW_ON,
    FLOW_SYSTEM_CALL,
    FLOW_CALL,   // `target` is 0 if it is indirect
    FLOW_BRANCH, // to `target`, or on
    // Control does not go on after the rest.
    FLOW_JUMP,
    FLOW_COMPUTED_JUMP, // a switch, or a tail call through a pointer
    FLOW_TAIL_CALL,     // through the GOT
    FLOW_RETURN,
    FLOW_TRAP
};

struct operation {
    enum operation_kind {
        OPERATION_SET,      // number = base + offset
        OPERATION_CONSTANT, // number = offset
        OPERATION_ADD,      // number += base * offset, which is 1 or -1
        OPERATION_LOAD,     // number = [base + offset]
        OPERATION_STORE     // [base + offset] = number
    } kind;
    uint8_t number, base; // registers, in DWARF's numbering
    int32_t offset;
};

struct stack_instruction {
    uint8_t size;
    bool is_padding;
    enum control_flow flow;
    uint64_t target;
    uint64_t clobbered; // a bit for each register; applies after the operations
    size_t operation_count;
    struct operation operations[3];
};

static inline bool falls_through(const struct stack_instruction *instruction) {
    return instruction->flow < FLOW_JUMP;
}

static inline void add_operation(struct stack_instruction *instruction, enum operation_kind kind,
                                 unsigned number, unsigned base, int32_t offset) {
    instruction->operations[instruction->operation_count++] =
        (struct operation){kind, (uint8_t)number, (uint8_t)base, offset};
}

// As architecture.decode.
bool decode_x86_64(const struct section *code, uint64_t address,
                   struct stack_instruction *instruction);
bool decode_i386(const struct section *code, uint64_t address,
                 struct stack_instruction *instruction);
bool decode_aarch64(const struct section *code, uint64_t address,
                    struct stack_instruction *instruction);
