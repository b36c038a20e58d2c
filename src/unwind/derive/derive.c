#include "unwind/derive/derive.h"

#include "unwind/derive/explore.h"

enum {
    LONGEST_CALL = 7,
    LONGEST_SWEEP = 4096, // bytes before the address in which a function's start is looked for
    MOST_GUESSED_STARTS = 96,
    DIRECT_CALL = 5, // bytes, on x86
    LONGEST_STRAIGHT_RUN = 160
};

#define AUTO_EXPLORATION CLEANUP(exploration_deinit) struct exploration

static int32_t pushed_by_call(const struct architecture *architecture) {
    return has_link_register(architecture) ? 0 : architecture->word_size;
}

enum return_site call_before(const struct architecture *architecture, const struct section *code,
                             uint64_t address) {
    enum return_site site = SITE_NO_CALL;
    for (uint64_t size = 2; size <= LONGEST_CALL; size++) {
        struct stack_instruction call;
        if (!architecture->decode(code, address - size, &call) || call.flow != FLOW_CALL ||
            call.size != size)
            continue;
        if (!call.target)
            return SITE_INDIRECT_CALL;
        site = SITE_DIRECT_CALL;
    }
    return site;
}

bool code_runs_straight(const struct architecture *architecture, const struct section *code,
                        uint64_t start, uint64_t address) {
    if (address - start >= LONGEST_STRAIGHT_RUN)
        return false;
    struct stack_instruction instruction;
    for (bool after_call = false; architecture->decode(code, start, &instruction);) {
        if (after_call && instruction.is_padding)
            break;
        start += instruction.size;
        if (start > address)
            return true;
        if (!falls_through(&instruction))
            break;
        after_call = instruction.flow == FLOW_CALL;
    }
    return false;
}

bool code_reaches(const struct architecture *architecture, const struct section *code,
                  uint64_t start, uint64_t address) {
    AUTO_EXPLORATION exploration = {.architecture = architecture, .code = code};
    exploration_begin(&exploration, start);
    const struct code_path *path;
    const struct stack_instruction *instruction;
    while (exploration_next(&exploration, &path, &instruction))
        if (address - path->address < instruction->size || instruction->flow == FLOW_COMPUTED_JUMP)
            return true;
    return false;
}

// From the address on to a return. The origin is the sampled frame, so the registers at the return
// say how to find the caller's.

static struct recovery recovery_of(struct term term, struct term cfa) {
    if (term.kind == TERM_MEMORY && term.base == cfa.base)
        return recovery_at_cfa(term.offset - cfa.offset);
    if (term.kind == TERM_REGISTER)
        return recovery_from_register(term.base, term.offset);
    return (struct recovery){.kind = RECOVER_UNDEFINED};
}

static bool follows_returning_call(const struct derivation *derivation) {
    struct stack_instruction call;
    return derivation->architecture->decode(derivation->code, derivation->address - DIRECT_CALL,
                                            &call) &&
           call.flow == FLOW_CALL && call.size == DIRECT_CALL &&
           function_plainly_returns(derivation->architecture, derivation->code, call.target);
}

static bool rule_at_return(const struct derivation *derivation, const struct code_path *path,
                           struct unwind_rule *rule) {
    const struct architecture *architecture = derivation->architecture;
    struct term cfa = path->registers[architecture->sp];
    bool from_sp = term_is_from(cfa, architecture->sp);
    bool is_known = from_sp || !derivation->is_return || architecture->preserved >> cfa.base & 1;
    if (cfa.kind != TERM_REGISTER || !is_known || (from_sp && cfa.offset < 0))
        return false;
    cfa.offset += pushed_by_call(architecture);
    rule_at_entry(architecture, rule);
    rule->cfa = recovery_from_register(cfa.base, cfa.offset);
    for (uint64_t left = architecture->preserved; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left);
        struct term term = path->registers[number];
        if (!term_is_from(term, number) || term.offset)
            rule->registers[number] = recovery_of(term, cfa);
    }
    if (has_link_register(architecture)) {
        rule->return_address = recovery_of(path->registers[architecture->link], cfa);
        return (rule->return_address.kind == RECOVER_AT_CFA && rule->return_address.offset < 0) ||
               (rule->return_address.kind == RECOVER_REGISTER && !derivation->is_return);
    }
    // A call that never returns falls into the next function, whose frame is then off by one word.
    uint32_t alignments =
        path->call_alignments | (derivation->is_return && !follows_returning_call(derivation));
    return !from_sp || !(alignments & ~(1U << cfa.offset % CALL_ALIGNMENT));
}

