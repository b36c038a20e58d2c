#include "stream/copy.h"

#include <inttypes.h>

#include "perfdata/read/order.h"
#include "process/machine.h"
#include "stream/chains/callchain.h"
#include "stream/pipeline.h"

// What one worker has.
struct unwinder {
    struct address_cache cache;
    struct chain_builder chains;
};

struct copy_stream {
    struct workspace *workspace;
    struct reader *reader;
    struct copy_options options;
    uint16_t elf_machine;
    struct order *order;
    struct machine *machine;
    struct tally tally;
    VEC(struct event_totals) totals; // by event
    uint64_t last_time, damaged_samples;
    struct error *refusal;

    struct pipeline *pipeline;
    struct unwinder **unwinders; // one for each worker, made at its first batch
    struct batch *current;       // NULL when the pipeline is empty
    size_t next_item;
};

// On the reading thread.

static struct event_totals *totals_of(struct copy_stream *stream, const struct event *event) {
    if (event->index >= stream->totals.count)
        vec_resize(&stream->totals, event->index + 1);
    struct event_totals *totals = &stream->totals.items[event->index];
    totals->event = event;
    return totals;
}

static void take_reading(struct copy_stream *stream, const struct record *record) {
    struct counter_reading reading;
    if (!record_counter_reading(record, &reading))
        return;
    totals_of(stream, record->event)->has_counted = true;
    totals_of(stream, record->event)->counted_unscaled = reading.value;
}

// Gives the record the address spaces of its moment, if it holds addresses of code.
static void find_spaces(struct copy_stream *stream, struct stream_item *item) {
    const struct record *record = &item->record;
    struct sample_head head;
    struct record_trailer who;
    if (record->type == PERF_RECORD_SAMPLE && sample_parse_head(record, &head)) {
        item->kind = ITEM_SAMPLE;
        item->ip = head.ip;
        weights_add(&totals_of(stream, record->event)->weights,
                    &(struct weights){.samples = 1, .period = head.period});
        who = (struct record_trailer){.pid = head.pid, .tid = head.tid};
    } else if (record->type != RECORD_CALLCHAIN_DEFERRED || !record_trailer(record, &who)) {
        stream->damaged_samples += record->type == PERF_RECORD_SAMPLE;
        return;
    }
    const struct thread *thread = machine_thread(stream->machine, who.pid, who.tid);
    item->user_space = machine_user_space(stream->machine, thread, record->time);
    item->kernel_space = machine_kernel_space(stream->machine);
}

static enum fill_result add_records(struct copy_stream *stream, struct batch *batch) {
    for (size_t count = 0; !batch_is_full(batch, count); count++) {
        struct pending pending = {.item.kind = ITEM_RECORD};
        struct record *record = &pending.item.record;
        enum read_result result = order_next(stream->order, record);
        if (result != READ_RECORD)
            return result == READ_END ? FILL_ENDED : FILL_IDLE;
        tally_add(&stream->tally, record);
        stream->last_time = max_u64(stream->last_time, record->time);
        machine_apply(stream->machine, record);
        take_reading(stream, record);
        find_spaces(stream, &pending.item);
        batch_add(batch, &pending);
        if (record->type == RECORD_FINISHED_ROUND && stream->workspace->live)
            return FILL_ROUND_OVER;
    }
    return FILL_MORE;
}

static enum fill_result fill(void *context, struct batch *batch) {
    struct copy_stream *stream = context;
    enum fill_result result = add_records(stream, batch);
    // A live recording is the kernel's own, and must go on.
    if (!stream->workspace->live)
        stream->refusal = machine_check_limits(stream->machine);
    return stream->refusal ? FILL_ENDED : result;
}

// On a worker.

static void follow_chain(struct address_cache *cache, struct stream_item *item, struct chain chain,
                         uint8_t cpumode) {
    struct address_scope scope = scope_for(item, cpumode);
    bool is_return = false;
    for (size_t i = 0; i < chain.length; i++) {
        uint64_t entry = chain_at(chain, i);
        if (entry == CONTEXT_USER_DEFERRED)
            return;
        if (chain_entry_is_stack_end(entry)) {
            item->stack_end = (enum stack_end)(entry - STACK_END_ADDRESS);
            item->end_known = true;
            return;
        }
        bool is_marker = entry >= (uint64_t)PERF_CONTEXT_MAX;
        if (is_marker)
            scope = scope_for(item, cpumode_of_marker(entry));
        else
            address_cache_touch(cache, &scope, entry - is_return);
        is_return = !is_marker;
    }
}

static void touch_anywhere(struct address_cache *cache, const struct stream_item *item,
                           uint64_t address) {
    struct address_scope scope = scope_holding(item, address);
    address_cache_touch(cache, &scope, address);
}

static void follow_stack(struct unwinder *unwinder, struct batch *batch, struct pending *pending) {
    struct stream_item *item = &pending->item;
    struct sample sample;
    if (!sample_parse(&item->record, &sample)) {
        batch->damaged_samples++;
        return;
    }
    struct chain chain = chain_of(&unwinder->chains, pending, &sample);
    follow_chain(&unwinder->cache, item, chain, record_cpumode(&item->record));
    batch_give_addresses(batch, pending, chain.entries, chain.length);
    for (uint64_t i = 0; i < sample.branch_count; i++) {
        touch_anywhere(&unwinder->cache, item, sample_branch(&sample, i).from);
        touch_anywhere(&unwinder->cache, item, sample_branch(&sample, i).to);
    }
}

