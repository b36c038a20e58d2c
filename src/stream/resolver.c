#include "stream/resolver.h"

enum {
    STACK_SLOTS = 1 << 15,
    READ_AHEAD = 4,
    BYTES_READ_AHEAD = 512
};

#define STACK_FIELDS                                                                               \
    ((uint64_t)(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK))

struct cached_stack {
    uint64_t hash;
    const struct stack *stack;
};

struct resolver {
    struct address_cache cache;
    struct stream_options options;
    uint16_t machine;
    struct cached_stack *stacks; // spares most samples the lock of the shared table
    unwound_frame_vec unwound;
    u64_vec chain; // one that had to be put together

    // The frames of the sample at hand.
    u32_vec locations;
    u64_vec addresses;
};

struct resolver *resolver_create(struct workspace *workspace, const struct stream_options *options,
                                 uint16_t machine) {
    struct resolver *resolver = NEW(struct resolver);
    address_cache_init(&resolver->cache, workspace, !options->verbatim);
    resolver->cache.by_function = options->by_function;
    resolver->options = *options;
    resolver->machine = machine;
    return resolver;
}

void resolver_destroy(struct resolver *resolver) {
    if (!resolver)
        return;
    address_cache_deinit(&resolver->cache);
    free(resolver->stacks);
    vec_free(&resolver->unwound);
    vec_free(&resolver->chain);
    vec_free(&resolver->locations);
    vec_free(&resolver->addresses);
    free(resolver);
}

static void refresh(struct resolver *resolver) {
    if (address_cache_refresh(&resolver->cache))
        free(TAKE(resolver->stacks));
}

static struct address_scope scope_for(const struct stream_item *item, uint8_t cpumode) {
    return address_scope_of(cpumode == PERF_RECORD_MISC_KERNEL ? item->kernel_space
                            : cpumode == PERF_RECORD_MISC_USER ? item->user_space
                                                               : NULL,
                            cpumode);
}

