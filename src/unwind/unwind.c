// The walk. Each frame is left by its rule, or else by the frame pointer.
#include "unwind/unwind.h"

#include "unwind/frame.h"

enum {
    CALL_ALIGNMENT = 16,        // of the stack pointer at a call, on both architectures
    LARGEST_FRAME = 64 << 20,   // a caller that is farther up is on another stack, or nonsense
    LARGEST_GUESSED = 1 << 20,  // the same where only the frame pointer says so
    LARGEST_SEARCHED = 1 << 10, // and where nothing does
    LARGEST_SIGNAL_FRAME = 32 << 10,
    CONFIRMING_FRAMES = 3,
    MOST_PASSED = 192 // under a page: an untouched one would end the copies of our own stack
};

// The result of a step that did not end the walk.
#define GO_ON STACK_END_COUNT

// A plain frame that was left without restoring the registers that it saved.
struct passed_frame {
    const struct unwind_rule *rule;
    uint64_t cfa;
};

// A plain step keeps only these up to date. The other registers are seldom wanted, so `frame`
// catches up from `passed` when they are.
struct position {
    uint64_t pc, sp, fp;
    bool is_return;
};

struct walk {
    const struct architecture *architecture;
    struct rule_source rules;
    struct stack_memory memory;
    uint64_t address_mask;
    bool whole_stack;
    bool left_signal_stack; // for the thread's own, which was not copied

    struct position at;
    struct unwind_frame frame;
    struct passed_frame *passed;
    size_t passed_count;

    // After a step by frame pointer: why it was needed. Else GO_ON.
    enum stack_end guessed_because;
};

static void catch_up(struct walk *walk) {
    for (size_t i = 0; i < walk->passed_count; i++) {
        const struct passed_frame *passed = &walk->passed[i];
        for (uint64_t left = passed->rule->changed; left; left &= left - 1) {
            unsigned number = (unsigned)__builtin_ctzll(left);
            uint64_t slot = passed->cfa + (uint64_t)passed->rule->registers[number].offset, value;
            if (stack_read(&walk->memory, slot, &value))
                frame_set(&walk->frame, number, value);
        }
    }
    walk->passed_count = 0;
    frame_set(&walk->frame, walk->architecture->pc, walk->at.pc);
    frame_set(&walk->frame, walk->architecture->sp, walk->at.sp);
    frame_set(&walk->frame, walk->architecture->fp, walk->at.fp);
}

static inline const struct unwind_rule *find_rule(const struct walk *walk, struct position at,
                                                  enum stack_end *why_not) {
    *why_not = STACK_NO_RULES;
    const struct unwind_rule *rule =
        walk->rules.find(walk->rules.context, at.pc - at.is_return, why_not);
    return rule && rule->only_if_exact && at.is_return ? NULL : rule;
}

// Why the walk ends when the rules point at an address outside the copy.
static enum stack_end outside_copy(const struct walk *walk, uint64_t address) {
    if (address - walk->memory.start >= walk->memory.size + LARGEST_FRAME)
        return STACK_CORRUPT;
    return walk->whole_stack ? STACK_UNREADABLE : STACK_COPY_TOO_SHORT;
}

static enum stack_end step_by_rule(struct walk *walk, const struct unwind_rule *rule) {
    const struct architecture *architecture = walk->architecture;
    catch_up(walk);
    struct recovered pc = frame_step(&walk->frame, rule, &walk->memory, architecture);
    if (pc.status != RECOVERED)
        return pc.status == NOT_KNOWN ? STACK_NO_RULES : outside_copy(walk, pc.value);
    struct position caller = {.pc = pc.value & walk->address_mask,
                              .is_return = rule->kind != RULE_SIGNAL};
    frame_get(&walk->frame, architecture->fp, &caller.fp);
    if (!frame_get(&walk->frame, architecture->sp, &caller.sp))
        return outside_copy(walk, walk->memory.start + walk->memory.size);
    // Only a function that has called nothing can do without stack of its own.
    bool rises = caller.sp > walk->at.sp || (caller.sp == walk->at.sp && !walk->at.is_return);
    if (!rises && rule->kind != RULE_SIGNAL)
        return STACK_CORRUPT;
    walk->at = caller;
    return GO_ON;
}

