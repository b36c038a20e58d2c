#include "stream/stream.h"

#include "stream/counting.h"
#include "stream/losses.h"
#include "stream/pipeline.h"
#include "stream/preparation.h"
#include "stream/printing.h"
#include "stream/resolver.h"
#include "stream/sequencer.h"

enum {
    READ_AHEAD = 8,
    BATCHES_PER_PROGRESS = 4
};

struct stream {
    struct workspace *workspace;
    struct reader *reader;
    struct stream_options options;
    uint16_t machine;
    struct sequencer *sequencer;
    struct resolver **resolvers;     // one for each worker, made at its first batch
    struct counting **countings;     // likewise, if the options have a counter
    struct function_maps *functions; // or NULL
    struct preparation own_preparation;
    uint64_t damaged_samples;
    struct error *refusal;

    struct pipeline *pipeline;
    struct batch *current;
    size_t next_item, texts_given, batches;
    struct stream_item idle;
};

static struct resolver *resolver_of(struct stream *stream, size_t worker) {
    if (!stream->resolvers[worker])
        stream->resolvers[worker] = resolver_create(stream->workspace, &stream->options,
                                                    stream->machine, stream->functions);
    return stream->resolvers[worker];
}

static struct counting *counting_of(struct stream *stream, size_t worker) {
    if (!stream->countings[worker])
        stream->countings[worker] =
            counting_create(resolver_of(stream, worker), stream->options.counter, worker);
    return stream->countings[worker];
}

static void resolve(void *context, struct batch *batch, size_t worker) {
    struct stream *stream = context;
    if (stream->options.counter.count)
        counting_run(counting_of(stream, worker), batch);
    else
        resolver_run(resolver_of(stream, worker), batch);
    if (stream->options.prepare_names)
        preparation_add(stream->options.preparation, &batch->new_hits);
    if (stream->options.printer.print)
        printing_run(stream->options.printer, batch, worker);
}

static enum fill_result fill(void *context, struct batch *batch) {
    struct stream *stream = context;
    enum fill_result result = sequencer_fill(stream->sequencer, batch);
    // A live recording is the kernel's own, and must go on.
    if (!stream->workspace->live)
        stream->refusal = sequencer_check_limits(stream->sequencer);
    return stream->refusal ? FILL_ENDED : result;
}

struct stream *stream_create(struct workspace *workspace, struct reader *reader,
                             const struct stream_options *options) {
    struct stream *stream = NEW(struct stream);
    stream->workspace = workspace;
    stream->reader = reader;
    stream->options = *options;
    stream->machine = header_machine(reader_header(reader));

    stream->sequencer = sequencer_create(workspace, reader, options);
    reader_use_workers(reader, workspace->workers);
    stream->resolvers = NEW_ARRAY(struct resolver *, workers_count(workspace->workers));
    stream->countings = NEW_ARRAY(struct counting *, workers_count(workspace->workers));
    // The maps hold locations and modules, which a live profile frees.
    stream->functions = options->by_function && !workspace->live ? function_maps_create() : NULL;
    stream->own_preparation = preparation_of(workspace->workers);
    stream->options.preparation = options->preparation ?: &stream->own_preparation;
    stream->pipeline = pipeline_create(
        workspace->workers,
        (struct pipeline_stages){fill, options->stacks == STACKS_NONE ? NULL : resolve, stream});
    stream->idle.kind = ITEM_IDLE;
    return stream;
}

// All that the workers remember of modules.
static void drop_caches(struct stream *stream) {
    pipeline_wait(stream->pipeline);
    for (size_t i = 0; i < workers_count(stream->workspace->workers); i++) {
        counting_destroy(TAKE(stream->countings[i]));
        resolver_destroy(TAKE(stream->resolvers[i]));
    }
}

void stream_destroy(struct stream *stream) {
    if (!stream)
        return;
    drop_caches(stream);
    preparation_finish(&stream->own_preparation);
    pipeline_destroy(stream->pipeline);
    function_maps_destroy(stream->functions);
    free(stream->resolvers);
    free(stream->countings);
    error_free(stream->refusal);
    sequencer_destroy(stream->sequencer);
    reader_use_workers(stream->reader, NULL);
    free(stream);
}

const struct stream_item *stream_next(struct stream *stream) {
    while (!stream->current || stream->next_item == stream->current->items.count) {
        enum read_result result = pipeline_next(stream->pipeline, &stream->current);
        if (result != READ_RECORD)
            return result == READ_IDLE ? &stream->idle : NULL;
        stream->next_item = stream->texts_given = 0;
        stream->damaged_samples += stream->current->damaged_samples;
        if (stream->options.progress && ++stream->batches % BATCHES_PER_PROGRESS == 0)
            stream->options.progress(stream->options.progress_context,
                                     reader_progress(stream->reader));
    }
    struct batch *batch = stream->current;
    // Another core wrote the items last.
    if (stream->next_item + READ_AHEAD < batch->items.count)
        prefetch_bytes(&batch->items.items[stream->next_item + READ_AHEAD], sizeof(struct pending));
    const struct stream_item *item = batch_item(batch, stream->next_item++);
    stream->texts_given += item->kind == ITEM_TEXT;
    return item;
}

void stream_print_text(const struct stream *stream, struct output *out) {
    const uint64_t *end = &stream->current->text_ends.items[stream->texts_given - 1];
    size_t start = stream->texts_given > 1 ? end[-1] : 0;
    if (*end > start)
        output_block(out, stream->current->text.data + start, *end - start);
}

struct error *stream_finish(struct stream *stream) {
    struct notes *notes = stream->workspace->notes;
    if (stream->refusal)
        return TAKE(stream->refusal);
    sequencer_note_skipped(stream->sequencer, stream->damaged_samples);
    note_losses(notes, stream_tally(stream), reader_header(stream->reader));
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
    pipeline_wait(stream->pipeline);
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
    CLEANUP(map_deinit) struct map mapped = MODULE_SET;
    if (!sequencer_forget(stream->sequencer, kept, &mapped))
        return;
    drop_caches(stream);
    preparation_finish(stream->options.preparation);
    MAP_EACH (struct module *, module, kept)
        module_shrink(*module, !map_find(&mapped, module));
    map_upsert(kept, &stream->workspace->unknown, NULL);
    modules_keep_only(stream->workspace->modules, kept);
}
