#include "files/convert.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "files/missing_ids.h"
#include "files/rewrite.h"
#include "perfdata/read/order.h"
#include "stream/losses.h"

enum {
    ROUND_SIZE = 4 << 20
};

struct copy {
    struct workspace *workspace;
    struct input *input;
    struct rewrite *rewrite;
    struct writer *writer;
    struct missing_ids *missing; // or NULL
    bool from_directory;
    uint64_t round_bytes;
};

// A directory has no rounds, and without them a reader of the copy must hold all of it.
static void after_record(struct copy *copy, const struct record *record) {
    if (copy->missing)
        missing_ids_note(copy->missing, record);
    copy->round_bytes += record->size;
    if (copy->from_directory && copy->round_bytes >= ROUND_SIZE) {
        writer_end_round(copy->writer);
        copy->round_bytes = 0;
    }
}

static bool perf_accepts(const struct record *record) {
    struct sample sample;
    struct record_trailer trailer;
    if (record->type >= RECORD_FIRST_SYNTHETIC)
        return record->type != RECORD_BPF_METADATA && record_type_name(record->type);
    if (!record_type_name(record->type) || !record->event || record->size % 8)
        return false;
    return record->type == PERF_RECORD_SAMPLE ? sample_parse(record, &sample)
                                              : record_trailer(record, &trailer);
}

static struct error *copy_records(struct copy *copy, bool repair) {
    struct reader *reader = copy->input->reader;
    AUTO(order) *order = copy->from_directory ? order_create(reader) : NULL;
    struct record record;
    uint64_t dropped = 0;
    while (!writer_failed(copy->writer) &&
           (order ? order_next(order, &record) : reader_next(reader, &record)) == READ_RECORD) {
        if (record.type == RECORD_HEADER_ATTR)
            rewrite_update_header(copy->rewrite);
        if (repair && !perf_accepts(&record)) {
            dropped++;
            continue;
        }
        writer_copy(copy->writer, &record);
        after_record(copy, &record);
    }
    if (dropped)
        notes_add(copy->workspace->notes, "left out %" PRIu64 " records that perf could refuse",
                  dropped);
    return reader_take_error(reader);
}

static struct error *copy_unwound(struct copy *copy) {
    struct reader *reader = copy->input->reader;
    struct copy_options how = {.stacks = STACKS_FULL, .archive = copy->input->archive};
    AUTO(copy_stream) *stream = copy_stream_create(copy->workspace, reader, &how);
    struct copied_record copied;
    for (enum read_result result; !writer_failed(copy->writer) &&
                                  (result = copy_stream_next(stream, &copied)) != READ_END;) {
        struct record record;
        if (result != READ_RECORD || !rewrite_record(copy->rewrite, &copied, &record))
            continue;
        rewrite_write(&record, copy->writer);
        after_record(copy, &copied.record);
    }
    const uint64_t *ends = rewrite_stack_ends(copy->rewrite);
    uint64_t unfinished = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        unfinished += end == STACK_COMPLETE ? 0 : ends[end];
    if (unfinished)
        notes_add(copy->workspace->notes,
                  "%" PRIu64 " stacks could not be finished, and the copy cannot be unwound again; "
                  "'assay report' says why",
                  unfinished);
    note_losses(copy->workspace->notes, copy_stream_tally(stream), reader_header(reader));
    return copy_stream_finish(stream);
}

// perf refuses tracepoints without their formats, which a killed perf never wrote.
static void disguise_tracepoints(struct header *header, struct notes *notes) {
    VEC_EACH (event, &header->events) {
        if ((*event)->attr.type != PERF_TYPE_TRACEPOINT || header->tracing_data.size)
            continue;
        (*event)->attr.type = PERF_TYPE_RAW;
        notes_add(notes,
                  "the formats of its tracepoints are lost, so they are stored as raw events");
    }
}

static bool copies_stacks(const struct header *header) {
    VEC_EACH (event, &header->events)
        if (event_copies_stacks(*event))
            return true;
    return false;
}

struct error *convert_recording(struct workspace *workspace, struct input *input,
                                const struct convert_options *options,
                                struct convert_outcome *outcome) {
    const struct header *header = reader_header(input->reader);
    if (!header->events.count)
        return error_new("%s describes no event, so there is nothing to keep", input->name);
    if (options->unwind && !copies_stacks(header))
        notes_add(workspace->notes, "%s has no copied stacks to unwind", input->name);
    AUTO(rewrite) *rewrite = rewrite_create(header, options->unwind);
    if (options->repair)
        disguise_tracepoints(rewrite_header(rewrite), workspace->notes);

    bool from_directory = reader_layout(input->reader)->container == CONTAINER_DIRECTORY;
    struct writer_options how = options->writer;
    how.groups_samples = from_directory || options->unwind;
    AUTO_STAGED_FILE struct staged_file file = {0};
    AUTO(writer) *writer = NULL;
    if (str_equal(options->path, "-")) {
        TRY(writer_open_fd(STDOUT_FILENO, "standard output", how, rewrite_header(rewrite),
                           &writer));
    } else {
        TRY(staged_file_open(&file, options->path, 0600));
        TRY(writer_open_fd(file.out.fd, options->path, how, rewrite_header(rewrite), &writer));
    }
    CLEANUP(missing_ids_deinit) struct missing_ids missing = {0};
    struct copy copy = {.workspace = workspace,
                        .missing = options->add_build_ids ? &missing : NULL,
                        .input = input,
                        .rewrite = rewrite,
                        .writer = writer,
                        .from_directory = from_directory};
    TRY(options->unwind ? copy_unwound(&copy) : copy_records(&copy, options->repair));
    rewrite_update_header(rewrite);
    missing_ids_fill_in(&missing, rewrite_header(rewrite));
    TRY(writer_finish(writer));
    *outcome = (struct convert_outcome){writer_samples(writer), writer_size(writer)};
    return file.path ? staged_file_commit(&file) : NULL;
}
