#include "unwind/derive/instruction.h"

enum {
    X16 = 16,
    X19 = 19,
    FP = 29,
    LR,
    SP,
    PC
};

enum {
    INSTRUCTION_SIZE = 4,
    PUSHED_BY_STUB = 16,
    LONGEST_EDGE = 16 // instructions in a prologue or an epilogue
};

// The second instruction of glibc's lazy binding: stp x8, x9, [sp, #-208]!
#define RESOLVER_SAVES 0xa9b327e8

// 0, which is no instruction, outside the code.
static uint32_t instruction_at(const struct section *code, uint64_t address) {
    struct cursor cursor = section_cursor(code, address);
    return cursor_u32(&cursor);
}

// Pointer authentication keeps a signature in the bits above the address space. The recording does
// not say how large that is, but stacks and libraries lie near its top.
static uint64_t address_mask(uint64_t sp, uint64_t pc) {
    int bits = 64 - __builtin_clzll(sp | pc | 1);
    if (bits != 39 && bits != 42 && bits != 47 && bits != 52)
        bits = 48;
    return (UINT64_C(1) << bits) - 1;
}

static bool signal_return_starts(const struct section *code, uint64_t address) {
    return instruction_at(code, address) == 0xd2801168 &&                  // mov x8, #rt_sigreturn
           instruction_at(code, address + INSTRUCTION_SIZE) == 0xd4000001; // svc #0
}

static bool signal_return(const struct section *code, uint64_t address, struct unwind_rule *rule) {
    // The stack pointer is at a siginfo and then a ucontext, with x0 to x30, sp and pc in a row.
    enum {
        FIRST_SAVED = 128 + 176 + 8
    };
    bool exact = address % INSTRUCTION_SIZE == 0;
    if (exact ? !signal_return_starts(code, address) &&
                    !signal_return_starts(code, address - INSTRUCTION_SIZE)
              : !signal_return_starts(code, address + 1))
        return false;
    *rule = (struct unwind_rule){.kind = RULE_SIGNAL, .cfa = recovery_from_register(SP, 0)};
    for (int32_t number = 0; number <= PC; number++)
        rule->registers[number] = recovery_at_cfa(FIRST_SAVED + 8 * number);
    rule->return_address = rule->registers[PC];
    return true;
}

// What one instruction does to the frame.
struct effect {
    int32_t sp_change;
    int32_t offset; // of the first register moved, from the stack pointer before the instruction
    uint8_t moved[2];
    uint8_t moved_count; // of general registers
    bool loads;
};

static int32_t signed_field(uint32_t instruction, unsigned lowest, unsigned width) {
    return (int32_t)(instruction << (32 - lowest - width)) >> (32 - width);
}

// Loads and stores of 8-byte registers at the stack pointer.
static bool decode_move(uint32_t instruction, struct effect *effect) {
    enum {
        AFTER = 1,
        NEVER,
        BEFORE
    } adjusts;
    int32_t distance;
    bool pair = false, general = !(instruction & 1 << 26);
    if ((instruction >> 5 & 31) != SP)
        return false;
    if ((instruction & 0xfe000000) == 0xa8000000 || (instruction & 0xfe000000) == 0x6c000000) {
        pair = true; // ldp, stp
        adjusts = instruction >> 23 & 3;
        distance = 8 * signed_field(instruction, 15, 7);
    } else if ((instruction & 0xfba00400) == 0xf8000400) { // ldr, str that move the pointer
        adjusts = instruction >> 10 & 3;
        distance = signed_field(instruction, 12, 9);
    } else if ((instruction & 0xfb800000) == 0xf9000000) {
        adjusts = NEVER;
        distance = 8 * (int32_t)(instruction >> 10 & 0xfff);
    } else {
        return false;
    }
    *effect = (struct effect){
        .sp_change = adjusts == AFTER || adjusts == BEFORE ? distance : 0,
        .offset = adjusts == AFTER ? 0 : distance,
        .moved = {instruction & 31, instruction >> 10 & 31},
        .moved_count = (uint8_t)(general ? 1 + pair : 0),
        .loads = instruction & 1 << 22,
    };
    return true;
}

// False for an instruction that has no place in a prologue or an epilogue.
static bool decode(uint32_t instruction, struct effect *effect) {
    *effect = (struct effect){0};
    if ((instruction & 0xfffff01f) == 0xd503201f) // hints: nop, bti, paciasp, autiasp
        return true;
    if ((instruction & 0xbf8003ff) == 0x910003ff) { // add or sub sp, sp, #n
        int32_t size = (int32_t)(instruction >> 10 & 0xfff) << (instruction & 1 << 22 ? 12 : 0);
        effect->sp_change = instruction & 1 << 30 ? -size : size;
        return true;
    }
    return decode_move(instruction, effect);
}

static bool is_return(uint32_t instruction) {
    return instruction == 0xd65f03c0 || (instruction & 0xfffffbff) == 0xd65f0bff; // ret, retaa/b
}

// A jump that follows the undoing of the frame.
static bool is_tail_call(const struct section *code, uint64_t address) {
    uint32_t jump = instruction_at(code, address);
    if ((jump & 0xfc000000) != 0x14000000 && (jump & 0xfffffc1f) != 0xd61f0000) // b, br
        return false;
    bool sp_rose = false, link_loaded = false;
    struct effect effect;
    for (int left = LONGEST_EDGE; left; left--) {
        address -= INSTRUCTION_SIZE;
        if (!decode(instruction_at(code, address), &effect))
            break;
        sp_rose |= effect.sp_change > 0;
        for (int i = 0; i < effect.moved_count; i++)
            link_loaded |= effect.loads && effect.moved[i] == LR;
    }
    return sp_rose && link_loaded;
}

