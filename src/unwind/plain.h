// The step that nearly all frames take, for the full walk and for quicker ones that know no other.
#pragma once

#include "unwind/frame.h"

// A plain step keeps only these up to date.
struct position {
    uint64_t pc, sp, fp;
    bool is_return;
};

struct plain_walk {
    struct position at;
    struct stack_memory memory;
    uint64_t address_mask;
};

// False if there is nothing to walk.
bool plain_walk_begin(struct plain_walk *plain, const struct stack_copy *copy);

// NULL for a rule that was found for the byte before a return address, and is wrong for that.
static inline const struct unwind_rule *rule_if_fitting(const struct unwind_rule *rule,
                                                        struct position at) {
    return rule && rule->only_if_exact && at.is_return ? NULL : rule;
}

static inline uint64_t plain_cfa(const struct unwind_rule *rule, struct position at) {
    return (rule->cfa_from_fp ? at.fp : at.sp) + (uint64_t)rule->cfa_offset;
}

// For a RULE_PLAIN. False, with nothing changed, if that does not lead up the copy.
static inline bool plain_step(const struct stack_memory *memory, uint64_t address_mask,
                              const struct unwind_rule *rule, struct position *at) {
    uint64_t cfa = plain_cfa(rule, *at), pc;
    if (cfa <= at->sp || !stack_read(memory, cfa + (uint64_t)rule->return_offset, &pc))
        return false;
    // A slot below the copy was popped, so the register has the value. The read is made with or
    // without a slot, as a branch on that would be mispredicted.
    uint64_t fp = at->fp;
    stack_read(memory, cfa + (uint64_t)(rule->fp_offset ? rule->fp_offset : -8), &fp);
    *at = (struct position){pc & address_mask, cfa, rule->fp_offset ? fp : at->fp, true};
    return true;
}
