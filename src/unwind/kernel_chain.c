// Continues a walk beyond the copied bytes, along the frame-pointer chain that the kernel followed
// for the same sample. That crosses frames larger than the copy, untouched pages, and the switch to
// another stack.
//
// The kernel follows the register whatever it holds, so its chain is used only where two things are
// proved. Replaying its steps in the copy must arrive at the frame pointer of the last good frame.
// And that frame, like each one after it, must keep a frame record: else its caller would be
// skipped.
#include "unwind/walk.h"

// The position in the chain of the return address in the record that the walk's fp points at.
static bool find_in_chain(const struct walk *walk, const struct stack_copy *copy, uint64_t fp,
                          size_t *position) {
    for (*position = 0; *position < copy->chain_length; ++*position) {
        if (fp == walk->at.fp)
            return true;
        uint64_t copied, followed = load_u64(copy->chain + *position * sizeof(uint64_t));
        if (!stack_read(&walk->memory, fp + walk->architecture->word_size, &copied) ||
            ((copied ^ followed) & walk->address_mask) || !stack_read(&walk->memory, fp, &fp))
            break;
    }
    return false;
}

static const struct unwind_rule *any_rule(const struct walk *walk) {
    enum stack_end unused;
    return find_rule(walk, walk->at, &unused) ?: find_derived_rule(walk, BASIS_FRAME_POINTER);
}

static bool keeps_frame_record(const struct walk *walk, const struct unwind_rule *rule) {
    if (!rule) {
        enum stack_end why_not;
        find_rule(walk, walk->at, &why_not);
        return why_not == STACK_NO_RULES && site_of(walk, walk->at.pc) == SITE_UNREADABLE; // JIT
    }
    // Go's functions that switch stacks keep the chain for just this use.
    if (rule->kind == RULE_LEAVES_STACK)
        return walk->at.is_return;
    if (!rule->has_frame_record || rule->kind == RULE_SIGNAL)
        return false;
    // In a prologue the record may have been written before the register points at it.
    bool can_check = walk->at.sp && rule->kind == RULE_PLAIN && !rule->cfa_from_fp;
    return !can_check ||
           walk->at.fp == walk->at.sp + (uint64_t)rule->cfa_offset + (uint64_t)rule->fp_offset;
}

bool follow_kernel_chain(struct walk *walk, const struct stack_copy *copy, uint64_t first_fp,
                         unwound_frame_vec *frames) {
    size_t position;
    if (!find_in_chain(walk, copy, first_fp, &position))
        return false;
    const struct unwind_rule *rule = any_rule(walk);
    for (; position < copy->chain_length && keeps_frame_record(walk, rule); position++) {
        uint64_t pc = load_u64(copy->chain + position * sizeof(uint64_t)) & walk->address_mask;
        walk->at = (struct position){.pc = pc, .is_return = true};
        if (!is_at_return_address(walk))
            break;
        rule = any_rule(walk);
        bool was_planted = rule && (rule->kind == RULE_SIGNAL || rule->kind == RULE_PLANTED);
        vec_push(frames, (struct unwound_frame){.address = pc, .is_return = !was_planted});
        if (rule && is_outermost(rule))
            return true;
    }
    return false;
}