// Runs ahead to the return, if nothing but the undoing of the frame is left.
static bool epilogue(const struct section *code, uint64_t address, struct unwind_rule *rule) {
    int32_t sp = 0;
    rule_at_entry(&aarch64_architecture, rule);
    for (int left = LONGEST_EDGE;
         !is_return(instruction_at(code, address)) && !is_tail_call(code, address); left--) {
        struct effect effect;
        if (!left || !decode(instruction_at(code, address), &effect) ||
            (effect.moved_count && !effect.loads))
            return false;
        for (int32_t i = 0; i < effect.moved_count; i++)
            if (effect.moved[i] != SP) // here that number is the zero register
                rule->registers[effect.moved[i]] = recovery_at_cfa(sp + effect.offset + 8 * i);
        sp += effect.sp_change;
        address += INSTRUCTION_SIZE;
    }
    rule->cfa.offset = sp;
    for (size_t number = 0; number < SP; number++)
        if (rule->registers[number].kind == RECOVER_AT_CFA)
            rule->registers[number].offset -= sp;
    if (rule->registers[LR].kind == RECOVER_AT_CFA)
        rule->return_address = rule->registers[LR];
    return true;
}

static bool sets_frame_pointer(uint32_t instruction) {
    return (instruction & 0xffc003ff) == 0x910003fd; // add x29, sp, #n
}

// On a register and a constant.
static bool is_arithmetic(uint32_t instruction) {
    return (instruction & 0x1c000000) == 0x10000000;
}

// Follows the function from its start, if it has done nothing yet but build its frame.
static bool prologue(const struct section *code, uint64_t address, uint64_t start,
                     struct unwind_rule *rule) {
    if (address - start > (uint64_t)LONGEST_EDGE * INSTRUCTION_SIZE)
        return false;
    rule_at_entry(&aarch64_architecture, rule);
    for (uint64_t at = start; at != address; at += INSTRUCTION_SIZE) {
        uint32_t instruction = instruction_at(code, at);
        struct effect effect;
        bool framed = rule->cfa.source == FP;
        if (!framed && sets_frame_pointer(instruction)) {
            int32_t above = rule->cfa.offset - (int32_t)(instruction >> 10 & 0xfff);
            rule->cfa = recovery_from_register(FP, above);
            rule->registers[FP] = recovery_at_cfa(-above);
        } else if (decode(instruction, &effect) && !effect.loads) {
            rule->cfa.offset -= framed ? 0 : effect.sp_change;
        } else if (!is_arithmetic(instruction) || (!framed && (instruction & 31) == SP)) {
            return false; // arithmetic is how the stack gets aligned
        }
    }
    return true;
}

// glibc's rules for its lazy binding leave out the two words that the stub pushed. That shows as a
// return address above the CFA.
static bool mend_resolver(const struct unwind_rule *table_rule, struct unwind_rule *rule) {
    if (table_rule->kind != RULE_GENERAL || table_rule->cfa.kind != RECOVER_REGISTER ||
        table_rule->cfa.source != SP || table_rule->cfa.offset > INT16_MAX ||
        table_rule->return_address.kind != RECOVER_AT_CFA || table_rule->return_address.offset != 8)
        return false;
    rule_at_entry(&aarch64_architecture, rule);
    if (table_rule->cfa.offset >= 0) { // else they were popped again
        rule->cfa.offset = table_rule->cfa.offset + PUSHED_BY_STUB;
        rule->return_address = recovery_at_cfa(-8);
    }
    return true;
}

// clang before 15 describes a frame only once it is whole, and never its undoing.
static bool mend_cfi(const struct section *code, uint64_t address, uint64_t start,
                     const struct unwind_rule *table_rule, struct unwind_rule *rule) {
    if (mend_resolver(table_rule, rule))
        return true;
    if (address % INSTRUCTION_SIZE || start % INSTRUCTION_SIZE)
        return false;
    if (address == start && instruction_at(code, address + INSTRUCTION_SIZE) == RESOLVER_SAVES) {
        rule_at_entry(&aarch64_architecture, rule);
        rule->cfa.offset = PUSHED_BY_STUB;
        return true;
    }
    bool as_at_entry = table_rule->cfa.kind == RECOVER_REGISTER && table_rule->cfa.source == SP &&
                       table_rule->cfa.offset == 0 &&
                       table_rule->return_address.kind == RECOVER_REGISTER &&
                       table_rule->return_address.source == LR;
    return epilogue(code, address, rule) || (as_at_entry && prologue(code, address, start, rule));
}

static bool stub(const struct section *plt, uint64_t address, struct unwind_rule *rule) {
    enum {
        HEADER_SIZE = 32
    };
    rule_at_entry(&aarch64_architecture, rule);
    // Only the header, which calls the dynamic linker, pushes anything.
    for (uint64_t at = 0; address - plt->address < HEADER_SIZE && at < address - plt->address;
         at += INSTRUCTION_SIZE) {
        struct effect effect;
        if (decode_move(instruction_at(plt, plt->address + at), &effect) && effect.moved[0] == X16)
            rule->cfa.offset -= effect.sp_change;
    }
    return true;
}

const struct architecture aarch64_architecture = {
    .sp = SP,
    .fp = FP,
    .pc = PC,
    .link = LR,
    .word_size = 8,
    .preserved = 0x7ff << X19,
    .sampled_registers = (UINT64_C(1) << (PC + 1)) - 1,
    .from_perf = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                  17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC},
    .address_mask = address_mask,
    .decode = decode_aarch64,
    .signal_return = signal_return,
    .stub = stub,
    .mend_cfi = mend_cfi,
};
