// The reading thread fills batches a little ahead, workers resolve them, and the reading thread
// hands out their items in the order in which it made them.
#include "stream/stream.h"

#include <inttypes.h>

#include "binary/describe.h"
#include "perfdata/read/order.h"
#include "stream/resolver.h"
#include "stream/sequencer.h"

enum {
    BATCH_ITEMS = 512,
    BATCH_BYTES = 512 * 1024,
    BATCHES_PER_WORKER = 12, // enough to keep them busy while a round is read in
    MOST_BATCHES = 128,
    READ_AHEAD = 8
};

struct job {
    struct task task;
    struct batch batch;
    struct stream *stream;
};

struct symbol_load {
    struct module *module;
    struct task *task;
};

struct stream {
    struct workspace *workspace;
    struct reader *reader;
    struct stream_options options;
    uint16_t machine;
    struct order *order;
    struct sequencer *sequencer;
    struct resolver **resolvers; // one for each worker, made at its first batch
    struct map symbol_loads;
    uint64_t damaged_samples;
    struct error *refusal;

    struct job *jobs; // a ring
    size_t job_count, oldest, started;
    struct batch *current; // the oldest job's, once it is resolved
    size_t next_item;
    enum {
        INPUT_FLOWS,
        INPUT_ROUND_OVER, // live input: deliver what there is before reading on
        INPUT_IDLE,
        INPUT_ENDED
    } input;
    struct stream_item idle;
};

struct stream *stream_create(struct workspace *workspace, struct reader *reader,
                             const struct stream_options *options) {
    struct stream *stream = NEW(struct stream);
    size_t workers = workers_count(workspace->workers);
    stream->workspace = workspace;
    stream->reader = reader;
    stream->options = *options;
    stream->machine = header_machine(reader_header(reader));
    stream->order = order_create(reader);
    stream->sequencer = sequencer_create(workspace, reader_header(reader), options);
    stream->resolvers = NEW_ARRAY(struct resolver *, workers);
    stream->symbol_loads = MAP_OF(struct symbol_load, module);
    bool alone = workers == 1 || options->stacks == STACKS_NONE;
    stream->job_count = alone ? 1 : min_u64(workers * BATCHES_PER_WORKER, MOST_BATCHES);
    stream->jobs = NEW_ARRAY(struct job, stream->job_count);
    stream->idle.kind = ITEM_IDLE;
    return stream;
}

static struct job *job_at(struct stream *stream, size_t age) {
    return &stream->jobs[(stream->oldest + age) % stream->job_count];
}

static void wait_for_workers(struct stream *stream) {
    for (size_t i = 0; i < stream->started; i++)
        workers_wait(stream->workspace->workers, &job_at(stream, i)->task);
    MAP_EACH (struct symbol_load, load, &stream->symbol_loads)
        workers_wait(stream->workspace->workers, load->task);
}

// All that the workers remember of modules.
static void drop_caches(struct stream *stream) {
    wait_for_workers(stream);
    MAP_EACH (struct symbol_load, load, &stream->symbol_loads)
        free(load->task);
    map_deinit(&stream->symbol_loads);
    for (size_t i = 0; i < workers_count(stream->workspace->workers); i++)
        resolver_destroy(TAKE(stream->resolvers[i]));
}

void stream_destroy(struct stream *stream) {
    if (!stream)
        return;
    drop_caches(stream);
    for (size_t i = 0; i < stream->job_count; i++)
        batch_deinit(&stream->jobs[i].batch);
    free(stream->jobs);
    free(stream->resolvers);
    error_free(stream->refusal);
    sequencer_destroy(stream->sequencer);
    order_destroy(stream->order);
    free(stream);
}

static struct resolver *resolver_of(struct stream *stream, size_t worker) {
    if (!stream->resolvers[worker])
        stream->resolvers[worker] =
            resolver_create(stream->workspace, &stream->options, stream->machine);
    return stream->resolvers[worker];
}

static void resolve_job(void *context, size_t worker) {
    struct job *job = context;
    resolver_run(resolver_of(job->stream, worker), &job->batch);
}

static void fill(struct stream *stream, struct batch *batch) {
    struct record record;
    for (size_t count = 0; count < BATCH_ITEMS && batch->bytes < BATCH_BYTES; count++) {
        enum read_result result = order_next(stream->order, &record);
        if (result == READ_END)
            sequencer_end(stream->sequencer, batch);
        if (result != READ_RECORD) {
            stream->input = result == READ_END ? INPUT_ENDED : INPUT_IDLE;
            return;
        }
        sequencer_add(stream->sequencer, &record, batch);
        if (record.type == RECORD_FINISHED_ROUND && stream->workspace->live) {
            stream->input = INPUT_ROUND_OVER;
            return;
        }
    }
}

