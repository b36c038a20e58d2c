#include "stream/resolver.h"

#include "stream/chains/callchain.h"
#include "stream/script_view.h"
#include "stream/stack_cache.h"

enum {
    READ_AHEAD = 4,
    BYTES_READ_AHEAD = 512,
    MOST_KEPT_CALLERS = 256,
    KEPT_SPACES = 8
};

// The outermost frames of the last sample, of which the thread's next one mostly has many too.
// They fill the arrays from the end.
struct last_callers {
    uint64_t tag;
    size_t count;
    uint64_t addresses[MOST_KEPT_CALLERS];
    uint32_t locations[MOST_KEPT_CALLERS];
};

struct resolver {
    struct address_cache cache;
    struct stream_options options;
    struct chain_builder chains;
    struct stack_cache stacks;

    struct last_callers last[KEPT_SPACES]; // as threads of several processes may take turns

    // Of the item at hand.
    struct address_scope user, kernel;
    bool needs_addresses;

    // Of the sample at hand.
    uint32_t sampled; // its first location, if that was found beforehand; else NO_LOCATION
    u32_vec locations;
    u64_vec addresses; // those of callers only if they are needed
};

struct resolver *resolver_create(struct workspace *workspace, const struct stream_options *options,
                                 uint16_t machine, struct function_maps *functions) {
    struct resolver *resolver = NEW(struct resolver);
    address_cache_init(&resolver->cache, workspace);
    resolver->cache.functions = functions;
    resolver->options = *options;
    resolver->chains = (struct chain_builder){.cache = &resolver->cache, .machine = machine};
    return resolver;
}

void resolver_destroy(struct resolver *resolver) {
    if (!resolver)
        return;
    address_cache_deinit(&resolver->cache);
    stack_cache_deinit(&resolver->stacks);
    chain_builder_deinit(&resolver->chains);
    vec_free(&resolver->locations);
    vec_free(&resolver->addresses);
    free(resolver);
}

static void refresh(struct resolver *resolver) {
    if (!address_cache_refresh(&resolver->cache))
        return;
    stack_cache_deinit(&resolver->stacks);
    resolver->stacks = (struct stack_cache){.stacks = resolver->cache.workspace->stacks};
    for (size_t i = 0; i < KEPT_SPACES; i++)
        resolver->last[i].count = 0;
}

