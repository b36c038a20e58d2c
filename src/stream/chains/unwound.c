#include "stream/chains/unwound.h"

#include <elf.h>

#include "stream/chains/callchain.h"

enum {
    STACK_READ_AHEAD = 8192
};

struct rule_context {
    struct address_cache *cache;
    struct address_scope scope;
};

static const struct unwind_rule *find(void *context, uint64_t address, enum stack_end *why_not) {
    struct rule_context *rules = context;
    return address_cache_rule(rules->cache, &rules->scope, address, why_not);
}

static const struct unwind_rule *derive(void *context, uint64_t address, bool is_return,
                                        enum rule_basis basis) {
    struct rule_context *rules = context;
    return address_cache_derived_rule(rules->cache, &rules->scope, address, is_return, basis);
}

static enum return_site site(void *context, uint64_t address) {
    struct rule_context *rules = context;
    return address_cache_site(rules->cache, &rules->scope, address);
}

// The kernel's user frames, without the first, which is the sampled address.
static void take_user_chain(const struct sample *sample, struct stack_copy *copy) {
    struct chain chain = {sample->chain, sample->chain_length};
    for (size_t i = 0; i + 2 < chain.length; i++)
        if (chain_at(chain, i) == (uint64_t)PERF_CONTEXT_USER) {
            copy->chain = chain.entries + (i + 2) * sizeof(uint64_t);
            copy->chain_length = chain.length - (i + 2);
            return;
        }
}

// The kernel's chain ends in the C library, if that keeps no frame pointers; but by then it has
// passed all of the program's own frames.
static bool chain_is_whole(struct rule_context *rules, const struct unwound_frame *last) {
    for (const struct unwound_frame *frame = last; frame >= last - 1 && !frame->sp; frame--)
        if (address_cache_starts_thread(rules->cache, &rules->scope, frame->address - 1))
            return true;
    return false;
}

struct stack_copy stack_copy_of(const struct sample *sample, uint16_t machine) {
    if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32)
        machine = machine == EM_X86_64 || machine == EM_386 ? EM_386 : EM_NONE;
    return (struct stack_copy){.machine = machine,
                               .register_mask = sample->user_registers.mask,
                               .registers = sample->user_registers.values,
                               .bytes = sample->stack,
                               .size = sample->stack_valid,
                               .whole_stack = sample->stack_valid < sample->stack_size};
}

enum stack_end unwind_sample(struct address_cache *cache, const struct space *space,
                             uint16_t machine, const struct sample *sample,
                             unwound_frame_vec *frames) {
    uint64_t missed = 0;
    struct stack_copy copy = stack_copy_of(sample, machine);
    copy.missed = &missed;
    // The walk would miss the cache at one frame after another.
    prefetch_passing(copy.bytes, min_u64(copy.size, STACK_READ_AHEAD));
    take_user_chain(sample, &copy);
    struct rule_context rules = {cache, address_scope_of(space, PERF_RECORD_MISC_USER)};
    size_t first = frames->count;
    enum stack_end end =
        unwind_stack(&copy, (struct rule_source){find, derive, site, &rules}, frames);
    if (end != STACK_COMPLETE && frames->count > first + 1 &&
        chain_is_whole(&rules, vec_last(frames)))
        return STACK_COMPLETE;
    uint64_t sp = frames->count > first ? frames->items[first].sp : 0;
    if (end == STACK_UNREADABLE && cache->workspace->live)
        untouched_pages_read(&cache->untouched, sample->head.pid, sp + copy.size, missed);
    return end;
}
