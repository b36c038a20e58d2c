#include "stream/chains/lockstep.h"

#include "stream/chains/unwound.h"

enum {
    FEWEST_LANES = 3 // fewer do better to load their whole copies at once
};

void lockstep_add(struct lockstep *lockstep, const struct record *record, const struct space *space,
                  uint16_t machine) {
    struct sample sample;
    if (!sample_parse(record, &sample) || sample.user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    struct lane *lane = &lockstep->lanes[lockstep->count];
    struct stack_copy copy = stack_copy_of(&sample, machine);
    lane->record = record->bytes;
    lane->scope = address_scope_of(space, PERF_RECORD_MISC_USER);
    lane->count = 0;
    lockstep->count += plain_walk_begin(&lane->walk, &copy) && !lane->walk.memory.is_32_bit;
}

// Lists the frame, finds its rule, and starts to load what that will read. False at the lane's end.
static inline __attribute__((always_inline)) bool
enter_frame(struct lane *lane, struct position at, size_t depth, struct address_cache *cache) {
    enum stack_end why_not;
    const struct unwind_rule *rule = lane->rule = rule_if_fitting(
        address_cache_rule(cache, &lane->scope, at.pc - at.is_return, &why_not), at);
    lane->addresses[depth] = at.pc;
    if (__builtin_expect(!rule || rule->kind != RULE_PLAIN, 0)) {
        lane->count = rule && rule->kind == RULE_OUTERMOST ? (uint32_t)depth + 1 : 0;
        return false;
    }
    const struct stack_memory *memory = &lane->walk.memory;
    uintptr_t cfa = (uintptr_t)memory->bytes + (plain_cfa(rule, at) - memory->start);
    prefetch((const void *)(cfa + (uintptr_t)rule->return_offset));
    prefetch((const void *)(cfa + (uintptr_t)rule->fp_offset));
    prefetch_bytes((const void *)(cfa + 64), 128); // most frames are small, so the next lie here
    return true;
}

static inline bool enter_caller(struct lane *lane, size_t depth, struct address_cache *cache) {
    struct plain_walk *walk = &lane->walk;
    struct position at = {.sp = walk->at.sp, .fp = walk->at.fp};
    struct stack_memory memory = walk->memory;
    memory.is_32_bit = false;
    if (!plain_step(&memory, walk->address_mask, lane->rule, &at) || !at.pc)
        return false;
    walk->at.sp = at.sp;
    walk->at.fp = at.fp;
    return enter_frame(lane, at, depth, cache);
}

void lockstep_run(struct lockstep *lockstep, struct address_cache *cache) {
    struct lane *going[LOCKSTEP_LANES];
    size_t count = 0;
    for (size_t i = 0; i < lockstep->count && lockstep->count >= FEWEST_LANES; i++)
        if (enter_frame(&lockstep->lanes[i], lockstep->lanes[i].walk.at, 0, cache))
            going[count++] = &lockstep->lanes[i];
    for (size_t depth = 1; count && depth < LOCKSTEP_MOST_FRAMES; depth++)
        for (size_t i = count; i-- > 0;)
            if (!enter_caller(going[i], depth, cache))
                going[i] = going[--count];
}

const struct lane *lockstep_take(struct lockstep *lockstep, const struct record *record) {
    if (lockstep->taken == lockstep->count ||
        lockstep->lanes[lockstep->taken].record != record->bytes)
        return NULL;
    const struct lane *lane = &lockstep->lanes[lockstep->taken++];
    return lane->count ? lane : NULL;
}
