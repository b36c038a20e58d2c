#include "record/recorder.h"

#include "files/rewrite.h"
#include "record/priority.h"

#define FLUSH_INTERVAL (100 * NS_PER_MS)

enum {
    CPUS_FOR_EACH_JOB = 8,
    READER_NICE = -10 // enough to keep pace beside some hundred runnable threads for each CPU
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
    struct binaries *binaries;
    struct file_series *files;
    struct rotation *rotation; // NULL unless there may be several files

    uint64_t next_flush, next_timed_cut; // by CLOCK_MONOTONIC
    uint64_t latest_time;                // of the records
    bool reached_most_bytes;
    VEC(struct event_totals) event_totals;
};

void recorder_destroy(struct recorder *recorder) {
    if (!recorder)
        return;
    controller_destroy(recorder->controller);
    rotation_destroy(recorder->rotation);
    file_series_destroy(recorder->files);
    binaries_destroy(recorder->binaries);
    rewrite_destroy(recorder->rewrite);
    copy_stream_destroy(recorder->stream);
    reader_destroy(recorder->reader);
    workspace_destroy(recorder->workspace);
    capture_destroy(recorder->capture);
    notes_destroy(recorder->reading_notes);
    vec_free(&recorder->event_totals);
    free(recorder);
}

static bool keeps_stack_copies(const struct recorder *recorder) {
    VEC_EACH (event, &rewrite_header(recorder->rewrite)->events)
        if (event_copies_stacks(*event))
            return true;
    return false;
}

static struct error *open_files(struct recorder *recorder) {
    const struct recorder_options *options = recorder->options;
    struct header *header = rewrite_header(recorder->rewrite);
    struct binaries_options binaries = options->binaries;
    // Which binaries a copied stack leads through is not known until someone unwinds it.
    binaries.all |= keeps_stack_copies(recorder);
    binaries.unlisted = options->capture.sampling.no_build_ids;
    recorder->binaries =
        binaries_create(binaries, capture_perf_maps(recorder->capture), recorder->notes);
    recorder->files =
        file_series_create(&options->files, recorder->capture, header, recorder->binaries);
    TRY(file_series_open(recorder->files));
    bool rotates = options->controller.takes_cut_signal;
    if ((rotates || options->rotation.stamps_last) && file_series_is_in_place(recorder->files))
        return error_new("%s cannot be renamed, so --switch-output, --overwrite and "
                         "--timestamp-filename need another -o",
                         options->files.path);
    if (rotates)
        recorder->rotation = rotation_create(&options->rotation, recorder->files, header);
    return NULL;
}

struct error *recorder_start(struct recorder_options *options, struct notes *notes,
                             struct recorder **result) {
    AUTO(recorder) *recorder = NEW(struct recorder);
    struct sampling_options *sampling = &options->capture.sampling;
    recorder->options = options;
    recorder->notes = notes;
    recorder->reading_notes = notes_create();
    sampling->reads_often = options->controller.takes_cut_signal;
    TRY(controller_create(&options->controller, &recorder->controller));
    TRY(capture_create(&options->capture, notes, &recorder->capture));
    const struct header *header = capture_header(recorder->capture);
    if (sampling->trigger_events &&
        (!sampling->trigger_count || sampling->first_trigger >= header->events.count))
        return error_new("--switch-output-event needs perf_event_open, which is not in use");
    recorder->rewrite = rewrite_create(header, capture_unwinds(recorder->capture));
    TRY(open_files(recorder));
    TRY(controller_take_signals(recorder->controller));
    TRY(capture_start(recorder->capture));
    TRY(controller_start(recorder->controller, recorder->capture));
    if (!options->rotation.overwrites)
        TRY(file_series_claim(recorder->files));
    recorder->next_timed_cut = clock_ns(CLOCK_MONOTONIC) + options->rotation.file_ns;
    *result = TAKE(recorder);
    return NULL;
}

static struct error *open_stream(struct recorder *recorder) {
    bool unwinds = capture_unwinds(recorder->capture);
    size_t jobs =
        unwinds ? 1 + capture_header(recorder->capture)->cpus_online / CPUS_FOR_EACH_JOB : 1;
    struct module_search search = {.live = true, .held = capture_held_files(recorder->capture)};
    recorder->workspace = workspace_create(&search, jobs, recorder->reading_notes);
    TRY(reader_open_live(capture_source(recorder->capture), recorder->reading_notes,
                         &recorder->reader));
    // Without unwinding, stacks are followed only to learn which binaries to save.
    struct copy_options how = {.stacks = STACKS_FULL};
    if (!unwinds && recorder->options->capture.sampling.no_build_ids)
        how.stacks = STACKS_NONE;
    else if (keeps_stack_copies(recorder))
        how.stacks = STACKS_LEAF;
    recorder->stream = copy_stream_create(recorder->workspace, recorder->reader, &how);
    binaries_watch(recorder->binaries, recorder->stream, recorder->workspace->modules);
    return NULL;
}

