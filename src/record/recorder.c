#include "record/recorder.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/find/cache.h"
#include "files/rewrite.h"
#include "record/output_file.h"
#include "record/rotate/counter_rebase.h"
#include "record/rotate/ledger.h"

#define FLUSH_INTERVAL (100 * NS_PER_MS)
// By then all that happened before a cut has come through, if we have caught up.
#define CUT_PATIENCE (200 * NS_PER_MS)

enum {
    CPUS_FOR_EACH_JOB = 8,
    INTERRUPT_GRACE_MS = 1000
};

struct recorder {
    struct recorder_options *options;
    struct notes *notes;
    struct notes *reading_notes; // what a report would say, and will
    struct capture *capture;
    struct controller *controller;
    struct workspace *workspace;
    struct reader *reader;
    struct copy_stream *stream;
    struct rewrite *rewrite;
    struct ledger *ledger; // these two are NULL unless there may be several pieces
    struct counter_rebase *counter_rebase;

    struct output_file file;
    struct writer *writer; // NULL once nothing more is to be written
    owned_string_vec pieces;
    uint64_t next_flush;
    uint64_t next_timed_cut, cut; // by CLOCK_MONOTONIC; 0 for none
    uint64_t cut_sample_time;
    bool was_idle;
    uint64_t latest_time; // of what was written
    struct recorder_outcome outcome;
};

void recorder_destroy(struct recorder *recorder) {
    if (!recorder)
        return;
    controller_destroy(recorder->controller);
    writer_destroy(recorder->writer);
    staged_file_deinit(&recorder->file.staged);
    counter_rebase_destroy(recorder->counter_rebase);
    ledger_destroy(recorder->ledger);
    rewrite_destroy(recorder->rewrite);
    copy_stream_destroy(recorder->stream);
    reader_destroy(recorder->reader);
    workspace_destroy(recorder->workspace);
    capture_destroy(recorder->capture);
    notes_destroy(recorder->reading_notes);
    VEC_EACH (piece, &recorder->pieces)
        free(*piece);
    vec_free(&recorder->pieces);
    free(recorder);
}

static struct error *open_file(struct recorder *recorder) {
    const struct recorder_options *options = recorder->options;
    struct output_file *file = &recorder->file;
    TRY(output_file_open(file, options->path));
    if (options->stamped && file->in_place)
        return error_new("%s cannot be renamed, so --switch-output and --timestamp-filename need "
                         "another -o",
                         options->path);
    bool is_stdout = str_equal(options->path, "-");
    struct writer_options how = {.pipe = is_stdout, .compression = options->compression};
    TRY(writer_open_fd(file->staged.out.fd, file->staged.path, how,
                       rewrite_header(recorder->rewrite), &recorder->writer));
    return writer_flush(recorder->writer);
}

static bool keeps_stack_copies(const struct recorder *recorder) {
    VEC_EACH (event, &rewrite_header(recorder->rewrite)->events)
        if (event_copies_stacks(*event))
            return true;
    return false;
}

static struct error *open_stream(struct recorder *recorder) {
    bool unwinds = capture_unwinds(recorder->capture);
    size_t jobs =
        unwinds ? 1 + capture_header(recorder->capture)->cpus_online / CPUS_FOR_EACH_JOB : 1;
    recorder->workspace =
        workspace_create(&(struct module_search){.live = true}, jobs, recorder->reading_notes);
    TRY(reader_open_live(capture_source(recorder->capture), recorder->reading_notes,
                         &recorder->reader));
    // Without unwinding, stacks are followed only to learn which binaries to save.
    struct copy_options how = {.stacks = STACKS_FULL};
    if (!unwinds && recorder->options->capture.sampling.no_build_ids)
        how.stacks = STACKS_NONE;
    else if (keeps_stack_copies(recorder))
        how.stacks = STACKS_LEAF;
    recorder->stream = copy_stream_create(recorder->workspace, recorder->reader, &how);
    return NULL;
}

struct error *recorder_start(struct recorder_options *options, struct notes *notes,
                             struct recorder **result) {
    AUTO(recorder) *recorder = NEW(struct recorder);
    recorder->options = options;
    recorder->notes = notes;
    recorder->reading_notes = notes_create();
    TRY(controller_create(&options->controller, &recorder->controller));
    TRY(capture_create(&options->capture, notes, &recorder->capture));
    recorder->rewrite =
        rewrite_create(capture_header(recorder->capture), capture_unwinds(recorder->capture));
    if (options->piece_bytes || options->piece_ns || options->controller.takes_cut_signal) {
        recorder->ledger = ledger_create();
        recorder->counter_rebase = counter_rebase_create();
    }
    TRY(open_file(recorder));
    TRY(controller_take_signals(recorder->controller));
    TRY(capture_start(recorder->capture));
    TRY(controller_start(recorder->controller, recorder->capture));
    TRY(output_file_claim(&recorder->file));
    if (options->piece_ns)
        recorder->next_timed_cut = clock_ns(CLOCK_MONOTONIC) + options->piece_ns;
    *result = TAKE(recorder);
    return NULL;
}