static struct unwinder *unwinder_of(struct copy_stream *stream, size_t worker) {
    if (!stream->unwinders[worker]) {
        struct unwinder *made = stream->unwinders[worker] = NEW(struct unwinder);
        address_cache_init(&made->cache, stream->workspace);
        made->chains.cache = &made->cache;
        made->chains.machine = stream->elf_machine;
    }
    return stream->unwinders[worker];
}

static void resolve(void *context, struct batch *batch, size_t worker) {
    struct copy_stream *stream = context;
    struct unwinder *unwinder = unwinder_of(stream, worker);
    VEC_EACH (pending, &batch->items) {
        struct stream_item *item = &pending->item;
        struct deferred_record deferred;
        if (item->kind == ITEM_SAMPLE) {
            struct address_scope scope = scope_for(item, record_cpumode(&item->record));
            address_cache_touch(&unwinder->cache, &scope, item->ip);
            if (stream->options.stacks == STACKS_FULL &&
                (item->record.event->attr.sample_type & STACK_FIELDS))
                follow_stack(unwinder, batch, pending);
        } else if (item->record.type == RECORD_CALLCHAIN_DEFERRED &&
                   record_deferred(&item->record, &deferred)) {
            follow_chain(&unwinder->cache, item, (struct chain){deferred.addresses, deferred.count},
                         PERF_RECORD_MISC_USER);
        }
    }
}

struct copy_stream *copy_stream_create(struct workspace *workspace, struct reader *reader,
                                       const struct copy_options *options) {
    struct copy_stream *stream = NEW(struct copy_stream);
    stream->workspace = workspace;
    stream->reader = reader;
    stream->options = *options;
    stream->elf_machine = header_machine(reader_header(reader));
    stream->order = order_create(reader);
    stream->machine =
        machine_create(&(struct machine_setup){.modules = workspace->modules,
                                               .comms = workspace->comms,
                                               .notes = workspace->notes,
                                               .header = reader_header(reader),
                                               .archive = options->archive,
                                               .plays_jit = options->stacks == STACKS_FULL,
                                               .live = workspace->live});
    stream->unwinders = NEW_ARRAY(struct unwinder *, workers_count(workspace->workers));
    stream->pipeline = pipeline_create(
        workspace->workers,
        (struct pipeline_stages){fill, options->stacks == STACKS_NONE ? NULL : resolve, stream});
    return stream;
}

static void drop_unwinders(struct copy_stream *stream) {
    for (size_t i = 0; i < workers_count(stream->workspace->workers); i++) {
        AUTO_FREE struct unwinder *unwinder = TAKE(stream->unwinders[i]);
        if (!unwinder)
            continue;
        chain_builder_deinit(&unwinder->chains);
        address_cache_deinit(&unwinder->cache);
    }
}

void copy_stream_destroy(struct copy_stream *stream) {
    if (!stream)
        return;
    pipeline_destroy(stream->pipeline);
    drop_unwinders(stream);
    free(stream->unwinders);
    error_free(stream->refusal);
    tally_deinit(&stream->tally);
    vec_free(&stream->totals);
    machine_destroy(stream->machine);
    order_destroy(stream->order);
    free(stream);
}

enum read_result copy_stream_next(struct copy_stream *stream, struct copied_record *copied) {
    while (!stream->current || stream->next_item == stream->current->items.count) {
        enum read_result result = pipeline_next(stream->pipeline, &stream->current);
        if (result != READ_RECORD)
            return result;
        stream->next_item = 0;
        stream->damaged_samples += stream->current->damaged_samples;
    }
    const struct pending *pending = &stream->current->items.items[stream->next_item++];
    const struct stream_item *item = &pending->item;
    *copied = (struct copied_record){.record = item->record,
                                     .chain_length = item->address_count,
                                     .stack_end = item->stack_end,
                                     .end_known = item->end_known};
    if (item->address_count)
        copied->chain = stream->current->addresses.items + pending->first_address;
    return READ_RECORD;
}

struct error *copy_stream_finish(struct copy_stream *stream) {
    if (stream->damaged_samples)
        notes_add(stream->workspace->notes,
                  "%" PRIu64 " samples are too short for their fields, or belong to no event",
                  stream->damaged_samples);
    return error_first(TAKE(stream->refusal), reader_take_error(stream->reader));
}

const struct tally *copy_stream_tally(const struct copy_stream *stream) {
    return &stream->tally;
}

const struct event_totals *copy_stream_totals(struct copy_stream *stream,
                                              const struct event *event) {
    return totals_of(stream, event);
}

const module_vec *copy_stream_modules(const struct copy_stream *stream) {
    return machine_modules(stream->machine);
}

module_vec copy_stream_hit_modules(struct copy_stream *stream) {
    pipeline_wait(stream->pipeline);
    module_vec hit = {0};
    VEC_EACH (module, machine_modules(stream->machine)) {
        bool found = false;
        for (size_t i = 0; !found && i < workers_count(stream->workspace->workers); i++)
            found = stream->unwinders[i] &&
                    address_cache_has_hit(&stream->unwinders[i]->cache, *module);
        if (found)
            vec_push(&hit, *module);
    }
    return hit;
}

bool copy_stream_forget(struct copy_stream *stream, struct map *kept) {
    if (stream->current)
        return false;
    machine_forget(stream->machine, stream->last_time - min_u64(stream->last_time, LONGEST_EXIT_NS),
                   kept);
    drop_unwinders(stream);
    map_upsert(kept, &stream->workspace->unknown, NULL);
    return true;
}