enum certainty {
    NOT_FOUND,
    LIKELY, // if the calls on the way do return
    CERTAIN
};

static enum certainty derive_from_return(const struct derivation *derivation,
                                         struct unwind_rule *rule) {
    const struct architecture *architecture = derivation->architecture;
    if (derivation->is_return && derivation->address == derivation->end)
        return NOT_FOUND;
    AUTO_EXPLORATION exploration = {
        .architecture = architecture, .code = derivation->code, .end = derivation->end};
    exploration_begin(&exploration, derivation->address);
    const struct code_path *path;
    const struct stack_instruction *instruction;
    while (exploration_next(&exploration, &path, &instruction)) {
        if ((instruction->flow != FLOW_RETURN && instruction->flow != FLOW_TAIL_CALL) ||
            !rule_at_return(derivation, path, rule))
            continue;
        if (exploration.sp_varies && rule->cfa.source == architecture->sp)
            break;
        return path->calls || derivation->is_return ? LIKELY : CERTAIN;
    }
    return NOT_FOUND;
}

// From the function's start to the address. The origin is the caller's frame.

// Places before the address where a function or a case of a switch may begin: those after a jump
// or a return, and if `after_calls`, after a call. Decoding x86 from the middle of an instruction
// falls into step within a few.
static void list_block_starts(const struct derivation *derivation, uint64_t from, bool after_calls,
                              u64_vec *starts) {
    bool is_start = true;
    struct stack_instruction instruction;
    for (uint64_t at = from; at <= derivation->address - derivation->is_return;) {
        if (!derivation->architecture->decode(derivation->code, at, &instruction)) {
            at++;
            continue;
        }
        if (is_start && !instruction.is_padding)
            vec_push(starts, at);
        if (!instruction.is_padding)
            is_start = after_calls && instruction.flow == FLOW_CALL;
        is_start |= !falls_through(&instruction);
        at += instruction.size;
    }
}

struct survey {
    bool reached, has_switch;
    bool is_plausible; // nothing that it does is impossible for a function that starts there
    bool is_confirmed; // it has calls or returns, and all fit a function that starts there
    bool is_doubted, sp_varies;
    bool sp_was_lost; // by the time that the address was reached
    struct code_path at_address, at_switch;
};

static bool keeps_return_address(const struct architecture *architecture,
                                 const struct code_path *path) {
    struct term sp = path->registers[architecture->sp];
    if (has_link_register(architecture))
        return path_saved_place(path, architecture->link);
    return sp.kind == TERM_UNKNOWN || (sp.offset - architecture->word_size) % CALL_ALIGNMENT == 0;
}