static bool is_outermost(const struct unwind_rule *rule) {
    return rule->kind == RULE_OUTERMOST || rule->kind == RULE_PLANTED;
}

// Tests a guess: wrong ones do not survive several steps by rule. The walk must have caught up.
static bool rules_lead_on(struct walk trial) {
    for (int left = CONFIRMING_FRAMES; left; left--) {
        enum stack_end unused;
        const struct unwind_rule *rule =
            trial.at.sp % CALL_ALIGNMENT ? NULL : find_rule(&trial, trial.at, &unused);
        if (rule && (is_outermost(rule) || rule->kind == RULE_SIGNAL))
            break;
        if (!rule || step_by_rule(&trial, rule) != GO_ON)
            return false;
    }
    return true;
}

// A leaf that is written by hand often has neither rules nor a frame of its own, and the frame
// pointer would skip its caller. So suppose that its return address is still where the call put it.
static bool step_out_of_leaf(struct walk *walk) {
    struct unwind_rule at_entry;
    rule_at_entry(walk->architecture, &at_entry);
    catch_up(walk);
    struct walk caller = *walk;
    uint64_t recorded;
    if (step_by_rule(&caller, &at_entry) != GO_ON ||
        (stack_read(&walk->memory, walk->at.fp + 8, &recorded) &&
         (recorded & walk->address_mask) == caller.at.pc) ||
        !rules_lead_on(caller))
        return false;
    *walk = caller;
    return true;
}

// The frame pointer points at the caller's, with the return address above it.
static enum stack_end step_by_frame_pointer(struct walk *walk, enum stack_end why) {
    uint64_t record = walk->at.fp, fp, pc;
    if (record % 8 || record - walk->at.sp >= LARGEST_GUESSED)
        return why;
    if (!stack_read(&walk->memory, record, &fp) || !stack_read(&walk->memory, record + 8, &pc))
        return why == STACK_NO_RULES && !walk->whole_stack ? STACK_COPY_TOO_SHORT : why;
    walk->at = (struct position){pc & walk->address_mask, record + 16, fp, .is_return = true};
    walk->frame.known = 0;
    walk->passed_count = 0;
    walk->guessed_because = why;
    return GO_ON;
}