static void request_cut_when_due(struct recorder *recorder) {
    if (rotation_cut_is_pending(recorder->rotation))
        return;
    uint64_t interval = recorder->options->rotation.file_ns;
    uint64_t instant = controller_take_cut(recorder->controller);
    if (!instant && interval && clock_ns(CLOCK_MONOTONIC) >= recorder->next_timed_cut) {
        instant = recorder->next_timed_cut;
        recorder->next_timed_cut += interval;
    }
    if (instant)
        rotation_request_cut(recorder->rotation, instant, capture_time(recorder->capture));
}

static bool is_trigger(const struct sampling_options *sampling, const struct record *record) {
    return record->type == PERF_RECORD_SAMPLE && record->event &&
           record->event->index - sampling->first_trigger < sampling->trigger_count;
}

static struct error *flush_when_due(struct recorder *recorder) {
    const struct recorder_options *options = recorder->options;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < recorder->next_flush && !options->unbuffered)
        return NULL;
    recorder->next_flush = now + FLUSH_INTERVAL;
    if (options->show_notes)
        options->show_notes(recorder->notes);
    return writer_flush(file_series_writer(recorder->files));
}

static struct error *take_record(struct recorder *recorder, const struct copied_record *copied) {
    struct record record;
    if (!rewrite_record(recorder->rewrite, copied, &record))
        return NULL;
    recorder->latest_time = max_u64(recorder->latest_time, record.time);
    if (recorder->rotation) {
        request_cut_when_due(recorder);
        TRY(rotation_add(recorder->rotation, &record));
        if (is_trigger(&recorder->options->capture.sampling, &record))
            rotation_trigger_cut(recorder->rotation);
    } else {
        file_series_write(recorder->files, &record);
    }
    uint64_t most = recorder->options->most_bytes;
    recorder->reached_most_bytes =
        most && file_series_totals(recorder->files)->bytes +
                        writer_size(file_series_writer(recorder->files)) >=
                    most;
    return record.type == RECORD_FINISHED_ROUND ? flush_when_due(recorder) : NULL;
}

static struct error *take_pause(struct recorder *recorder) {
    if (recorder->rotation) {
        request_cut_when_due(recorder);
        TRY(rotation_idle(recorder->rotation));
    }
    binaries_release(recorder->binaries,
                     recorder->rotation ? rotation_unwritten_from(recorder->rotation) : 0,
                     recorder->latest_time);
    return flush_when_due(recorder);
}

static struct error *write_stream(struct recorder *recorder) {
    struct error *error = NULL;
    struct copied_record copied;
    enum read_result result;
    while (!error && !recorder->reached_most_bytes &&
           (result = copy_stream_next(recorder->stream, &copied)) != READ_END)
        error = result == READ_RECORD ? take_record(recorder, &copied) : take_pause(recorder);
    capture_stop(recorder->capture);
    while (copy_stream_next(recorder->stream, &copied) != READ_END)
        continue;
    return error_first(error, copy_stream_finish(recorder->stream));
}

struct error *recorder_run(struct recorder *recorder, struct recorder_outcome *outcome) {
    *outcome = (struct recorder_outcome){0};
    priority_raise(READER_NICE);
    TRY(open_stream(recorder));
    struct error *error = write_stream(recorder);
    error = error_first(
        error, recorder->rotation
                   ? rotation_finish(recorder->rotation, recorder->notes)
                   : file_series_close(recorder->files, recorder->options->rotation.stamps_last));
    VEC_EACH (event, &reader_header(recorder->reader)->events)
        vec_push(&recorder->event_totals, *copy_stream_totals(recorder->stream, *event));
    *outcome = (struct recorder_outcome){.header = reader_header(recorder->reader),
                                         .written = file_series_totals(recorder->files),
                                         .events = recorder->event_totals.items,
                                         .tally = copy_stream_tally(recorder->stream),
                                         .losses = capture_losses(recorder->capture),
                                         .stack_ends = rewrite_stack_ends(recorder->rewrite),
                                         .reached_most_bytes = recorder->reached_most_bytes};
    return error;
}

struct command_end recorder_end_command(struct recorder *recorder) {
    return controller_end_command(recorder->controller);
}
