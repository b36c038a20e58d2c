#include "stream/chains/callchain.h"

#include "stream/chains/unwound.h"

void chain_builder_deinit(struct chain_builder *builder) {
    vec_free(&builder->unwound);
    vec_free(&builder->chain);
    free(builder->lockstep);
}

uint8_t cpumode_of_marker(uint64_t marker) {
    switch (marker) {
    case (uint64_t)PERF_CONTEXT_KERNEL:
        return PERF_RECORD_MISC_KERNEL;
    case (uint64_t)PERF_CONTEXT_USER:
        return PERF_RECORD_MISC_USER;
    case (uint64_t)PERF_CONTEXT_HV:
        return PERF_RECORD_MISC_HYPERVISOR;
    case (uint64_t)PERF_CONTEXT_GUEST_KERNEL:
        return PERF_RECORD_MISC_GUEST_KERNEL;
    case (uint64_t)PERF_CONTEXT_GUEST_USER:
        return PERF_RECORD_MISC_GUEST_USER;
    default:
        return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
    }
}

struct address_scope scope_holding(const struct stream_item *item, uint64_t address) {
    bool in_kernel = !space_find(item->user_space, address) &&
                     (address >> 63 || space_find(item->kernel_space, address));
    return scope_for(item, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
}

// Starts builder->chain with what comes before the user frames, and returns its length.
static size_t copy_kernel_part(struct chain_builder *builder, struct chain chain) {
    builder->chain.count = 0;
    for (size_t i = 0; i < chain.length; i++) {
        uint64_t entry = chain_at(chain, i);
        if (entry == (uint64_t)PERF_CONTEXT_USER || entry == CONTEXT_USER_DEFERRED)
            break;
        vec_push(&builder->chain, entry);
    }
    return builder->chain.count;
}

static void add_user_frame(struct chain_builder *builder, uint64_t address, bool is_return) {
    if (!is_return)
        vec_push(&builder->chain, (uint64_t)PERF_CONTEXT_USER);
    vec_push(&builder->chain, address);
}

static void add_unwound_frames(struct chain_builder *builder, struct stream_item *item,
                               const struct sample *sample) {
    item->end_known = true;
    if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE &&
        record_cpumode(&item->record) != PERF_RECORD_MISC_USER)
        return;
    const struct lane *lane =
        builder->lockstep ? lockstep_take(builder->lockstep, &item->record) : NULL;
    if (lane) {
        add_user_frame(builder, lane->addresses[0], false);
        size_t length = builder->chain.count;
        vec_reserve(&builder->chain, length + lane->count);
        memcpy(builder->chain.items + length, lane->addresses + 1,
               (lane->count - 1) * sizeof(uint64_t));
        builder->chain.count += lane->count - 1;
        return;
    }
    builder->unwound.count = 0;
    enum stack_end end = unwind_sample(builder->cache, item->user_space, builder->machine, sample,
                                       &builder->unwound);
    // The kernel applies an event's max-stack term only to its own frames.
    size_t most = item->record.event->attr.sample_max_stack;
    size_t in_kernel = builder->chain.count - (builder->chain.count > 0);
    if (most && builder->cache->workspace->live && in_kernel + builder->unwound.count > most) {
        builder->unwound.count = most - min_u64(most, in_kernel);
        end = STACK_TOO_DEEP;
    }
    if (!builder->unwound.count && record_cpumode(&item->record) == PERF_RECORD_MISC_USER)
        add_user_frame(builder, item->ip, false);
    vec_reserve(&builder->chain, builder->chain.count + 2 * builder->unwound.count);
    size_t length = builder->chain.count;
    uint64_t *entries = builder->chain.items;
    for (size_t i = 0, count = builder->unwound.count; i < count; i++) {
        const struct unwound_frame *frame = &builder->unwound.items[i];
        if (!frame->is_return)
            entries[length++] = (uint64_t)PERF_CONTEXT_USER;
        entries[length++] = frame->address;
    }
    builder->chain.count = length;
    if (end != STACK_COMPLETE)
        vec_push(&builder->chain, STACK_END_ADDRESS + end);
}

// The hardware's own stack of calls that have not returned.
static void add_branch_frames(struct chain_builder *builder, const struct sample *sample,
                              struct chain user) {
    bool has_ip = user.length > 1 && chain_at(user, 0) == (uint64_t)PERF_CONTEXT_USER;
    add_user_frame(builder, has_ip ? chain_at(user, 1) : sample_branch(sample, 0).to, false);
    for (uint64_t i = 0; i < sample->branch_count; i++)
        add_user_frame(builder, sample_branch(sample, i).from, false);
}

struct chain chain_of(struct chain_builder *builder, struct pending *pending,
                      const struct sample *sample) {
    const struct perf_event_attr *attr = &pending->item.record.event->attr;
    struct chain chain = {sample->chain, sample->chain_length};
    if ((attr->sample_type & PERF_SAMPLE_STACK_USER) &&
        (attr->sample_type & PERF_SAMPLE_REGS_USER)) {
        // A thread of the kernel has no user registers, and its own chain is all there is. A
        // sampler that reads the stack itself hands in a finished chain in the same way.
        if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE && chain.length) {
            pending->item.end_known = true;
            return chain;
        }
        copy_kernel_part(builder, chain);
        add_unwound_frames(builder, &pending->item, sample);
    } else if ((attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) && sample->branch_count) {
        size_t kernel = copy_kernel_part(builder, chain);
        struct chain user = {kernel ? chain.entries + kernel * sizeof(uint64_t) : chain.entries,
                             chain.length - kernel};
        add_branch_frames(builder, sample, user);
    } else if (pending->deferred_frames) {
        copy_kernel_part(builder, chain);
        struct chain user = {pending->deferred_frames, pending->deferred_count};
        for (size_t i = 0; i < user.length; i++)
            add_user_frame(builder, chain_at(user, i), i > 0);
    } else {
        pending->item.end_known = event_is_unwound(pending->item.record.event);
        return chain;
    }
    return (struct chain){(const uint8_t *)builder->chain.items, builder->chain.count};
}
