#include "stream/resolver.h"

#include "stream/chains/callchain.h"
#include "stream/outer_frames.h"
#include "stream/script_view.h"
#include "stream/stack_cache.h"

enum {
    READ_AHEAD = 4,
    BYTES_READ_AHEAD = 512,
    KEPT_SPACES = 8
};

struct resolver {
    struct address_cache cache;
    struct stream_options options;
    struct chain_builder chains;
    struct stack_cache stacks;

    struct outer_frames outer[KEPT_SPACES]; // as threads of several processes may take turns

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
        resolver->outer[i].count = 0;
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

static struct outer_frames *outer_frames_for(struct resolver *resolver,
                                             const struct address_scope *scope) {
    return &resolver->outer[hash_u64(scope->tag) % KEPT_SPACES];
}

static struct chain chain_from(struct chain chain, size_t first) {
    return (struct chain){chain.entries + first * sizeof(uint64_t), chain.length - first};
}

// Takes return addresses up to the next reserved value, and returns how many.
static size_t add_callers(struct resolver *resolver, const struct address_scope *scope,
                          struct chain callers) {
    if (callers.length && chain_at(callers, callers.length - 1) >= STACK_END_ADDRESS)
        callers.length--;
    size_t before = resolver->locations.count, count = 0;
    vec_reserve(&resolver->locations, before + callers.length);
    vec_reserve(&resolver->addresses, before + callers.length);
    uint32_t *locations = resolver->locations.items + before;
    // The kernel's frames are seldom the outermost.
    const uint32_t *known = scope->cpumode == PERF_RECORD_MISC_USER
                                ? outer_frames_locate(outer_frames_for(resolver, scope),
                                                      &resolver->cache, scope, callers)
                                : NULL;
    if (known)
        memcpy(locations, known, (count = callers.length) * sizeof *locations);
    for (; count < callers.length && chain_at(callers, count) < STACK_END_ADDRESS; count++)
        locations[count] =
            address_cache_find(&resolver->cache, scope, chain_at(callers, count), true);
    if (resolver->needs_addresses)
        memcpy(resolver->addresses.items + before, callers.entries, count * sizeof(uint64_t));
    resolver->locations.count = resolver->addresses.count = before + count;
    return count;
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
            at += add_callers(resolver, &scope, chain_from(chain, at));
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
            *chain = chain_from(*chain, i);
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
    if (ends_in_chain(pending) && chain_after_head(&item->record, &chain)) {
        item->end_known = event_is_unwound(item->record.event);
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
        stack_cache_find(&resolver->stacks, resolver->locations.items,
                         (uint32_t)resolver->locations.count, stack);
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

// Whether resolve_user_chain applies, which leaves out all that resolve_sample does beyond it.
static bool has_plain_chains(const struct resolver *resolver, const struct pending *like) {
    const struct stream_options *options = &resolver->options;
    return ends_in_chain(like) && options->stacks == STACKS_FULL && !options->most_frames &&
           !options->printer.print && !resolver->needs_addresses && !like->item.is_wait &&
           !like->has_no_stack;
}

// The usual sample: its chain is a marker, the sampled address, and callers in user code. Its stack
// is then put together in place. False for any other.
static inline bool resolve_user_chain(struct resolver *resolver, struct outer_frames *outer,
                                      const struct record *record, struct stack_sample *sample) {
    struct chain chain;
    if (record_cpumode(record) != PERF_RECORD_MISC_USER || !chain_after_head(record, &chain) ||
        chain.length < 2 || chain_at(chain, 0) != (uint64_t)PERF_CONTEXT_USER ||
        chain_at(chain, 1) >= STACK_END_ADDRESS ||
        chain_at(chain, chain.length - 1) >= STACK_END_ADDRESS)
        return false;
    struct address_cache *cache = &resolver->cache;
    uint32_t *callers = outer_frames_locate(outer, cache, &resolver->user, chain_from(chain, 2));
    if (!callers)
        return false;
    callers[-1] = resolver->sampled != NO_LOCATION
                      ? resolver->sampled
                      : address_cache_find_sampled(cache, &resolver->user, sample->ip);
    stack_cache_find(&resolver->stacks, callers - 1, (uint32_t)chain.length - 1, &sample->stack);
    sample->stack_end = event_is_unwound(record->event) ? STACK_COMPLETE : STACK_END_COUNT;
    return true;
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
    struct outer_frames *outer =
        has_plain_chains(resolver, like) ? outer_frames_for(resolver, &resolver->user) : NULL;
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
        if (span < count * LARGE_RECORD) // else they are large, or scattered
            prefetch_bytes((const void *)((uintptr_t)records[i] + span), sample->size);
        resolver->sampled = sampled;
        if (in_step && i % LOCKSTEP_LANES == 0)
            unwind_alike(resolver, like, records + i, sample, count - i);
        item->record.bytes = records[i];
        item->record.misc = sample->misc;
        item->record.size = sample->size;
        if (outer && resolve_user_chain(resolver, outer, &item->record, sample))
            continue;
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