static uint32_t locate_anywhere(struct resolver *resolver, const struct stream_item *item,
                                uint64_t address) {
    struct address_scope scope = scope_holding(item, address);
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

static bool may_have_scripts(const struct stream_item *item) {
    return item->record.event->attr.sample_stack_user && space_has_scripts(item->user_space);
}

static void turn_to(struct resolver *resolver, const struct stream_item *item) {
    resolver->user = scope_for(item, PERF_RECORD_MISC_USER);
    resolver->kernel = scope_for(item, PERF_RECORD_MISC_KERNEL);
    resolver->needs_addresses = resolver->options.addresses || may_have_scripts(item);
    resolver->sampled = NO_LOCATION;
}

static inline struct address_scope scope_in(const struct resolver *resolver, uint8_t cpumode) {
    return cpumode == PERF_RECORD_MISC_USER     ? resolver->user
           : cpumode == PERF_RECORD_MISC_KERNEL ? resolver->kernel
                                                : address_scope_of(NULL, cpumode);
}

// From a callchain to locations.

static void add_frame(struct resolver *resolver, uint32_t location, uint64_t address) {
    vec_push(&resolver->locations, location);
    vec_push(&resolver->addresses, address);
}

static void add_marker_frame(struct resolver *resolver, enum location_kind kind, uint64_t detail,
                             uint64_t address) {
    struct workspace *workspace = resolver->cache.workspace;
    struct location marker = {workspace->unknown, detail, kind, PERF_RECORD_MISC_USER};
    if (kind == LOCATION_STACK_END)
        marker.module = stacks_location(workspace->stacks, *vec_last(&resolver->locations))->module;
    add_frame(resolver, stacks_intern_location(workspace->stacks, &marker), address);
}

static size_t count_repeated(const struct last_callers *last, struct chain chain, size_t most) {
    enum {
        BLOCK = 4 // so few that the compiler compares them in place
    };
    size_t count = 0;
    while (count + BLOCK <= most &&
           memcmp(chain.entries + (chain.length - BLOCK - count) * sizeof(uint64_t),
                  &last->addresses[MOST_KEPT_CALLERS - BLOCK - count],
                  BLOCK * sizeof(uint64_t)) == 0)
        count += BLOCK;
    while (count < most && chain_at(chain, chain.length - 1 - count) ==
                               last->addresses[MOST_KEPT_CALLERS - 1 - count])
        count++;
    return count;
}

// The hottest loop of a report: takes return addresses up to the next reserved value.
static size_t add_callers(struct resolver *resolver, const struct address_scope *scope,
                          struct chain chain, size_t first) {
    struct last_callers *last = &resolver->last[hash_u64(scope->tag) % KEPT_SPACES];
    if (first < chain.length && chain_at(chain, chain.length - 1) >= STACK_END_ADDRESS)
        chain.length--;
    size_t before = resolver->locations.count, all = chain.length - first;
    size_t repeated = last->tag == scope->anonymous_tag
                          ? count_repeated(last, chain, min_u64(all, last->count))
                          : 0;
    vec_reserve(&resolver->locations, before + all);
    vec_reserve(&resolver->addresses, before + all);
    uint32_t *locations = resolver->locations.items + before;
    size_t count = 0;
    for (; count < all - repeated && chain_at(chain, first + count) < STACK_END_ADDRESS; count++)
        locations[count] =
            address_cache_find(&resolver->cache, scope, chain_at(chain, first + count), true);
    if (count == all - repeated && all <= MOST_KEPT_CALLERS) {
        size_t start = MOST_KEPT_CALLERS - all;
        memcpy(last->addresses + start, chain.entries + first * sizeof(uint64_t),
               count * sizeof(uint64_t));
        memcpy(last->locations + start, locations, count * sizeof *locations);
        last->tag = scope->anonymous_tag;
        last->count = all;
    }
    if (count == all - repeated) {
        memcpy(locations + count, last->locations + MOST_KEPT_CALLERS - repeated,
               repeated * sizeof *locations);
        count = all;
    }
    if (resolver->needs_addresses)
        memcpy(resolver->addresses.items + before, chain.entries + first * sizeof(uint64_t),
               count * sizeof(uint64_t));
    resolver->locations.count = resolver->addresses.count = before + count;
    return first + count;
}

// The sampled address is there already, and stands for the chain's own first address, which
// differs from it only by the hardware's skid.
static void add_chain(struct resolver *resolver, struct stream_item *item, struct chain chain) {
    uint8_t sampled_mode = record_cpumode(&item->record);
    struct address_scope scope = scope_in(resolver, sampled_mode);
    bool first = true;
    for (size_t at = 0; at < chain.length;) {
        uint64_t entry = chain_at(chain, at++);
        if (entry == CONTEXT_USER_DEFERRED)
            return;
        if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
            scope = scope_in(resolver, cpumode_of_marker(entry));
        } else if (chain_entry_is_stack_end(entry)) {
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

// The overflow of a counter that leaves out the kernel may be delivered only after the thread has
// entered it. The events happened in user code all the same.
static bool skidded_into_kernel(const struct stream_item *item) {
    return record_cpumode(&item->record) == PERF_RECORD_MISC_KERNEL &&
           item->record.event->attr.exclude_kernel;
}

// Makes the first user frame the sampled one, if the chain has any.
static void drop_kernel_part(struct stream_item *item, struct chain *chain) {
    for (size_t i = 0; i + 1 < chain->length; i++)
        if (chain_at(*chain, i) == (uint64_t)PERF_CONTEXT_USER &&
            chain_at(*chain, i + 1) < STACK_END_ADDRESS) {
            *chain = (struct chain){chain->entries + i * sizeof(uint64_t), chain->length - i};
            item->ip = chain_at(*chain, 1);
            item->record.misc &= (uint16_t)~PERF_RECORD_MISC_CPUMODE_MASK;
            item->record.misc |= PERF_RECORD_MISC_USER;
            return;
        }
}

static uint32_t locate_sampled(struct resolver *resolver, const struct stream_item *item) {
    if (resolver->sampled != NO_LOCATION)
        return resolver->sampled;
    struct address_scope scope = scope_in(resolver, record_cpumode(&item->record));
    return address_cache_find_sampled(&resolver->cache, &scope, item->ip);
}

static void add_whole_stack(struct resolver *resolver, struct batch *batch,
                            struct pending *pending) {
    struct stream_item *item = &pending->item;
    struct sample sample;
    struct chain chain;
    if (chain_at_end(pending, &chain)) {
        sample.branch_count = 0;
    } else if (sample_parse(&item->record, &sample)) {
        chain = chain_of(&resolver->chains, pending, &sample);
    } else {
        batch->damaged_samples++;
        add_frame(resolver, locate_sampled(resolver, item), item->ip);
        return;
    }
    if (skidded_into_kernel(item))
        drop_kernel_part(item, &chain);
    add_frame(resolver, locate_sampled(resolver, item), item->ip);
    add_chain(resolver, item, chain);
    // Only so that their modules count as hit.
    for (uint64_t i = 0; i < sample.branch_count; i++) {
        locate_anywhere(resolver, item, sample_branch(&sample, i).from);
        locate_anywhere(resolver, item, sample_branch(&sample, i).to);
    }
}

// With scripts or skid, even the innermost frame depends on the rest of the stack.
static bool needs_stack(const struct resolver *resolver, const struct stream_item *item,
                        bool skidded) {
    return item->record.event->attr.sample_type & STACK_FIELDS &&
           (resolver->options.stacks == STACKS_FULL || skidded || may_have_scripts(item));
}

// `*stack` is set when the stack cache is flushed, at the latest.
static void resolve_sample(struct resolver *resolver, struct batch *batch, struct pending *pending,
                           const struct stack **stack) {
    const struct stream_options *options = &resolver->options;
    struct workspace *workspace = resolver->cache.workspace;
    struct stream_item *item = &pending->item;
    resolver->locations.count = resolver->addresses.count = 0;
    if (item->is_wait)
        add_marker_frame(resolver, LOCATION_WAIT, pending->wait_kind, 0);
    if (!pending->has_no_stack && !(item->is_wait && options->stacks == STACKS_LEAF)) {
        if (needs_stack(resolver, item, skidded_into_kernel(item))) {
            add_whole_stack(resolver, batch, pending);
            if (may_have_scripts(item))
                script_view_apply(workspace->frame_view, workspace->stacks, &resolver->locations,
                                  &resolver->addresses);
            if (options->stacks != STACKS_FULL)
                resolver->locations.count = 1;
        } else if (skidded_into_kernel(item) && !options->addresses &&
                   !space_find(item->kernel_space, item->ip)) {
            add_marker_frame(resolver, LOCATION_SKID, 0, item->ip);
        } else if (item->is_wait || options->addresses) {
            add_frame(resolver, locate_sampled(resolver, item), item->ip);
        } else {
            *stack = stacks_alone(workspace->stacks, locate_sampled(resolver, item));
            return;
        }
    }
    if (options->most_frames && resolver->locations.count > options->most_frames)
        resolver->locations.count = options->most_frames;
    if (options->printer.print && resolver->locations.count > 1)
        *stack = batch_keep_stack(batch, &resolver->locations);
    else
        stack_cache_find(&resolver->stacks, &resolver->locations, stack);
    if (options->addresses)
        batch_give_addresses(batch, pending, resolver->addresses.items, resolver->locations.count);
}

// A copied stack has its registers at the start of its record, and its size at the end.
static void prefetch_ends(const uint8_t *record, size_t size) {
    prefetch_bytes(record, min_u64(size, BYTES_READ_AHEAD));
    prefetch(record + size - 2 * sizeof(uint64_t));
}

// A live capture may cut its stacks short, which only the full walk does.
static bool unwinds_in_step(const struct resolver *resolver, const struct pending *pending) {
    const struct stream_item *item = &pending->item;
    return resolver->options.stacks == STACKS_FULL && !resolver->cache.workspace->live &&
           item->kind == ITEM_SAMPLE && !pending->has_no_stack &&
           item->record.event->attr.sample_type & PERF_SAMPLE_STACK_USER;
}

static struct lockstep *empty_lockstep(struct resolver *resolver) {
    if (!resolver->chains.lockstep)
        resolver->chains.lockstep = NEW(struct lockstep);
    lockstep_clear(resolver->chains.lockstep);
    return resolver->chains.lockstep;
}

// For the next LOCKSTEP_LANES of the samples, of which there are `left`.
static void unwind_alike(struct resolver *resolver, const struct pending *like,
                         const uint8_t *const *records, const struct stack_sample *samples,
                         size_t left) {
    struct lockstep *lockstep = empty_lockstep(resolver);
    size_t count = min_u64(left, LOCKSTEP_LANES);
    struct record record = like->item.record;
    for (size_t i = 0; i < count; i++)
        prefetch_ends(records[i], samples[i].size);
    for (size_t i = 0; i < count; i++) {
        record.bytes = records[i];
        record.size = samples[i].size;
        lockstep_add(lockstep, &record, like->item.user_space, resolver->chains.machine);
    }
    lockstep_run(lockstep, &resolver->cache);
}

// The same for any items, of which it returns the end.
static const struct pending *unwind_items(struct resolver *resolver, const struct pending *first,
                                          const struct pending *last) {
    struct lockstep *lockstep = empty_lockstep(resolver);
    const struct pending *end = first + min_u64((size_t)(last - first) + 1, LOCKSTEP_LANES);
    for (const struct pending *each = first; each < end; each++)
        if (unwinds_in_step(resolver, each))
            prefetch_ends(each->item.record.bytes, each->item.record.size);
    for (const struct pending *each = first; each < end; each++)
        if (unwinds_in_step(resolver, each))
            lockstep_add(lockstep, &each->item.record, each->item.user_space,
                         resolver->chains.machine);
    lockstep_run(lockstep, &resolver->cache);
    return end;
}

// The items come from another core's cache, and their records from memory.
void resolver_read_ahead(struct resolver *resolver, const struct pending *pending,
                         const struct pending *last) {
    if (last - pending < 2 * READ_AHEAD || !resolver->cache.locations)
        return;
    prefetch_bytes(pending + 2 * READ_AHEAD, sizeof *pending);
    const struct stream_item *soon = &pending[READ_AHEAD].item;
    struct address_scope scope = scope_for(soon, record_cpumode(&soon->record));
    address_cache_prefetch_sampled(&resolver->cache, &scope, soon->ip);
    if (resolver->options.stacks == STACKS_FULL && soon->kind == ITEM_SAMPLE && soon->record.bytes)
        prefetch_ends(soon->record.bytes, soon->record.size);
}

// NULL for a sample that skidded into the kernel, which is not where it seems.
static inline function_entry *prefetch_function(struct resolver *resolver,
                                                const struct stack_sample *sample, bool may_skid) {
    uint8_t cpumode = sample->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (cpumode == PERF_RECORD_MISC_USER)
        return address_cache_prefetch_sampled(&resolver->cache, &resolver->user, sample->ip);
    if (cpumode == PERF_RECORD_MISC_KERNEL && !may_skid)
        return address_cache_prefetch_sampled(&resolver->cache, &resolver->kernel, sample->ip);
    return NULL;
}

void resolver_run_alike(struct resolver *resolver, struct batch *batch, struct pending *like,
                        const uint8_t *const *records, struct stack_sample *samples, size_t count) {
    refresh(resolver);
    struct address_cache *cache = &resolver->cache;
    struct stream_item *item = &like->item;
    cache->new_hits = &batch->new_hits;
    turn_to(resolver, item);
    function_entry *functions[MOST_SAMPLES_AT_ONCE];
    for (size_t i = 0; i < count; i++)
        functions[i] =
            prefetch_function(resolver, &samples[i], item->record.event->attr.exclude_kernel);
    bool only_leaves = !item->is_wait && !like->has_no_stack && !needs_stack(resolver, item, false);
    bool in_step = unwinds_in_step(resolver, like);
    const struct stacks *stacks = cache->workspace->stacks;
    size_t span = count ? (size_t)(records[count - 1] - records[0]) : 0;
    for (size_t i = 0; i < count; i++) {
        struct stack_sample *sample = &samples[i];
        uint32_t sampled = function_entry_read(functions[i], sample->ip);
        if (only_leaves && sampled != NO_LOCATION) {
            sample->stack = stacks_alone(stacks, sampled);
            sample->stack_end = STACK_END_COUNT;
            continue;
        }
        // The next call's records can be loaded while these are worked on.
        if (sample->size < LARGE_RECORD)
            prefetch_bytes((const void *)((uintptr_t)records[i] + span), sample->size);
        resolver->sampled = sampled;
        if (in_step && i % LOCKSTEP_LANES == 0)
            unwind_alike(resolver, like, records + i, sample, count - i);
        item->record.bytes = records[i];
        item->record.misc = sample->misc;
        item->record.size = sample->size;
        item->ip = sample->ip;
        item->stack_end = STACK_COMPLETE;
        item->end_known = false;
        resolve_sample(resolver, batch, like, &sample->stack);
        sample->stack_end = (uint8_t)(item->end_known ? item->stack_end : STACK_END_COUNT);
    }
    stack_cache_flush(&resolver->stacks);
    cache->new_hits = NULL;
}

void resolver_run(struct resolver *resolver, struct batch *batch) {
    refresh(resolver);
    resolver->cache.new_hits = &batch->new_hits;
    const struct pending *unwound_until = batch->items.items;
    VEC_EACH (pending, &batch->items) {
        if (pending >= unwound_until && unwinds_in_step(resolver, pending))
            unwound_until = unwind_items(resolver, pending, vec_last(&batch->items));
        resolver_read_ahead(resolver, pending, vec_last(&batch->items));
        if (pending->item.kind != ITEM_SAMPLE)
            continue;
        turn_to(resolver, &pending->item);
        resolve_sample(resolver, batch, pending, &pending->item.stack);
    }
    stack_cache_flush(&resolver->stacks);
    resolver->cache.new_hits = NULL;
}