static void note_instruction(const struct derivation *derivation, const struct code_path *path,
                             const struct stack_instruction *instruction, struct survey *survey) {
    const struct architecture *architecture = derivation->architecture;
    struct term sp = path->registers[architecture->sp];
    bool is_known = term_is_from(sp, architecture->sp);
    bool is_wanted = derivation->is_return
                         ? instruction->flow == FLOW_CALL &&
                               path->address + instruction->size == derivation->address
                         : path->address == derivation->address;
    if (is_wanted) {
        survey->reached = true;
        survey->at_address = *path;
    }
    if (instruction->flow == FLOW_COMPUTED_JUMP &&
        (!survey->has_switch || sp.offset < survey->at_switch.registers[architecture->sp].offset)) {
        survey->has_switch = true;
        survey->at_switch = *path;
    }
    // After a call, the path may have fallen into code that is not its own.
    if (path->calls && !is_wanted)
        return;
    bool returns = instruction->flow == FLOW_RETURN;
    if (!path->made_system_call && !(is_known && sp.offset <= 0 && !(returns && sp.offset)))
        survey->is_plausible &= sp.kind == TERM_UNKNOWN;
    if (instruction->flow == FLOW_CALL && !keeps_return_address(architecture, path))
        survey->is_doubted = true;
    survey->is_confirmed |= (returns && is_known) || instruction->flow == FLOW_CALL;
}

// To do without a frame pointer that the function has, all its paths must be seen: any may call
// alloca.
static void survey_paths(const struct derivation *derivation, struct exploration *exploration,
                         struct survey *survey) {
    const struct code_path *path;
    const struct stack_instruction *instruction;
    while (survey->is_plausible && exploration_next(exploration, &path, &instruction)) {
        survey->sp_was_lost |= !survey->reached && exploration->sp_is_lost;
        note_instruction(derivation, path, instruction, survey);
        if (survey->reached && derivation->basis != BASIS_STACK_POINTER &&
            (derivation->start || survey->is_confirmed))
            break;
    }
}

static void survey_function(const struct derivation *derivation, uint64_t start,
                            struct survey *survey) {
    AUTO_EXPLORATION exploration = {.architecture = derivation->architecture,
                                    .code = derivation->code,
                                    .start = derivation->start,
                                    .end = derivation->end};
    exploration_begin(&exploration, start);
    *survey = (struct survey){.is_plausible = true};
    survey_paths(derivation, &exploration, survey);
    if (!survey->reached && survey->has_switch && derivation->start) {
        // What no branch leads to must be a case of the switch.
        AUTO_VEC u64_vec starts = {0};
        list_block_starts(derivation, start, false, &starts);
        survey->at_switch.address = starts.count ? *vec_last(&starts) : start;
        exploration_add(&exploration, &survey->at_switch);
        survey_paths(derivation, &exploration, survey);
    }
    survey->sp_varies =
        exploration.sp_varies ||
        (derivation->basis == BASIS_ANY ? survey->sp_was_lost : exploration.sp_is_lost);
}

// The child's side of clone has no caller. Straight after the system call it pops an argument that
// it never pushed, clears the frame pointer or gives up the link register, and calls the thread's
// function.
static bool is_thread_entry(const struct architecture *architecture, const struct code_path *path,
                            bool is_return) {
    if (!path->made_system_call || !is_return || path->calls)
        return false;
    struct term sp = path->registers[architecture->sp], fp = path->registers[architecture->fp];
    if (!term_is_from(sp, architecture->sp) || sp.offset <= 0)
        return false;
    if (has_link_register(architecture))
        return !path_saved_place(path, architecture->link);
    return fp.kind == TERM_CONSTANT && !fp.offset && !path_saved_place(path, architecture->fp);
}

static struct recovery recovery_of_original(const struct derivation *derivation,
                                            const struct code_path *path, unsigned number) {
    const struct architecture *architecture = derivation->architecture;
    struct term now = path->registers[number];
    const struct term *place = path_saved_place(path, number);
    // Another path to this address may have changed it, so its slot counts until that is popped.
    struct term sp = path->registers[architecture->sp];
    bool is_popped = place && !derivation->is_return && term_is_from(sp, architecture->sp) &&
                     place->offset < sp.offset;
    if (term_is_from(now, number) && !now.offset && (!place || is_popped))
        return (struct recovery){.kind = RECOVER_SAME};
    if (place && term_is_from(*place, architecture->sp))
        return recovery_at_cfa(place->offset - pushed_by_call(architecture));
    return (struct recovery){.kind = RECOVER_UNDEFINED};
}

