// The walk. Each frame is left by its CFI, else by a rule derived from its instructions, else by a
// guess such as the frame pointer. Where the copy ends, the kernel's own chain may carry on.
#include "unwind/unwind.h"

#include "unwind/walk.h"

enum {
    LARGEST_FRAME = 64 << 20, // a caller that is farther up is on another stack, or nonsense
    LARGEST_SIGNAL_FRAME = 32 << 10,
    MOST_PASSED = 192 // under a page: an untouched one would end the copies of our own stack
};

void catch_up(struct walk *walk) {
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

enum stack_end outside_copy(const struct walk *walk, uint64_t address) {
    if (address - walk->memory.start >= walk->memory.size + LARGEST_FRAME)
        return STACK_CORRUPT;
    if (walk->missed)
        *walk->missed = address;
    return walk->whole_stack ? STACK_UNREADABLE : STACK_COPY_TOO_SHORT;
}

enum stack_end step_by_rule(struct walk *walk, const struct unwind_rule *rule) {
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

// A fiber library starts a function by jumping to it, with the address of its own exit code where a
// call would have left the return address.
static bool is_fiber_entry(const struct walk *walk, const unwound_frame_vec *frames) {
    return frames->count > 1 && vec_last(frames)[-1].is_return && walk->at.is_return &&
           walk->at.sp % CALL_ALIGNMENT == 0 && site_of(walk, walk->at.pc) == SITE_NO_CALL;
}

// The frame has been listed, and these may take it back or mark it.

static enum stack_end step_without_table(struct walk *walk, enum stack_end why_not,
                                         enum stack_end guessed_because,
                                         unwound_frame_vec *frames) {
    // Its code may keep no frame pointer, and a guess would then skip callers unseen.
    if (why_not == STACK_BINARY_MISSING)
        return why_not;
    if (is_fiber_entry(walk, frames)) {
        vec_last(frames)->is_return = false;
        return STACK_COMPLETE;
    }
    const struct unwind_rule *rule = find_derived_rule(walk, BASIS_ANY);
    if (rule && is_outermost(rule))
        return STACK_COMPLETE;
    // After a step by frame pointer, a machine with a link register has lost its stack pointer.
    if (rule && guessed_because != GO_ON && has_link_register(walk->architecture))
        rule = find_derived_rule(walk, BASIS_FRAME_POINTER);
    else if (rule && rule->cfa_from_fp && !walk->at.fp)
        rule = find_derived_rule(walk, BASIS_STACK_POINTER);
    if (rule && guessed_because != GO_ON && !has_link_register(walk->architecture))
        mend_stack_pointer(walk, rule);
    enum stack_end end = rule ? step_by_derived_rule(walk, rule) : STACK_NO_RULES;
    return end == STACK_NO_RULES ? step_by_guess(walk, why_not) : end;
}

static enum stack_end step_by_table(struct walk *walk, const struct unwind_rule *rule,
                                    enum stack_end guessed_because, unwound_frame_vec *frames) {
    if (rule->kind == RULE_SIGNAL || rule->kind == RULE_PLANTED)
        vec_last(frames)->is_return = false; // no call precedes the trampoline
    if (is_outermost(rule) || rule->kind == RULE_LEAVES_STACK)
        return is_outermost(rule) ? STACK_COMPLETE : STACK_SWITCHED;
    if (guessed_because != GO_ON && !mend_stack_pointer(walk, rule)) {
        frames->count--; // so that the stack ends in the code that is at fault
        return guessed_because;
    }
    // Of a thread that was asleep when we attached, only the stack pointer and the pc are known.
    if (rule->cfa_from_fp && !walk->at.fp) {
        const struct unwind_rule *from_sp = find_derived_rule(walk, BASIS_STACK_POINTER);
        enum stack_end end = from_sp ? step_by_derived_rule(walk, from_sp) : STACK_NO_RULES;
        if (end != STACK_NO_RULES)
            return end;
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

// All but the plain steps.
static enum stack_end step_with_care(struct walk *walk, const struct unwind_rule *rule,
                                     enum stack_end why_not, unwound_frame_vec *frames) {
    enum stack_end guessed_because = walk->guessed_because;
    walk->guessed_because = GO_ON;
    return rule ? step_by_table(walk, rule, guessed_because, frames)
                : step_without_table(walk, why_not, guessed_because, frames);
}

static inline bool step_plainly(struct walk *walk, struct position *at,
                                const struct unwind_rule *rule) {
    if (!plain_step(&walk->memory, walk->address_mask, rule, at))
        return false;
    walk->passed[walk->passed_count++] = (struct passed_frame){rule, at->sp};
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
        // frame, that is more likely some other zero.
        if (!at.pc && at.is_return)
            return from_call ? STACK_COMPLETE : STACK_CORRUPT;
    }
    return STACK_TOO_DEEP;
}

// Hand-written assembly often has wrong CFI, as in GMP's loops in glibc, which push registers and
// do not say so. It calls nothing, so it is the innermost frame. If the instructions lead from
// there all the way to the first function, they were right.
static bool retry_without_cfi(struct walk walk, size_t first, unwound_frame_vec *frames) {
    const struct unwind_rule *rule = find_derived_rule(&walk, BASIS_ANY);
    walk.missed = NULL;
    if (!rule || step_by_derived_rule(&walk, rule) != GO_ON)
        return false;
    size_t failed = frames->count;
    bool is_complete = run(&walk, frames) == STACK_COMPLETE;
    size_t found = is_complete ? frames->count - failed : 0;
    memmove(frames->items + first + 1, frames->items + failed, found * sizeof *frames->items);
    frames->count = is_complete ? first + 1 + found : failed;
    return is_complete;
}

static void load_registers(const struct stack_copy *copy, const struct architecture *architecture,
                           struct unwind_frame *frame) {
    const uint8_t *value = copy->registers;
    for (uint64_t left = copy->register_mask; left; left &= left - 1, value += 8) {
        int bit = __builtin_ctzll(left);
        if (bit < UNWIND_REGISTERS && architecture->from_perf[bit] >= 0)
            frame_set(frame, (unsigned)architecture->from_perf[bit],
                      architecture->word_size == 4 ? (uint32_t)load_u64(value) : load_u64(value));
    }
}

// False if the registers do not even have the pc.
static bool begin(struct walk *walk, const struct stack_copy *copy) {
    const struct architecture *architecture = walk->architecture;
    walk->at = (struct position){0};
    walk->frame.known = walk->passed_count = 0;
    walk->guessed_because = GO_ON;
    load_registers(copy, architecture, &walk->frame);
    bool has_pc = frame_get(&walk->frame, architecture->pc, &walk->at.pc);
    frame_get(&walk->frame, architecture->sp, &walk->at.sp);
    frame_get(&walk->frame, architecture->fp, &walk->at.fp);
    walk->memory =
        (struct stack_memory){copy->bytes, walk->at.sp, copy->size, architecture->word_size == 4};
    walk->address_mask = architecture->address_mask(walk->at.sp, walk->at.pc);
    return has_pc;
}

bool plain_walk_begin(struct plain_walk *plain, const struct stack_copy *copy) {
    struct walk walk;
    walk.architecture = architecture_of(copy->machine);
    if (!walk.architecture || !begin(&walk, copy))
        return false;
    *plain = (struct plain_walk){walk.at, walk.memory, walk.address_mask};
    return walk.at.sp && copy->size;
}

enum stack_end unwind_stack(const struct stack_copy *copy, struct rule_source rules,
                            unwound_frame_vec *frames) {
    struct passed_frame passed[MOST_PASSED];
    struct walk walk = {.architecture = architecture_of(copy->machine),
                        .rules = rules,
                        .whole_stack = copy->whole_stack,
                        .missed = copy->missed,
                        .passed = passed};
    if (!walk.architecture)
        return STACK_NO_RULES;
    if (!begin(&walk, copy))
        return STACK_COPY_DROPPED;

    uint64_t first_fp = walk.at.fp;
    size_t first = frames->count;
    enum stack_end end = STACK_COPY_DROPPED;
    if (walk.at.sp && (copy->size || copy->whole_stack))
        end = run(&walk, frames);
    else
        vec_push(frames, (struct unwound_frame){walk.at.pc, walk.at.sp, .is_return = false});
    if (end == STACK_COMPLETE || end == STACK_TOO_DEEP)
        return end;
    if (walk.left_signal_stack)
        end = STACK_SWITCHED;
    if (vec_last(frames)->address == walk.at.pc &&
        follow_kernel_chain(&walk, copy, first_fp, frames))
        return STACK_COMPLETE;
    bool failed_at_once =
        (end == STACK_NO_MAPPING || end == STACK_CORRUPT) && frames->count - first <= 2;
    return failed_at_once && begin(&walk, copy) && retry_without_cfi(walk, first, frames)
               ? STACK_COMPLETE
               : end;
}
