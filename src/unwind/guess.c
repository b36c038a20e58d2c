// Steps out of code that has no CFI. Each is a guess, so each is checked: the word that it takes
// for a return address must follow a call instruction.
#include "unwind/walk.h"

enum {
    LARGEST_GUESSED = 1 << 20,  // frame, where only the frame pointer says so
    LARGEST_SEARCHED = 1 << 10, // and where nothing does
    LARGEST_REALIGNMENT = 64,
    CONFIRMING_FRAMES = 3
};

bool is_at_return_address(const struct walk *walk) {
    enum return_site site = site_of(walk, walk->at.pc);
    if (site == SITE_DIRECT_CALL || site == SITE_INDIRECT_CALL || site == SITE_UNREADABLE)
        return true;
    enum stack_end unused;
    const struct unwind_rule *rule = find_rule(walk, walk->at, &unused);
    return rule && (rule->kind == RULE_SIGNAL || is_outermost(rule));
}

enum stack_end step_by_derived_rule(struct walk *walk, const struct unwind_rule *rule) {
    catch_up(walk);
    struct walk caller = *walk;
    enum stack_end end = step_by_rule(&caller, rule);
    if (end == STACK_COPY_TOO_SHORT || end == STACK_UNREADABLE)
        return end;
    if (end != GO_ON || !is_at_return_address(&caller))
        return STACK_NO_RULES;
    *walk = caller;
    return GO_ON;
}

// Supposes that the function has moved the stack pointer by this many words, and saved nothing.
static bool step_out_of_bare_frame(struct walk *walk, unsigned words) {
    struct unwind_rule rule;
    rule_at_entry(walk->architecture, &rule);
    rule.cfa.offset += (int32_t)(words * walk->architecture->word_size);
    return step_by_rule(walk, &rule) == GO_ON;
}

// A frame that is found by the frame pointer would be found from any stack pointer, so for such a
// frame the instructions must say that it has this size.
static bool frame_has_its_size(const struct walk *walk) {
    enum stack_end unused;
    const struct unwind_rule *rule = find_rule(walk, walk->at, &unused);
    if (!rule || !rule->cfa_from_fp)
        return rule != NULL;
    const struct unwind_rule *from_sp = find_derived_rule(walk, BASIS_STACK_POINTER);
    return from_sp && from_sp->kind == RULE_PLAIN && !from_sp->cfa_from_fp &&
           walk->at.sp + (uint64_t)from_sp->cfa_offset == walk->at.fp + (uint64_t)rule->cfa_offset;
}

// A trampoline aligns the stack, and calls on. CPython's -X perf puts one before each Python
// function, and a perf map does not give their code. It is called through a pointer, or is the tail
// call of a function that was called directly, which needs more proof.
static bool step_out_of_trampoline(struct walk *walk) {
    uint64_t caller;
    if (has_link_register(walk->architecture) || site_of(walk, walk->at.pc) != SITE_UNREADABLE ||
        !stack_read(&walk->memory, walk->at.sp + walk->architecture->word_size, &caller))
        return false;
    enum return_site site = site_of(walk, caller);
    return (site == SITE_INDIRECT_CALL || site == SITE_DIRECT_CALL) &&
           step_out_of_bare_frame(walk, 1) &&
           (site == SITE_INDIRECT_CALL || frame_has_its_size(walk));
}

// Tests a guess: wrong ones do not survive several steps by rule. The walk must have caught up.
static bool rules_lead_on(struct walk trial) {
    for (int left = CONFIRMING_FRAMES; left; left--) {
        enum stack_end unused;
        if (trial.at.sp % CALL_ALIGNMENT || !is_at_return_address(&trial))
            return false;
        const struct unwind_rule *rule =
            find_rule(&trial, trial.at, &unused) ?: find_derived_rule(&trial, BASIS_ANY);
        if (rule && (is_outermost(rule) || rule->kind == RULE_SIGNAL))
            break;
        if (rule ? step_by_rule(&trial, rule) != GO_ON : !step_out_of_trampoline(&trial))
            return false;
    }
    return true;
}

enum stack_end step_by_frame_pointer(struct walk *walk, enum stack_end why) {
    // The frame pointer points at the caller's, with the return address above it.
    uint64_t record = walk->at.fp, word = walk->architecture->word_size, fp, pc;
    if (record % word || record - walk->at.sp >= LARGEST_GUESSED)
        return why;
    if (!stack_read(&walk->memory, record, &fp) || !stack_read(&walk->memory, record + word, &pc))
        return why == STACK_NO_RULES ? outside_copy(walk, record) : why;
    struct position callee = walk->at;
    walk->at = (struct position){pc & walk->address_mask, record + 2 * word, fp, .is_return = true};
    if (!is_at_return_address(walk)) {
        walk->at = callee;
        return why;
    }
    walk->frame.known = 0;
    walk->passed_count = 0;
    walk->guessed_because = why;
    return GO_ON;
}

// The frame pointer would skip the caller of code that does not set it up, so the two kinds of such
// code that JITs generate are tried first.
enum stack_end step_by_guess(struct walk *walk, enum stack_end why) {
    catch_up(walk);
    struct walk caller = *walk;
    uint64_t recorded = 0;
    stack_read(&walk->memory, walk->at.fp + walk->architecture->word_size, &recorded);
    bool found = !walk->at.is_return && step_out_of_bare_frame(&caller, 0) &&
                 caller.at.pc != (recorded & walk->address_mask) && rules_lead_on(caller);
    if (!found && walk->at.fp != walk->at.sp) {
        caller = *walk;
        found = step_out_of_trampoline(&caller) && rules_lead_on(caller);
    }
    if (!found)
        return step_by_frame_pointer(walk, why);
    *walk = caller;
    return GO_ON;
}

// A function that realigns the stack, as a 32-bit main does, then pushes its return address again.
// So its frame record lies a little below the true one.
static void skip_realignment(struct walk *walk) {
    struct walk trial = *walk;
    uint64_t original, word = walk->architecture->word_size;
    if (walk->at.sp % (4 * word))
        return;
    for (int left = LARGEST_REALIGNMENT / CALL_ALIGNMENT; left; left--) {
        trial.at.sp += CALL_ALIGNMENT;
        if (stack_read(&walk->memory, trial.at.sp - word, &original) && original == walk->at.pc) {
            walk->at.sp = trial.at.sp;
            return;
        }
    }
}

// Where calls do not push, the frame record may be anywhere in its frame, so the step left the
// stack pointer too low. The caller's own record, whose place its rule gives, puts it right.
// Without one it has to be searched for.
bool mend_stack_pointer(struct walk *walk, const struct unwind_rule *rule) {
    if (rule->kind != RULE_PLAIN || rule->cfa_from_fp)
        return true;
    if (!has_link_register(walk->architecture)) {
        skip_realignment(walk);
        return true;
    }
    uint64_t lowest = walk->at.sp;
    if (rule->has_frame_record) {
        walk->at.sp = walk->at.fp - (uint64_t)rule->fp_offset - (uint64_t)rule->cfa_offset;
        if (walk->at.sp - lowest < LARGEST_GUESSED)
            return true;
    }
    for (walk->at.sp = round_up(lowest, CALL_ALIGNMENT); walk->at.sp - lowest < LARGEST_SEARCHED;
         walk->at.sp += CALL_ALIGNMENT)
        if (rules_lead_on(*walk))
            return true;
    return false;
}