// Before it realigns the stack, gcc's prologue notes the CFA in a register. UNWIND_REGISTERS if
// none.
static uint8_t copy_of_entry_sp(const struct architecture *architecture,
                                const struct code_path *path) {
    struct term cfa = {TERM_REGISTER, architecture->sp, pushed_by_call(architecture)};
    uint8_t number = path->registers[architecture->sp].kind == TERM_UNKNOWN ? 0 : UNWIND_REGISTERS;
    while (number < UNWIND_REGISTERS && !terms_equal(path->registers[number], cfa))
        number++;
    return number;
}

static bool rule_from_survey(const struct derivation *derivation, const struct survey *survey,
                             struct unwind_rule *rule) {
    const struct architecture *architecture = derivation->architecture;
    const struct code_path *path = &survey->at_address;
    if (is_thread_entry(architecture, path, derivation->is_return)) {
        *rule = (struct unwind_rule){.kind = RULE_OUTERMOST};
        return true;
    }
    const struct term *record = path_saved_place(path, architecture->fp);
    bool by_fp = record && terms_equal(*record, path->registers[architecture->fp]) &&
                 derivation->basis != BASIS_STACK_POINTER;
    uint8_t base = by_fp ? architecture->fp : architecture->sp;
    if (!term_is_from(path->registers[base], architecture->sp) || (!by_fp && survey->sp_varies))
        base = derivation->is_return ? UNWIND_REGISTERS : copy_of_entry_sp(architecture, path);
    if (base == UNWIND_REGISTERS)
        return false;
    rule_at_entry(architecture, rule);
    rule->cfa = recovery_from_register(base, rule->cfa.offset - path->registers[base].offset);
    for (uint64_t left = architecture->preserved; left; left &= left - 1) {
        unsigned number = (unsigned)__builtin_ctzll(left);
        rule->registers[number] = recovery_of_original(derivation, path, number);
    }
    if (!has_link_register(architecture))
        return true;
    struct recovery link = recovery_of_original(derivation, path, architecture->link);
    if (link.kind == RECOVER_SAME)
        return !derivation->is_return;
    rule->return_address = link;
    return link.kind == RECOVER_AT_CFA;
}

static bool derive_from_start(const struct derivation *derivation, struct unwind_rule *rule) {
    struct survey survey;
    if (derivation->start) {
        survey_function(derivation, derivation->start, &survey);
        return survey.reached && survey.is_plausible && rule_from_survey(derivation, &survey, rule);
    }
    // In stripped code, the start is the nearest place from which the code makes sense as a
    // function.
    AUTO_VEC u64_vec starts = {0};
    uint64_t before = min_u64(derivation->address - derivation->code->address, LONGEST_SWEEP);
    list_block_starts(derivation, derivation->address - before, true, &starts);
    for (size_t tried = 0; tried < MOST_GUESSED_STARTS && starts.count; tried++) {
        survey_function(derivation, starts.items[--starts.count], &survey);
        if (!survey.reached || !survey.is_plausible)
            continue;
        if ((survey.is_confirmed && !survey.is_doubted) ||
            is_thread_entry(derivation->architecture, &survey.at_address, derivation->is_return))
            return rule_from_survey(derivation, &survey, rule);
    }
    return false;
}

bool derive_rule(const struct derivation *derivation, struct unwind_rule *rule) {
    enum certainty certainty =
        derivation->basis == BASIS_ANY ? derive_from_return(derivation, rule) : NOT_FOUND;
    if (certainty != LIKELY)
        return certainty == CERTAIN || derive_from_start(derivation, rule);
    struct unwind_rule other;
    if (!derivation->start || !derive_from_start(derivation, &other))
        return true;
    bool contradicts = other.cfa.source == rule->cfa.source && other.cfa.offset != rule->cfa.offset;
    *rule = other;
    return !contradicts;
}
