// A64, after the encoding index of Arm's architecture reference manual.
#include "unwind/derive/instruction.h"

enum {
    LR = 30,
    SP = 31 // or the zero register
};

static bool matches(uint32_t word, uint32_t mask, uint32_t value) {
    return (word & mask) == value;
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned width) {
    return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

static void clobber_general(struct stack_instruction *instruction, unsigned number) {
    if (number != SP)
        instruction->clobbered |= UINT64_C(1) << number;
}

static void decode_control(uint32_t word, uint64_t address, struct stack_instruction *instruction) {
    int32_t distance = 0;
    if (matches(word, 0x7c000000, 0x14000000)) { // b, bl
        instruction->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
        distance = signed_field(word, 0, 26);
    } else if (matches(word, 0xff000000, 0x54000000) || matches(word, 0x7c000000, 0x34000000)) {
        instruction->flow = FLOW_BRANCH; // b.cond, cbz, tbz
        distance = signed_field(word, 5, word & 1 << 25 ? 14 : 19);
    } else if (matches(word, 0xfe000000, 0xd6000000)) { // br, blr, ret, and their signed forms
        unsigned kind = word >> 21 & 7;
        instruction->flow = kind == 0   ? FLOW_COMPUTED_JUMP
                            : kind == 1 ? FLOW_CALL
                            : kind == 2 && ((word >> 5 & 31) == LR || word & 1 << 11) ? FLOW_RETURN
                                                                                      : FLOW_TRAP;
        return;
    } else if (matches(word, 0xff000000, 0xd4000000)) {
        instruction->flow = matches(word, 0xffe0001f, 0xd4000001) ? FLOW_SYSTEM_CALL : FLOW_TRAP;
        clobber_general(instruction, 0);
    } else if (matches(word, 0xfff00000, 0xd5300000)) { // mrs
        clobber_general(instruction, word & 31);
    }
    instruction->target = address + (uint64_t)(4 * (int64_t)distance);
}

static void decode_immediate_arithmetic(uint32_t word, struct stack_instruction *instruction) {
    unsigned result = word & 31, source = word >> 5 & 31;
    bool may_write_sp = matches(word, 0x3f000000, 0x11000000) ||
                        (matches(word, 0x1f800000, 0x12000000) && (word >> 29 & 3) != 3);
    if (matches(word, 0xbf800000, 0x91000000)) { // add, sub
        int32_t size = (int32_t)(word >> 10 & 0xfff) << (word & 1 << 22 ? 12 : 0);
        add_operation(instruction, OPERATION_SET, result, source, word & 1 << 30 ? -size : size);
    } else if (matches(word, 0x7fe00000, 0x52800000) && result != SP) { // movz
        add_operation(instruction, OPERATION_CONSTANT, result, result, word >> 5 & 0xffff);
    } else if (may_write_sp) {
        instruction->clobbered = UINT64_C(1) << result;
    } else {
        clobber_general(instruction, result);
    }
}

static void decode_register_arithmetic(uint32_t word, struct stack_instruction *instruction) {
    unsigned result = word & 31, second = word >> 16 & 31;
    if (matches(word, 0xffe0ffe0, 0xaa0003e0) && result != SP) // mov
        add_operation(instruction, second == SP ? OPERATION_CONSTANT : OPERATION_SET, result,
                      second, 0);
    else if (matches(word, 0xbfe0ffff, 0x8b2063ff) && second != SP) // add or sub sp, sp, xN
        add_operation(instruction, OPERATION_ADD, SP, second, word & 1 << 30 ? -1 : 1);
    else if (matches(word, 0x3fe00000, 0x0b200000))
        instruction->clobbered = UINT64_C(1) << result;
    else
        clobber_general(instruction, result);
}

struct access {
    unsigned count; // of registers
    bool loads, is_whole, moves_base, moves_after;
    int32_t distance;
};

// False for the forms that never save or restore a register.
static bool read_access(uint32_t word, struct access *access) {
    unsigned size = word >> 30;
    bool is_vector = word & 1 << 26;
    if (matches(word, 0x3a000000, 0x28000000)) { // ldp, stp
        unsigned mode = word >> 23 & 3;
        int32_t unit = 4 << (is_vector ? size : size >> 1);
        *access = (struct access){2,        word & 1 << 22, size == 2,
                                  mode & 1, mode == 1,      unit * signed_field(word, 15, 7)};
    } else if (matches(word, 0x3b200000, 0x38000000)) { // ldr, str with nine bits of distance
        unsigned mode = word >> 10 & 3;
        *access = (struct access){1,        word >> 22 & 3, size == 3,
                                  mode & 1, mode == 1,      signed_field(word, 12, 9)};
    } else if (matches(word, 0x3b000000, 0x39000000)) {
        *access = (struct access){.count = 1,
                                  .loads = word >> 22 & 3,
                                  .is_whole = size == 3,
                                  .distance = (int32_t)(word >> 10 & 0xfff) << size};
    } else {
        return false;
    }
    if (is_vector || (access->count == 1 && size == 3 && word & 1 << 23)) // or a prefetch
        access->count = 0;
    return true;
}

static void decode_memory(uint32_t word, struct stack_instruction *instruction) {
    unsigned base = word >> 5 & 31, numbers[] = {word & 31, word >> 10 & 31};
    struct access access;
    if (!read_access(word, &access)) {
        bool stores =
            matches(word, 0x3be00c00, 0x38200800) || matches(word, 0x3f400000, 0x08000000);
        if (!(word & 1 << 26) && !stores)
            clobber_general(instruction, numbers[0]);
        return;
    }
    for (unsigned i = 0; i < access.count; i++) {
        if (access.is_whole && numbers[i] != SP && numbers[i] != base)
            add_operation(instruction, access.loads ? OPERATION_LOAD : OPERATION_STORE, numbers[i],
                          base, (access.moves_after ? 0 : access.distance) + 8 * (int32_t)i);
        else if (access.loads)
            clobber_general(instruction, numbers[i]);
    }
    if (access.moves_base)
        add_operation(instruction, OPERATION_SET, base, base, access.distance);
}

// Only a few of these write a general register.
static void decode_vector(uint32_t word, struct stack_instruction *instruction) {
    unsigned conversion = word >> 16 & 7;
    bool converts = matches(word, 0x5f20fc00, 0x1e200000) && conversion != 2 && conversion != 3 &&
                    conversion != 7;
    if (converts || matches(word, 0xbfe0ec00, 0x0e002c00)) // or umov, smov
        clobber_general(instruction, word & 31);
    else if (matches(word, 0xffa0f800, 0x04205000)) // addvl, addpl
        instruction->clobbered = UINT64_C(1) << (word & 31);
}

bool decode_aarch64(const struct section *code, uint64_t address,
                    struct stack_instruction *instruction) {
    struct cursor bytes = section_cursor(code, address);
    uint32_t word = cursor_u32(&bytes);
    if (bytes.failed || address % sizeof word)
        return false;
    *instruction =
        (struct stack_instruction){.size = sizeof word, .is_padding = !word || word == 0xd503201f};
    if (word >> 16 == 0) // udf
        instruction->flow = FLOW_TRAP;
    else if (matches(word, 0x1c000000, 0x14000000))
        decode_control(word, address, instruction);
    else if (matches(word, 0x1c000000, 0x10000000))
        decode_immediate_arithmetic(word, instruction);
    else if (matches(word, 0x0e000000, 0x0a000000))
        decode_register_arithmetic(word, instruction);
    else if (matches(word, 0x0a000000, 0x08000000))
        decode_memory(word, instruction);
    else
        decode_vector(word, instruction);
    return true;
}
