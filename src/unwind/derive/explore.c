#include "unwind/derive/explore.h"

enum {
    MOST_INSTRUCTIONS = 6000,
    LONGEST_PLAIN_RUN = 96, // instructions
    DEEPEST_PLAIN_RUN = 4
};

struct visit {
    uint64_t address;
    struct term sp;
    uint32_t calls;
};

static struct term moved_by(struct term term, int64_t distance) {
    int64_t offset = term.offset + distance;
    if (!distance)
        return term;
    // Small enough that the difference of two is an offset too.
    if (term.kind == TERM_UNKNOWN || term.kind == TERM_MEMORY || llabs(offset) > INT32_MAX / 4)
        return (struct term){0};
    return (struct term){term.kind, term.base, (int32_t)offset};
}

static struct saved_word *saved_at(struct code_path *path, struct term place) {
    for (size_t i = 0; i < path->saved_count; i++)
        if (terms_equal(path->saved[i].place, place))
            return &path->saved[i];
    return NULL;
}

const struct term *path_saved_place(const struct code_path *path, unsigned number) {
    struct term original = {TERM_REGISTER, (uint16_t)number, 0};
    for (size_t i = 0; i < path->saved_count; i++)
        if (terms_equal(path->saved[i].value, original))
            return &path->saved[i].place;
    return NULL;
}

static bool is_on_stack(const struct architecture *architecture, struct term place) {
    return term_is_from(place, architecture->sp) || term_is_from(place, architecture->fp);
}

// Only the saving of a register for the caller is worth remembering.
static void store(const struct architecture *architecture, struct code_path *path,
                  struct term place, unsigned number) {
    struct term value = path->registers[number];
    struct saved_word *word = saved_at(path, place);
    uint64_t wanted = architecture->preserved | UINT64_C(1) << architecture->link;
    bool is_saving = value.kind == TERM_REGISTER && !value.offset && wanted >> value.base & 1;
    // A function that is reached by a tail call saves again what the epilogue has just restored.
    is_saving |=
        wanted >> number & 1 && (value.kind == TERM_MEMORY || number == architecture->link);
    if (!word && is_saving && is_on_stack(architecture, place) && path->saved_count < MOST_SAVED)
        word = &path->saved[path->saved_count++];
    if (word)
        *word = (struct saved_word){place, value};
}

static struct term load(const struct architecture *architecture, struct code_path *path,
                        struct term place) {
    const struct saved_word *word = saved_at(path, place);
    if (word)
        return word->value;
    // What lies below the origin's stack pointer was written since.
    if (!is_on_stack(architecture, place) || (place.base == architecture->sp && place.offset < 0))
        return (struct term){0};
    return (struct term){TERM_MEMORY, place.base, place.offset};
}

static void run_operation(const struct architecture *architecture, struct code_path *path,
                          const struct operation *operation) {
    struct term *result = &path->registers[operation->number];
    struct term base = path->registers[operation->base];
    switch (operation->kind) {
    case OPERATION_SET:
        *result = moved_by(base, operation->offset);
        break;
    case OPERATION_CONSTANT:
        *result = (struct term){.kind = TERM_CONSTANT, .offset = operation->offset};
        break;
    case OPERATION_ADD:
        *result = base.kind == TERM_CONSTANT
                      ? moved_by(*result, (int64_t)base.offset * operation->offset)
                      : (struct term){0};
        break;
    case OPERATION_LOAD:
        *result = load(architecture, path, moved_by(base, operation->offset));
        break;
    case OPERATION_STORE:
        store(architecture, path, moved_by(base, operation->offset), operation->number);
        break;
    }
}

bool function_plainly_returns(const struct architecture *architecture, const struct section *code,
                              uint64_t address) {
    uint64_t callers[DEEPEST_PLAIN_RUN];
    size_t depth = 0;
    struct stack_instruction next;
    for (int left = LONGEST_PLAIN_RUN; left && architecture->decode(code, address, &next); left--) {
        address += next.size;
        if (next.flow == FLOW_RETURN && !depth)
            return true;
        if (next.flow == FLOW_RETURN) {
            address = callers[--depth];
        } else if (next.flow == FLOW_CALL && depth < DEEPEST_PLAIN_RUN) {
            callers[depth++] = address;
            address = next.target;
        } else if (next.flow == FLOW_CALL || !falls_through(&next)) {
            return false;
        }
    }
    return false;
}