static void start_jobs(struct stream *stream) {
    if (stream->input == INPUT_ROUND_OVER && !stream->started)
        stream->input = INPUT_FLOWS;
    while (stream->input == INPUT_FLOWS && stream->started < stream->job_count) {
        struct job *job = job_at(stream, stream->started++);
        fill(stream, &job->batch);
        // A live recording is the kernel's own, and must go on.
        if (!stream->workspace->live &&
            (stream->refusal = sequencer_check_limits(stream->sequencer)))
            stream->input = INPUT_ENDED;
        job->stream = stream;
        job->task = (struct task){.run = resolve_job, .context = job, .state = TASK_DONE};
        if (stream->options.stacks == STACKS_NONE || !job->batch.items.count)
            continue;
        // Waking a worker is not worth it for a batch that must be waited for at once.
        if (stream->started == 1 && stream->input != INPUT_FLOWS)
            resolve_job(job, 0);
        else
            workers_start(stream->workspace->workers, &job->task);
    }
}

static void load_symbols(void *module, size_t worker) {
    (void)worker;
    module_load_symbols(module);
}

static void prepare_names(struct stream *stream, const module_vec *modules) {
    VEC_EACH (module, modules) {
        bool added;
        struct symbol_load *load = map_upsert(&stream->symbol_loads, module, &added);
        if (!added)
            continue;
        load->task = NEW(struct task);
        *load->task = (struct task){.run = load_symbols, .context = *module, .background = true};
        workers_start(stream->workspace->workers, load->task);
        if (workers_count(stream->workspace->workers) == 1)
            workers_wait(stream->workspace->workers, load->task);
    }
}

// False if there is none just now, or none any more.
static bool next_batch(struct stream *stream) {
    if (stream->current) {
        batch_clear(TAKE(stream->current));
        stream->oldest = (stream->oldest + 1) % stream->job_count;
        stream->started--;
    }
    start_jobs(stream);
    if (!stream->started)
        return false;
    struct job *job = job_at(stream, 0);
    workers_wait(stream->workspace->workers, &job->task);
    stream->current = &job->batch;
    stream->next_item = 0;
    stream->damaged_samples += job->batch.damaged_samples;
    if (stream->options.prepare_names)
        prepare_names(stream, &job->batch.new_hits);
    return true;
}

const struct stream_item *stream_next(struct stream *stream) {
    while (!stream->current || stream->next_item == stream->current->items.count) {
        if (next_batch(stream))
            continue;
        if (stream->input == INPUT_ENDED)
            return NULL;
        stream->input = INPUT_FLOWS;
        return &stream->idle;
    }
    struct pending *pending = &stream->current->items.items[stream->next_item++];
    struct stream_item *item = &pending->item;
    // Another core wrote the items last.
    if (stream->next_item + READ_AHEAD < stream->current->items.count)
        prefetch_bytes(pending + READ_AHEAD, sizeof *pending);
    if (item->address_count)
        item->addresses = stream->current->addresses.items + pending->first_address;
    if (item->end_known)
        sequencer_totals(stream->sequencer, item->event)->stack_ends[item->stack_end]++;
    return item;
}

struct error *stream_finish(struct stream *stream) {
    struct notes *notes = stream->workspace->notes;
    const struct tally *tally = stream_tally(stream);
    if (stream->refusal)
        return TAKE(stream->refusal);
    sequencer_note_skipped(stream->sequencer, stream->damaged_samples);
    // A recorder says these in its own words.
    if (stream->options.verbatim && stream->workspace->live)
        return reader_take_error(stream->reader);
    if (tally_lost(tally))
        notes_add(notes,
                  "the kernel dropped %" PRIu64 " records; record with a larger -m or a lower -F",
                  tally_lost(tally));
    if (tally->throttles)
        notes_add(notes, "the kernel throttled sampling, for %.3f s in all; record with a lower -F",
                  (double)tally->throttled_ns / 1e9);
    if (tally->unknown_records)
        notes_add(notes, "%" PRIu64 " records of unknown types were skipped",
                  tally->unknown_records);
    if (tally_has_hardware_trace(tally))
        notes_add(notes, "the recording holds a hardware trace, which is not decoded; 'perf inject "
                         "--itrace' turns it into samples");
    return reader_take_error(stream->reader);
}

uint32_t stream_locate(struct stream *stream, const struct stream_item *item, uint64_t address) {
    return resolver_locate(resolver_of(stream, 0), item, address);
}

const struct tally *stream_tally(const struct stream *stream) {
    return sequencer_tally(stream->sequencer);
}

const struct event_totals *stream_totals(struct stream *stream, const struct event *event) {
    return sequencer_totals(stream->sequencer, event);
}

const module_vec *stream_modules(const struct stream *stream) {
    return sequencer_modules(stream->sequencer);
}

module_vec stream_hit_modules(struct stream *stream) {
    wait_for_workers(stream);
    module_vec hit = {0};
    VEC_EACH (module, stream_modules(stream)) {
        bool found = false;
        for (size_t i = 0; !found && i < workers_count(stream->workspace->workers); i++)
            found = stream->resolvers[i] && resolver_has_hit(stream->resolvers[i], *module);
        if (found)
            vec_push(&hit, *module);
    }
    return hit;
}

void stream_release_modules(struct stream *stream, struct map *kept) {
    if (!sequencer_forget(stream->sequencer, kept))
        return;
    drop_caches(stream);
    map_upsert(kept, &stream->workspace->unknown, NULL);
    modules_keep_only(stream->workspace->modules, kept);
}
