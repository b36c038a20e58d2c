#include "unwind/frame.h"

static struct recovered recover(const struct recovery *recovery, const struct unwind_frame *frame,
                                const struct stack_memory *memory, const uint64_t *cfa) {
    uint64_t offset = (uint64_t)recovery->offset, base;
    switch (recovery->kind) {
    case RECOVER_AT_CFA:
    case RECOVER_CFA_PLUS:
        if (!cfa)
            break;
        return recovery->kind == RECOVER_AT_CFA ? recovered_from(memory, *cfa + offset)
                                                : (struct recovered){.value = *cfa + offset};
    case RECOVER_REGISTER:
        if (!frame_get(frame, recovery->source, &base))
            break;
        return (struct recovered){.value = base + offset};
    case RECOVER_EXPRESSION:
        return expression_evaluate(recovery, frame, memory, cfa);
    case RECOVER_AT_EXPRESSION: {
        struct recovered place = expression_evaluate(recovery, frame, memory, cfa);
        return place.status == RECOVERED ? recovered_from(memory, place.value) : place;
    }
    default:
        break;
    }
    return (struct recovered){.status = NOT_KNOWN};
}

struct recovered frame_step(struct unwind_frame *frame, const struct unwind_rule *rule,
                            const struct stack_memory *memory,
                            const struct architecture *architecture) {
    struct recovered cfa = recover(&rule->cfa, frame, memory, NULL);
    if (cfa.status != RECOVERED)
        return cfa;
    struct recovered return_address = recover(&rule->return_address, frame, memory, &cfa.value);
    if (return_address.status != RECOVERED)
        return return_address;

    struct unwind_frame caller = *frame;
    frame_set(&caller, architecture->sp, cfa.value);
    for (uint64_t left = rule->changed; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left);
        struct recovered saved = recover(&rule->registers[number], frame, memory, &cfa.value);
        // In an epilogue the rules still point at slots that were popped, below the copy.
        bool popped = saved.status == OUTSIDE_COPY && saved.value < memory->start;
        if (saved.status == RECOVERED)
            frame_set(&caller, number, saved.value);
        else if (!popped)
            caller.known &= ~(UINT64_C(1) << number);
    }
    *frame = caller;
    return return_address;
}