static void run_instruction(const struct exploration *exploration, struct code_path *path,
                            const struct stack_instruction *instruction) {
    const struct architecture *architecture = exploration->architecture;
    for (size_t i = 0; i < instruction->operation_count; i++)
        run_operation(architecture, path, &instruction->operations[i]);
    uint64_t clobbered = instruction->clobbered;
    struct term sp = path->registers[architecture->sp];
    if (instruction->flow == FLOW_CALL) {
        clobbered = ~(architecture->preserved | UINT64_C(1) << architecture->sp);
        path->calls++;
        if (term_is_from(sp, architecture->sp) &&
            !function_plainly_returns(architecture, exploration->code, instruction->target))
            path->call_alignments |= (uint16_t)(1 << (uint32_t)sp.offset % CALL_ALIGNMENT);
    }
    path->made_system_call |= instruction->flow == FLOW_SYSTEM_CALL;
    clobbered &= (UINT64_C(1) << UNWIND_REGISTERS) - 1;
    for (; clobbered; clobbered &= clobbered - 1)
        path->registers[__builtin_ctzll(clobbered)] = (struct term){0};
}

void exploration_begin(struct exploration *exploration, uint64_t origin) {
    struct code_path path = {.address = origin};
    for (int number = 0; number < UNWIND_REGISTERS; number++)
        path.registers[number] = (struct term){TERM_REGISTER, (uint16_t)number, 0};
    exploration->visited = MAP_OF(struct visit, address);
    exploration_add(exploration, &path);
}

void exploration_deinit(struct exploration *exploration) {
    vec_free(&exploration->now);
    vec_free(&exploration->after_call);
    map_deinit(&exploration->visited);
}

void exploration_add(struct exploration *exploration, const struct code_path *path) {
    vec_push(&exploration->now, *path);
}

// Moves the present path past its instruction, and notes the ways that it does not take.
static void advance(struct exploration *exploration) {
    struct code_path *path = &exploration->path;
    const struct stack_instruction *instruction = &exploration->instruction;
    uint64_t next = path->address + instruction->size;
    run_instruction(exploration, path, instruction);
    bool leaves =
        exploration->start && exploration->end &&
        (instruction->target < exploration->start || instruction->target >= exploration->end);
    bool jumps = (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP) && !leaves;
    bool goes_on = falls_through(instruction) && next != exploration->end;
    // A loop is taken before its exit, so that one which moves the stack pointer is seen to.
    bool jumps_first = jumps && (!goes_on || instruction->target <= path->address);
    if (jumps && goes_on) {
        path->address = jumps_first ? next : instruction->target;
        exploration_add(exploration, path);
    }
    path->address = jumps_first ? instruction->target : next;
    exploration->is_running = jumps || goes_on;
    if (exploration->is_running && instruction->flow == FLOW_CALL) {
        vec_push(&exploration->after_call, *path);
        exploration->is_running = false;
    }
}

static bool take_path(struct exploration *exploration) {
    if (!exploration->now.count) {
        VEC_EACH (path, &exploration->after_call)
            exploration_add(exploration, path);
        exploration->after_call.count = 0;
    }
    if (!exploration->now.count)
        return false;
    exploration->path = exploration->now.items[--exploration->now.count];
    return true;
}

static bool is_first_visit(struct exploration *exploration) {
    const struct code_path *path = &exploration->path;
    struct term sp = path->registers[exploration->architecture->sp];
    bool added;
    struct visit *visit = map_upsert(&exploration->visited, &path->address, &added);
    if (added)
        *visit = (struct visit){path->address, sp, path->calls};
    // Paths that differ in their calls may differ because one of those never returns.
    exploration->sp_varies |= visit->calls == path->calls && visit->sp.kind == sp.kind &&
                              visit->sp.base == sp.base && visit->sp.offset != sp.offset;
    exploration->sp_is_lost |= sp.kind != TERM_REGISTER;
    return added;
}

bool exploration_next(struct exploration *exploration, const struct code_path **path,
                      const struct stack_instruction **instruction) {
    *path = &exploration->path;
    *instruction = &exploration->instruction;
    if (exploration->is_running)
        advance(exploration);
    while (exploration->visited.count < MOST_INSTRUCTIONS &&
           (exploration->is_running || take_path(exploration))) {
        exploration->is_running =
            is_first_visit(exploration) &&
            exploration->architecture->decode(exploration->code, exploration->path.address,
                                              &exploration->instruction);
        if (exploration->is_running)
            return true;
    }
    return false;
}