// Which binaries a copied stack leads through is not known until someone unwinds it.
static module_vec needed_modules(struct recorder *recorder) {
    if (!recorder->options->all_binaries && !keeps_stack_copies(recorder))
        return copy_stream_hit_modules(recorder->stream);
    module_vec all = {0};
    VEC_EACH (module, copy_stream_modules(recorder->stream))
        vec_push(&all, *module);
    return all;
}

// The mappings hold every id already. The table is for tools that look only there.
static void list_build_ids(struct header *header, const module_vec *modules) {
    while (header->build_ids.count)
        free(header->build_ids.items[--header->build_ids.count].path);
    VEC_EACH (each, modules) {
        const struct module_identity *identity = &(*each)->identity;
        uint8_t cpumode = module_is_kernel(*each) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
        if (identity->build_id.size)
            vec_push(&header->build_ids, (struct build_id_entry){.path = str_copy(identity->path),
                                                                 .id = identity->build_id,
                                                                 .pid = -1,
                                                                 .cpumode = cpumode});
    }
}

static struct error *keep_as_piece(struct recorder *recorder) {
    owned_string_vec *pieces = &recorder->pieces;
    char *path;
    TRY(output_file_stamp(&recorder->file, &path));
    if (pieces->count == max_u64(recorder->options->most_pieces, 1)) {
        if (recorder->options->most_pieces)
            unlink(pieces->items[0]);
        free(pieces->items[0]);
        memmove(pieces->items, pieces->items + 1, --pieces->count * sizeof *pieces->items);
    }
    vec_push(pieces, path);
    recorder->outcome.last_file = path;
    recorder->options->piece_done(path);
    return NULL;
}

static struct error *close_file(struct recorder *recorder) {
    const struct recorder_options *options = recorder->options;
    struct recorder_outcome *outcome = &recorder->outcome;
    AUTO(writer) *writer = TAKE(recorder->writer);
    AUTO_VEC module_vec modules = {0};
    if (!options->capture.sampling.no_build_ids)
        modules = needed_modules(recorder);
    list_build_ids(rewrite_header(recorder->rewrite), &modules);
    struct error *error = writer_finish(writer);
    outcome->samples += writer_samples(writer);
    outcome->bytes += writer_size(writer);
    outcome->plain_bytes += writer_plain_size(writer);
    outcome->last_file = recorder->file.in_place ? NULL : options->path;
    TRY(error_first(error, staged_file_commit(&recorder->file.staged)));
    if (!options->no_cache)
        cache_save_modules(recorder->workspace->modules, modules.items, modules.count,
                           recorder->notes);
    return options->stamped ? keep_as_piece(recorder) : NULL;
}

static void write_and_empty(struct recorder *recorder, struct output *records) {
    if (records->size)
        writer_add(recorder->writer, records->data, records->size);
    records->size = 0;
}

// A wait is cut in two, so that each piece has its own share of it.
static struct error *start_next_piece(struct recorder *recorder) {
    AUTO_OUTPUT struct output records = {0};
    uint64_t time = max_u64(recorder->latest_time, recorder->cut ? recorder->cut_sample_time : 0);
    recorder->cut = 0;
    ledger_restate_waits(recorder->ledger, time, false, &records);
    write_and_empty(recorder, &records);
    TRY(close_file(recorder));
    counter_rebase_reset(recorder->counter_rebase);
    TRY(open_file(recorder));
    TRY(output_file_claim(&recorder->file));
    ledger_restate(recorder->ledger, &rewrite_header(recorder->rewrite)->events.items[0]->attr,
                   &records);
    write_and_empty(recorder, &records);
    writer_end_init(recorder->writer);
    ledger_restate_waits(recorder->ledger, time, true, &records);
    write_and_empty(recorder, &records);
    return NULL;
}

