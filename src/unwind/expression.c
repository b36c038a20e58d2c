// The DWARF expressions that call frame information may use: DWARF 5, section 2.5.
#include <dwarf.h>

#include "unwind/frame.h"

enum {
    MOST_VALUES = 64,
    MOST_OPERATIONS = 1000 // expressions can loop
};

// Whatever goes wrong fails the cursor.
struct machine {
    struct cursor code;
    const struct unwind_frame *frame;
    const struct stack_memory *memory;
    struct recovered failure;
    uint64_t values[MOST_VALUES];
    size_t count;
};

static void push(struct machine *machine, uint64_t value) {
    if (machine->count < MOST_VALUES)
        machine->values[machine->count++] = value;
    else
        cursor_fail(&machine->code);
}

static uint64_t peek(struct machine *machine, size_t depth) {
    if (depth < machine->count)
        return machine->values[machine->count - 1 - depth];
    cursor_fail(&machine->code);
    return 0;
}

static uint64_t pop(struct machine *machine) {
    uint64_t value = peek(machine, 0);
    machine->count -= machine->count > 0;
    return value;
}

static void push_register(struct machine *machine, uint64_t number) {
    uint64_t value = 0, offset = (uint64_t)cursor_sleb128(&machine->code);
    if (!frame_get(machine->frame, number, &value))
        cursor_fail(&machine->code);
    push(machine, value + offset);
}

static void dereference(struct machine *machine, unsigned size) {
    struct recovered read = recovered_from(machine->memory, pop(machine));
    if (read.status != RECOVERED && !machine->code.failed) {
        machine->failure = read;
        cursor_fail(&machine->code);
    }
    push(machine, size < 8 ? read.value & ((UINT64_C(1) << 8 * size) - 1) : read.value);
}

static void jump_if(struct machine *machine, bool taken) {
    struct cursor *code = &machine->code;
    uint64_t distance = (uint64_t)(int16_t)cursor_u16(code);
    if (taken)
        cursor_seek(code, cursor_offset(code) + distance);
}

// Moves the top value down by `depth` places.
static void sink(struct machine *machine, size_t depth) {
    uint64_t top = peek(machine, 0);
    peek(machine, depth);
    if (machine->code.failed)
        return;
    uint64_t *lowest = &machine->values[machine->count - 1 - depth];
    memmove(lowest + 1, lowest, depth * sizeof *lowest);
    *lowest = top;
}

static bool read_constant(struct cursor *code, uint8_t opcode, uint64_t *value) {
    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        *value = opcode - (unsigned)DW_OP_lit0;
        return true;
    case DW_OP_const1u:
        *value = cursor_u8(code);
        return true;
    case DW_OP_const1s:
        *value = (uint64_t)(int8_t)cursor_u8(code);
        return true;
    case DW_OP_const2u:
        *value = cursor_u16(code);
        return true;
    case DW_OP_const2s:
        *value = (uint64_t)(int16_t)cursor_u16(code);
        return true;
    case DW_OP_const4u:
        *value = cursor_u32(code);
        return true;
    case DW_OP_const4s:
        *value = (uint64_t)cursor_i32(code);
        return true;
    case DW_OP_const8u:
    case DW_OP_const8s:
        *value = cursor_u64(code);
        return true;
    case DW_OP_constu:
        *value = cursor_uleb128(code);
        return true;
    case DW_OP_consts:
        *value = (uint64_t)cursor_sleb128(code);
        return true;
    default:
        return false;
    }
}

static uint64_t combine(struct machine *machine, uint8_t opcode, uint64_t a, uint64_t b) {
    int64_t signed_a = (int64_t)a, signed_b = (int64_t)b;
    switch (opcode) {
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(signed_a >> min_u64(b, 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return signed_a < signed_b;
    case DW_OP_le:
        return signed_a <= signed_b;
    case DW_OP_gt:
        return signed_a > signed_b;
    case DW_OP_ge:
        return signed_a >= signed_b;
    case DW_OP_div:
        if (b)
            return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
        break;
    case DW_OP_mod:
        if (b)
            return a % b;
        break;
    default:
        break;
    }
    cursor_fail(&machine->code);
    return 0;
}

static void operate(struct machine *machine, uint8_t opcode) {
    struct cursor *code = &machine->code;
    uint64_t value;
    switch (opcode) {
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, opcode - (unsigned)DW_OP_breg0);
        break;
    case DW_OP_bregx:
        push_register(machine, cursor_uleb128(code));
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(machine, opcode == DW_OP_deref ? 8 : cursor_u8(code));
        break;
    case DW_OP_dup:
    case DW_OP_over:
        push(machine, peek(machine, opcode == DW_OP_over));
        break;
    case DW_OP_pick:
        push(machine, peek(machine, cursor_u8(code)));
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_swap:
    case DW_OP_rot:
        sink(machine, opcode == DW_OP_swap ? 1 : 2);
        break;
    case DW_OP_neg:
    case DW_OP_abs:
        value = pop(machine);
        push(machine, opcode == DW_OP_neg || (int64_t)value < 0 ? -value : value);
        break;
    case DW_OP_not:
        push(machine, ~pop(machine));
        break;
    case DW_OP_plus_uconst:
        value = pop(machine);
        push(machine, value + cursor_uleb128(code));
        break;
    case DW_OP_skip:
    case DW_OP_bra:
        jump_if(machine, opcode == DW_OP_skip || pop(machine));
        break;
    case DW_OP_nop:
        break;
    default:
        if (!read_constant(code, opcode, &value)) {
            uint64_t top = pop(machine);
            value = combine(machine, opcode, pop(machine), top);
        }
        push(machine, value);
    }
}

struct recovered expression_evaluate(const struct recovery *recovery,
                                     const struct unwind_frame *frame,
                                     const struct stack_memory *memory, const uint64_t *cfa) {
    struct machine machine = {.code = cursor_over(recovery->expression, (size_t)recovery->offset),
                              .frame = frame,
                              .memory = memory,
                              .failure = {.status = NOT_KNOWN}};
    if (cfa)
        push(&machine, *cfa);
    for (int left = MOST_OPERATIONS; cursor_left(&machine.code); left--) {
        if (!left)
            return machine.failure;
        operate(&machine, cursor_u8(&machine.code));
    }
    uint64_t value = pop(&machine);
    return machine.code.failed ? machine.failure : (struct recovered){.value = value};
}