// Where calls do not push, the frame record may be anywhere in its frame, so the step left the
// stack pointer too low. The caller's own record, whose place its rule gives, puts it right.
// Without one it has to be searched for.
static bool mend_stack_pointer(struct walk *walk, const struct unwind_rule *rule) {
    if (!has_link_register(walk->architecture) || rule->kind != RULE_PLAIN || rule->cfa_from_fp)
        return true;
    uint64_t lowest = walk->at.sp;
    if (rule->fp_offset && rule->return_offset - (int64_t)rule->fp_offset == 8) {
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

// All but the plain steps. The frame has been listed, and may be taken back.
static enum stack_end step_with_care(struct walk *walk, const struct unwind_rule *rule,
                                     enum stack_end why_not, unwound_frame_vec *frames) {
    enum stack_end guessed_because = walk->guessed_because;
    bool guessed = guessed_because != GO_ON;
    walk->guessed_because = GO_ON;
    if (!rule && guessed && why_not == STACK_NO_MAPPING) {
        frames->count--; // it was no frame pointer
        return guessed_because;
    }
    // Its code may keep no frame pointer, and a guess would then skip callers unseen.
    if (!rule && why_not == STACK_BINARY_MISSING)
        return why_not;
    if (!rule) {
        if (!walk->at.is_return && step_out_of_leaf(walk))
            return GO_ON;
        return step_by_frame_pointer(walk, why_not);
    }
    if (rule->kind == RULE_SIGNAL || rule->kind == RULE_PLANTED)
        vec_last(frames)->is_return = false; // no call precedes the trampoline
    if (is_outermost(rule) || rule->kind == RULE_LEAVES_STACK)
        return is_outermost(rule) ? STACK_COMPLETE : STACK_SWITCHED;
    if (guessed && !mend_stack_pointer(walk, rule)) {
        frames->count--; // so that the stack ends in the code that is at fault
        return guessed_because;
    }

    uint64_t sp = walk->at.sp;
    enum stack_end end = step_by_rule(walk, rule);
    if (end == STACK_NO_RULES)
        return step_by_frame_pointer(walk, end);
    if (rule->kind == RULE_SIGNAL && walk->at.sp - sp >= LARGEST_SIGNAL_FRAME &&
        walk->at.sp - walk->memory.start >= walk->memory.size)
        walk->left_signal_stack = true;
    return end;
}

static inline bool step_plainly(struct walk *walk, struct position *at,
                                const struct unwind_rule *rule) {
    uint64_t cfa = (rule->cfa_from_fp ? at->fp : at->sp) + (uint64_t)rule->cfa_offset, pc;
    if (cfa <= at->sp || !stack_read(&walk->memory, cfa + (uint64_t)rule->return_offset, &pc))
        return false;
    // A slot below the copy was popped, so the register has the value. The read is made with or
    // without a slot, as a branch on that would be mispredicted.
    uint64_t fp = at->fp;
    stack_read(&walk->memory, cfa + (uint64_t)(rule->fp_offset ? rule->fp_offset : -8), &fp);
    *at = (struct position){pc & walk->address_mask, cfa, rule->fp_offset ? fp : at->fp, true};
    walk->passed[walk->passed_count++] = (struct passed_frame){rule, cfa};
    if (walk->passed_count == MOST_PASSED)
        catch_up(walk);
    return true;
}

static enum stack_end run(struct walk *walk, unwound_frame_vec *frames) {
    struct position at = walk->at;
    for (size_t most = frames->count + UNWIND_MOST_FRAMES; frames->count < most;) {
        vec_push(frames, (struct unwound_frame){at.pc, at.sp, at.is_return});
        enum stack_end why_not;
        const struct unwind_rule *rule = find_rule(walk, at, &why_not);
        bool from_call = at.is_return;
        if (!rule || rule->kind != RULE_PLAIN || walk->guessed_because != GO_ON ||
            !step_plainly(walk, &at, rule)) {
            walk->at = at;
            enum stack_end end = step_with_care(walk, rule, why_not, frames);
            if (end != GO_ON)
                return end;
            at = walk->at;
        }
        // Libraries of coroutines end their stacks in a return address of 0. Under the innermost
        // frame, or by frame pointer, that is more likely some other zero.
        if (!at.pc && at.is_return)
            return walk->guessed_because != GO_ON ? walk->guessed_because
                   : from_call                    ? STACK_COMPLETE
                                                  : STACK_CORRUPT;
    }
    return STACK_TOO_DEEP;
}

static void load_registers(const struct stack_copy *copy, const struct architecture *architecture,
                           struct unwind_frame *frame) {
    const uint8_t *value = copy->registers;
    for (uint64_t left = copy->register_mask; left; left &= left - 1, value += 8) {
        int bit = __builtin_ctzll(left);
        if (bit < UNWIND_REGISTERS && architecture->from_perf[bit] >= 0)
            frame_set(frame, (unsigned)architecture->from_perf[bit], load_u64(value));
    }
}

enum stack_end unwind_stack(const struct stack_copy *copy, struct rule_source rules,
                            unwound_frame_vec *frames) {
    struct passed_frame passed[MOST_PASSED];
    struct walk walk = {.architecture = architecture_of(copy->machine),
                        .rules = rules,
                        .whole_stack = copy->whole_stack,
                        .passed = passed,
                        .guessed_because = GO_ON};
    if (!walk.architecture)
        return STACK_NO_RULES;
    load_registers(copy, walk.architecture, &walk.frame);
    if (!frame_get(&walk.frame, walk.architecture->pc, &walk.at.pc))
        return STACK_COPY_DROPPED;
    bool has_sp = frame_get(&walk.frame, walk.architecture->sp, &walk.at.sp);
    if (!has_sp || (!copy->size && !copy->whole_stack)) {
        vec_push(frames, (struct unwound_frame){.address = walk.at.pc});
        return STACK_COPY_DROPPED;
    }
    frame_get(&walk.frame, walk.architecture->fp, &walk.at.fp);
    walk.memory = (struct stack_memory){copy->bytes, walk.at.sp, copy->size};
    walk.address_mask = walk.architecture->address_mask(walk.at.sp, walk.at.pc);
    enum stack_end end = run(&walk, frames);
    return walk.left_signal_stack && end != STACK_COMPLETE ? STACK_SWITCHED : end;
}