static uint32_t locate_anywhere(struct resolver *resolver, const struct stream_item *item,
                                uint64_t address) {
    bool in_kernel = !space_find(item->user_space, address) &&
                     (address >> 63 || space_find(item->kernel_space, address));
    struct address_scope scope =
        scope_for(item, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
    return address_cache_find(&resolver->cache, &scope, address, false);
}

uint32_t resolver_locate(struct resolver *resolver, const struct stream_item *item,
                         uint64_t address) {
    refresh(resolver);
    return locate_anywhere(resolver, item, address);
}

bool resolver_has_hit(const struct resolver *resolver, const struct module *module) {
    return address_cache_has_hit(&resolver->cache, module);
}

// Every kind of stack first becomes a perf callchain. The address after a marker is exact, and the
// others are return addresses; so a marker also goes before a frame that a signal interrupted.

struct chain {
    const uint8_t *entries;
    size_t length;
};

static uint64_t chain_at(struct chain chain, size_t index) {
    return load_u64(chain.entries + index * sizeof(uint64_t));
}

// Starts resolver->chain with what comes before the user frames, and returns its length.
static size_t copy_kernel_part(struct resolver *resolver, struct chain chain) {
    resolver->chain.count = 0;
    for (size_t i = 0; i < chain.length; i++) {
        uint64_t entry = chain_at(chain, i);
        if (entry == (uint64_t)PERF_CONTEXT_USER || entry == CONTEXT_USER_DEFERRED)
            break;
        vec_push(&resolver->chain, entry);
    }
    return resolver->chain.count;
}

static void add_user_frame(struct resolver *resolver, uint64_t address, bool is_return) {
    if (!is_return)
        vec_push(&resolver->chain, (uint64_t)PERF_CONTEXT_USER);
    vec_push(&resolver->chain, address);
}

struct rule_context {
    struct address_cache *cache;
    struct address_scope scope;
};

static const struct unwind_rule *find_rule(void *context, uint64_t address,
                                           enum stack_end *why_not) {
    struct rule_context *rules = context;
    return address_cache_rule(rules->cache, &rules->scope, address, why_not);
}

static void add_unwound_frames(struct resolver *resolver, struct stream_item *item,
                               const struct sample *sample) {
    item->end_known = true;
    // A thread of the kernel has no user registers, and its own chain is all there is.
    if (sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_NONE &&
        record_cpumode(&item->record) != PERF_RECORD_MISC_USER)
        return;
    struct stack_copy copy = {
        .machine = sample->user_registers.abi == PERF_SAMPLE_REGS_ABI_32 ? 0 : resolver->machine,
        .register_mask = sample->user_registers.mask,
        .registers = sample->user_registers.values,
        .bytes = sample->stack,
        .size = sample->stack_valid,
        .whole_stack = sample->stack_valid < sample->stack_size};
    struct rule_context rules = {&resolver->cache, scope_for(item, PERF_RECORD_MISC_USER)};
    resolver->unwound.count = 0;
    enum stack_end end =
        unwind_stack(&copy, (struct rule_source){find_rule, &rules}, &resolver->unwound);
    if (!resolver->unwound.count && record_cpumode(&item->record) == PERF_RECORD_MISC_USER)
        add_user_frame(resolver, item->ip, false);
    VEC_EACH (frame, &resolver->unwound)
        add_user_frame(resolver, frame->address, frame->is_return);
    if (end != STACK_COMPLETE)
        vec_push(&resolver->chain, STACK_END_ADDRESS + end);
}

// The hardware's own stack of calls that have not returned.
static void add_branch_frames(struct resolver *resolver, const struct sample *sample,
                              struct chain user) {
    bool has_ip = user.length > 1 && chain_at(user, 0) == (uint64_t)PERF_CONTEXT_USER;
    add_user_frame(resolver, has_ip ? chain_at(user, 1) : sample_branch(sample, 0).to, false);
    for (uint64_t i = 0; i < sample->branch_count; i++)
        add_user_frame(resolver, sample_branch(sample, i).from, false);
}

static struct chain chain_of(struct resolver *resolver, struct pending *pending,
                             const struct sample *sample) {
    const struct perf_event_attr *attr = &pending->item.record.event->attr;
    struct chain chain = {sample->chain, sample->chain_length};
    if ((attr->sample_type & PERF_SAMPLE_STACK_USER) &&
        (attr->sample_type & PERF_SAMPLE_REGS_USER)) {
        copy_kernel_part(resolver, chain);
        add_unwound_frames(resolver, &pending->item, sample);
    } else if ((attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) && sample->branch_count) {
        size_t kernel = copy_kernel_part(resolver, chain);
        struct chain user = {kernel ? chain.entries + kernel * sizeof(uint64_t) : chain.entries,
                             chain.length - kernel};
        add_branch_frames(resolver, sample, user);
    } else if (pending->deferred_frames) {
        copy_kernel_part(resolver, chain);
        struct chain user = {pending->deferred_frames, pending->deferred_count};
        for (size_t i = 0; i < user.length; i++)
            add_user_frame(resolver, chain_at(user, i), i > 0);
    } else {
        pending->item.end_known = event_is_unwound(pending->item.record.event);
        return chain;
    }
    return (struct chain){(const uint8_t *)resolver->chain.items, resolver->chain.count};
}

// From a callchain to locations.

static void add_frame(struct resolver *resolver, uint32_t location, uint64_t address) {
    vec_push(&resolver->locations, location);
    vec_push(&resolver->addresses, address);
}

static void add_marker_frame(struct resolver *resolver, enum location_kind kind, uint64_t detail,
                             uint64_t address) {
    struct workspace *workspace = resolver->cache.workspace;
    if (resolver->options.verbatim)
        return;
    struct location marker = {workspace->unknown, detail, kind, PERF_RECORD_MISC_USER};
    if (kind == LOCATION_STACK_END)
        marker.module = stacks_location(workspace->stacks, *vec_last(&resolver->locations))->module;
    add_frame(resolver, stacks_intern_location(workspace->stacks, &marker), address);
}

static uint8_t cpumode_of_marker(uint64_t marker) {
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

// The hottest loop of a report: takes return addresses up to the next reserved value.
static size_t add_callers(struct resolver *resolver, const struct address_scope *scope,
                          struct chain chain, size_t at) {
    size_t count = resolver->locations.count;
    vec_reserve(&resolver->locations, count + chain.length - at);
    vec_reserve(&resolver->addresses, count + chain.length - at);
    uint32_t *locations = resolver->locations.items;
    uint64_t *addresses = resolver->addresses.items;
    for (; at < chain.length; at++, count++) {
        uint64_t address = chain_at(chain, at);
        if (address >= STACK_END_ADDRESS)
            break;
        locations[count] = address_cache_find(&resolver->cache, scope, address, true);
        addresses[count] = address;
    }
    resolver->locations.count = resolver->addresses.count = count;
    return at;
}

// The sampled address is there already, and stands for the chain's own first address, which
// differs from it only by the hardware's skid.
static void add_chain(struct resolver *resolver, struct stream_item *item, struct chain chain) {
    uint8_t sampled_mode = record_cpumode(&item->record);
    struct address_scope scope = scope_for(item, sampled_mode);
    bool first = true;
    for (size_t at = 0; at < chain.length;) {
        uint64_t entry = chain_at(chain, at++);
        if (entry == CONTEXT_USER_DEFERRED)
            return;
        if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
            scope = scope_for(item, cpumode_of_marker(entry));
        } else if (entry > STACK_END_ADDRESS && entry < STACK_END_ADDRESS + STACK_END_COUNT) {
            item->stack_end = (enum stack_end)(entry - STACK_END_ADDRESS);
            item->end_known = true;
            add_marker_frame(resolver, LOCATION_STACK_END, item->stack_end, entry);
            return;
        } else {
            if (!first || (scope.cpumode != sampled_mode && entry != item->ip))
                add_frame(resolver, address_cache_find(&resolver->cache, &scope, entry, false),
                          entry);
            first = false;
            at = add_callers(resolver, &scope, chain, at);
        }
    }
}

static const struct stack *intern(struct resolver *resolver) {
    struct stacks *stacks = resolver->cache.workspace->stacks;
    const uint32_t *locations = resolver->locations.items;
    uint32_t depth = (uint32_t)resolver->locations.count;
    if (depth == 1)
        return stacks_alone(stacks, locations[0]);
    if (!resolver->stacks)
        resolver->stacks = NEW_ARRAY(struct cached_stack, STACK_SLOTS);
    uint64_t hash = stacks_hash(locations, depth);
    struct cached_stack *slot = &resolver->stacks[hash % STACK_SLOTS];
    if (slot->hash != hash || !slot->stack || !stack_has(slot->stack, locations, depth))
        *slot = (struct cached_stack){hash, stacks_intern(stacks, locations, depth, hash)};
    return slot->stack;
}

static void give_addresses(struct batch *batch, struct pending *pending, const void *addresses,
                           size_t count) {
    size_t first = batch->addresses.count;
    vec_resize(&batch->addresses, first + count);
    if (count)
        memcpy(batch->addresses.items + first, addresses, count * sizeof(uint64_t));
    pending->first_address = (uint32_t)first;
    pending->item.address_count = (uint32_t)count;
}

static void add_callers_of(struct resolver *resolver, struct batch *batch,
                           struct pending *pending) {
    struct stream_item *item = &pending->item;
    struct sample sample;
    if (!sample_parse(&item->record, &sample)) {
        batch->damaged_samples++;
        return;
    }
    struct chain chain = chain_of(resolver, pending, &sample);
    add_chain(resolver, item, chain);
    if (resolver->options.verbatim)
        give_addresses(batch, pending, chain.entries, chain.length);
    // Only so that their modules count as hit.
    for (uint64_t i = 0; i < sample.branch_count; i++) {
        locate_anywhere(resolver, item, sample_branch(&sample, i).from);
        locate_anywhere(resolver, item, sample_branch(&sample, i).to);
    }
}

static void resolve_sample(struct resolver *resolver, struct batch *batch,
                           struct pending *pending) {
    const struct stream_options *options = &resolver->options;
    struct stream_item *item = &pending->item;
    resolver->locations.count = resolver->addresses.count = 0;
    if (pending->is_wait)
        add_marker_frame(resolver, LOCATION_WAIT, pending->wait_kind, 0);
    if (!pending->has_no_stack && !(pending->is_wait && options->stacks == STACKS_LEAF)) {
        struct address_scope scope = scope_for(item, record_cpumode(&item->record));
        uint32_t sampled = address_cache_find(&resolver->cache, &scope, item->ip, false);
        bool has_callers =
            options->stacks == STACKS_FULL && (item->record.event->attr.sample_type & STACK_FIELDS);
        if (!has_callers && !pending->is_wait && !options->addresses && !options->verbatim) {
            item->stack = stacks_alone(resolver->cache.workspace->stacks, sampled);
            return;
        }
        add_frame(resolver, sampled, item->ip);
        if (has_callers)
            add_callers_of(resolver, batch, pending);
    }
    if (options->verbatim)
        return;
    if (options->most_frames && resolver->locations.count > options->most_frames)
        resolver->locations.count = options->most_frames;
    item->stack = intern(resolver);
    if (options->addresses)
        give_addresses(batch, pending, resolver->addresses.items, item->stack->depth);
}

// A copy keeps these frames apart from their samples, but their modules are hit all the same.
static void hit_deferred_frames(struct resolver *resolver, const struct stream_item *item) {
    struct deferred_record deferred;
    if (!record_deferred(&item->record, &deferred))
        return;
    struct address_scope scope = scope_for(item, PERF_RECORD_MISC_USER);
    for (size_t i = 0; i < deferred.count; i++)
        address_cache_find(&resolver->cache, &scope,
                           load_u64(deferred.addresses + i * sizeof(uint64_t)), i > 0);
}

// The items come from another core's cache, and their records from memory.
static void read_ahead(const struct resolver *resolver, const struct pending *pending,
                       const struct pending *last) {
    if (last - pending < 2 * READ_AHEAD)
        return;
    prefetch_bytes(pending + 2 * READ_AHEAD, sizeof *pending);
    const struct stream_item *soon = &pending[READ_AHEAD].item;
    struct address_scope scope = scope_for(soon, record_cpumode(&soon->record));
    __builtin_prefetch(address_cache_slot(&resolver->cache, scope.tag, soon->ip));
    if (resolver->options.stacks == STACKS_FULL)
        prefetch_bytes(soon->record.bytes, min_u64(soon->record.size, BYTES_READ_AHEAD));
}

void resolver_run(struct resolver *resolver, struct batch *batch) {
    refresh(resolver);
    resolver->cache.new_hits = &batch->new_hits;
    VEC_EACH (pending, &batch->items) {
        read_ahead(resolver, pending, vec_last(&batch->items));
        if (pending->item.kind == ITEM_SAMPLE)
            resolve_sample(resolver, batch, pending);
        else if (resolver->options.verbatim &&
                 pending->item.record.type == RECORD_CALLCHAIN_DEFERRED)
            hit_deferred_frames(resolver, &pending->item);
    }
    resolver->cache.new_hits = NULL;
}