static void plan_cut(struct recorder *recorder, uint64_t now) {
    uint64_t interval = recorder->options->piece_ns;
    recorder->cut = controller_take_cut(recorder->controller);
    if (!recorder->cut && interval && now >= recorder->next_timed_cut) {
        recorder->cut = recorder->next_timed_cut;
        recorder->next_timed_cut += interval;
    }
    uint64_t sample_now = recorder->cut ? capture_time(recorder->capture) : 0;
    recorder->cut_sample_time = sample_now ? sample_now - (now - min_u64(now, recorder->cut)) : 0;
}

// The items lag behind the clock, so a cut waits for those that belong before it.
static bool begins_a_piece(struct recorder *recorder, const struct copied_record *item) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC), most = recorder->options->piece_bytes;
    if (!recorder->cut)
        plan_cut(recorder, now);
    bool caught_up = recorder->was_idle && !item;
    recorder->was_idle = !item;
    if (!item)
        return caught_up && recorder->cut && now > recorder->cut + CUT_PATIENCE;
    if (recorder->cut && item->record.time > recorder->cut_sample_time)
        return true;
    bool full = most && item->record.type == PERF_RECORD_SAMPLE &&
                writer_samples(recorder->writer) && writer_size(recorder->writer) >= most;
    if (full && recorder->cut)
        recorder->cut_sample_time = 0;
    return full;
}

static struct error *flush_when_due(struct recorder *recorder) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < recorder->next_flush && !recorder->options->unbuffered)
        return NULL;
    recorder->next_flush = now + FLUSH_INTERVAL;
    return writer_flush(recorder->writer);
}

// Without a record, the input is idle.
static struct error *write_item(struct recorder *recorder, const struct copied_record *item) {
    if (recorder->ledger && begins_a_piece(recorder, item))
        TRY(start_next_piece(recorder));
    if (!item || item->record.type == RECORD_FINISHED_ROUND)
        TRY(flush_when_due(recorder));
    if (!item)
        return NULL;
    struct copied_record lowered;
    if (recorder->ledger) {
        ledger_add(recorder->ledger, &item->record);
        lowered = *item;
        lowered.record.bytes = counter_rebase_apply(recorder->counter_rebase, &item->record);
        item = &lowered;
    }
    struct record record;
    if (rewrite_record(recorder->rewrite, item, &record))
        rewrite_write(&record, recorder->writer);
    recorder->latest_time = max_u64(recorder->latest_time, item->record.time);
    uint64_t most = recorder->options->most_bytes;
    recorder->outcome.reached_most_bytes =
        most && recorder->outcome.bytes + writer_size(recorder->writer) >= most;
    return NULL;
}

static struct error *write_stream(struct recorder *recorder) {
    struct error *error = NULL;
    struct copied_record copied;
    enum read_result result;
    while (!error && !recorder->outcome.reached_most_bytes &&
           (result = copy_stream_next(recorder->stream, &copied)) != READ_END)
        error = write_item(recorder, result == READ_RECORD ? &copied : NULL);
    capture_stop(recorder->capture);
    while (copy_stream_next(recorder->stream, &copied) != READ_END)
        continue;
    return error_first(error, copy_stream_finish(recorder->stream));
}

struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome) {
    *outcome = (struct recorder_outcome){0};
    TRY(open_stream(recorder));
    struct error *error = write_stream(recorder);
    if (recorder->writer)
        error = error_first(error, close_file(recorder));
    const struct tally *tally = copy_stream_tally(recorder->stream);
    *outcome = recorder->outcome;
    outcome->lost = tally_lost(tally);
    outcome->throttles = tally->throttles;
    outcome->throttled_ns = tally->throttled_ns;
    outcome->pressure = capture_losses(recorder->capture);
    memcpy(outcome->stack_ends, rewrite_stack_ends(recorder->rewrite), sizeof outcome->stack_ends);
    return error;
}

struct command_end recorder_end_command(struct recorder *recorder) {
    struct workload *workload = capture_workload(recorder->capture);
    if (!workload->pid)
        return (struct command_end){0};
    int stop_signal = controller_stop_signal(recorder->controller);
    // Ctrl-C has reached the command too, which may be tidying up.
    for (int ms = 0;
         stop_signal == SIGINT && ms < INTERRUPT_GRACE_MS && !workload_has_ended(workload); ms++)
        usleep(1000);
    bool ended_by_limit = !workload_has_ended(workload) && !stop_signal;
    workload_terminate(workload);
    return (struct command_end){.status = ended_by_limit ? 0 : workload_exit_status(workload),
                                .interrupted =
                                    controller_stop_signal(recorder->controller) == SIGINT &&
                                    WIFSIGNALED(workload->wait_status) &&
                                    WTERMSIG(workload->wait_status) == SIGINT};
}
