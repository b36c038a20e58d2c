// The state of one walk, for the files of this folder that take its steps.
#pragma once

#include "unwind/plain.h"

// The result of a step that did not end the walk.
#define GO_ON STACK_END_COUNT

// A plain frame that was left without restoring the registers that it saved.
struct passed_frame {
    const struct unwind_rule *rule;
    uint64_t cfa;
};

struct walk {
    const struct architecture *architecture;
    struct rule_source rules;
    struct stack_memory memory;
    uint64_t address_mask;
    bool whole_stack;
    uint64_t *missed;
    bool left_signal_stack; // for the thread's own, which was not copied

    // The other registers are seldom wanted, so `frame` catches up from `passed` when they are.
    struct position at;
    struct unwind_frame frame;
    struct passed_frame *passed;
    size_t passed_count;

    // After a step by frame pointer: why it was needed. Else GO_ON.
    enum stack_end guessed_because;
};

static inline const struct unwind_rule *find_rule(const struct walk *walk, struct position at,
                                                  enum stack_end *why_not) {
    *why_not = STACK_NO_RULES;
    return rule_if_fitting(walk->rules.find(walk->rules.context, at.pc - at.is_return, why_not),
                           at);
}

static inline const struct unwind_rule *find_derived_rule(const struct walk *walk,
                                                          enum rule_basis basis) {
    return walk->rules.derive(walk->rules.context, walk->at.pc, walk->at.is_return, basis);
}

static inline enum return_site site_of(const struct walk *walk, uint64_t address) {
    return walk->rules.site(walk->rules.context, address);
}

static inline bool is_outermost(const struct unwind_rule *rule) {
    return rule->kind == RULE_OUTERMOST || rule->kind == RULE_PLANTED;
}

// From unwind.c.

// Brings `frame` up to date. A copy of the walk may then go on by itself.
void catch_up(struct walk *walk);
// Why the walk ends when a rule points at an address outside the copy.
enum stack_end outside_copy(const struct walk *walk, uint64_t address);
enum stack_end step_by_rule(struct walk *walk, const struct unwind_rule *rule);

// From guess.c: the steps that no CFI vouches for.

// Whether the walk stands where a call or the kernel could have put a return address.
bool is_at_return_address(const struct walk *walk);
// A rule that was derived from instructions is followed only to a return address. STACK_NO_RULES
// if it leads elsewhere, and the walk is then unchanged.
enum stack_end step_by_derived_rule(struct walk *walk, const struct unwind_rule *rule);
// For code with no rule at all. `why` is the result if nothing works.
enum stack_end step_by_guess(struct walk *walk, enum stack_end why);
enum stack_end step_by_frame_pointer(struct walk *walk, enum stack_end why);
// After a step by frame pointer into a frame with this rule. False if it cannot be done.
bool mend_stack_pointer(struct walk *walk, const struct unwind_rule *rule);

// From kernel_chain.c. Adds the callers of the last frame, at which the walk stands, from the chain
// that the kernel followed from `first_fp`. True if they reach the thread's first function.
bool follow_kernel_chain(struct walk *walk, const struct stack_copy *copy, uint64_t first_fp,
                         unwound_frame_vec *frames);
