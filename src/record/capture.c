#include "record/capture.h"

#include "base/text.h"
#include "perfdata/write/writer.h"
#include "record/argument_watcher.h"
#include "record/proc_snapshot.h"
#include "record/runtimes/launch.h"
#include "record/runtimes/perf_maps.h"
#include "record/source/choose.h"
#include "target/mapped_build_id.h"

enum {
    COMM_LENGTH = 15
};

struct capture {
    struct capture_options *options;
    struct notes *notes;
    struct target target;
    struct workload workload;
    struct runtime_launch launch;
    struct perf_map_keeper *perf_maps;
    struct backlog *backlog;
    struct held_files *held;
    struct sample_source *source;
    struct argument_watcher *arguments; // or NULL
    struct output opening; // the header and the records of what exists, until the reader has them
};

struct error *capture_create(struct capture_options *options, struct notes *notes,
                             struct capture **result) {
    AUTO(capture) *capture = NEW(struct capture);
    capture->options = options;
    capture->notes = notes;
    capture->backlog = backlog_create();
    capture->held = held_files_create();
    TRY(target_init(&capture->target, &real_kernel, &options->target, options->command != NULL));
    capture->perf_maps = perf_map_keeper_create(&options->sampling, &capture->target, notes);
    if (options->command) {
        char *const *command = options->command;
        const struct sampling_options *sampling = &options->sampling;
        if (capture->target.kind == TARGET_COMMAND && !sampling->no_runtime_flags &&
            (sampling->call_graph.mode != CALL_GRAPH_NONE || sampling->off_cpu))
            command = runtime_launch_command(&capture->launch, command, notes);
        TRY(workload_prepare(&capture->workload, command, options->command_output));
        target_set_command(&capture->target, capture->workload.pid);
    }
    struct source_setup setup = {.sampling = &options->sampling,
                                 .target = &capture->target,
                                 .workload = &capture->workload,
                                 .backlog = capture->backlog,
                                 .held = capture->held,
                                 .notes = notes};
    TRY(sample_source_open(&setup, &capture->source));
    if (options->keeps_arguments)
        TRY(argument_watcher_start(&capture->target,
                                   &capture->source->header->events.items[0]->attr, notes,
                                   &capture->arguments));
    VEC_EACH (word, &options->command_line)
        vec_push(&capture->source->header->command_line, str_copy(*word));
    *result = TAKE(capture);
    return NULL;
}

void capture_destroy(struct capture *capture) {
    if (!capture)
        return;
    argument_watcher_destroy(capture->arguments);
    sample_source_destroy(capture->source);
    backlog_destroy(capture->backlog);
    held_files_destroy(capture->held);
    workload_deinit(&capture->workload);
    perf_map_keeper_destroy(capture->perf_maps);
    runtime_launch_deinit(&capture->launch);
    target_deinit(&capture->target);
    output_deinit(&capture->opening);
    free(capture);
}

static const struct event *first_event(const struct capture *capture) {
    return capture->source->header->events.items[0];
}

uint64_t capture_time(const struct capture *capture) {
    return source_time(capture->source);
}

static bool samples_kernel(const struct header *header) {
    VEC_EACH (event, &header->events)
        if (!(*event)->attr.exclude_kernel)
            return true;
    return false;
}

static struct error *write_opening(struct capture *capture) {
    const struct header *header = capture->source->header;
    AUTO(writer) *writer = NULL;
    TRY(writer_open_memory(&capture->opening, (struct writer_options){0}, header, &writer));
    AUTO_OUTPUT struct output records = {0};
    struct proc_snapshot snapshot = {.kernel = capture->target.kernel,
                                     .attr = &first_event(capture)->attr,
                                     .build_ids = !capture->options->sampling.no_build_ids,
                                     .keeps_inodes = capture->options->sampling.no_ids_in_mappings,
                                     .notes = capture->notes,
                                     .out = &records};
    if (samples_kernel(header))
        proc_snapshot_kernel(&snapshot);
    if (snapshot.attr->sample_type & PERF_SAMPLE_CGROUP)
        proc_snapshot_cgroups(&snapshot);
    if (capture->target.kind == TARGET_COMMAND) {
        // Sampling starts a moment before exec gives the task its name.
        AUTO_FREE char *name = str_copy_n(path_base(capture->options->command[0]), COMM_LENGTH);
        pid_t pid = capture->workload.pid;
        encode_comm(&records, &(struct stamp){.attr = snapshot.attr},
                    &(struct comm_record){.pid = pid, .tid = pid, .name = name});
        if (snapshot.attr->namespaces)
            proc_snapshot_namespaces(&snapshot, (struct target_thread){pid, pid});
    } else {
        proc_snapshot_tasks(&snapshot, &capture->target);
    }
    if (records.size)
        writer_add(writer, records.data, records.size);
    writer_end_init(writer);
    return writer_flush(writer);
}

struct error *capture_start(struct capture *capture) {
    perf_map_keeper_attach(capture->perf_maps);
    // The source follows mappings before /proc is read, so that none falls between the two.
    TRY(capture->source->methods->start(capture->source));
    TRY(write_opening(capture));
    if (capture->target.kind != TARGET_COMMAND && !capture->options->sampling.paused)
        TRY(capture_enable(capture, NULL, true));
    return workload_start(&capture->workload);
}

static enum read_result next_block(void *context, uint8_t **bytes, size_t *size) {
    struct capture *capture = context;
    if (capture->opening.size) {
        *size = capture->opening.size;
        *bytes = (uint8_t *)output_take(&capture->opening);
        return READ_RECORD;
    }
    struct block block;
    enum read_result result = backlog_take(capture->backlog, &block);
    if (result == READ_END) {
        capture->source->methods->finish(capture->source);
        result = backlog_take(capture->backlog, &block);
    }
    if (result == READ_IDLE)
        held_files_expire(capture->held);
    if (result != READ_RECORD)
        return result;
    const struct sampling_options *sampling = &capture->options->sampling;
    if (!sampling->no_build_ids && !sampling->no_ids_in_mappings)
        add_missing_build_ids(block.bytes, block.side_band_size, first_event(capture));
    if (capture->source->methods->filter)
        capture->source->methods->filter(capture->source, &block);
    if (!block.size) {
        free(block.bytes);
        return READ_IDLE;
    }
    *bytes = block.bytes;
    *size = block.size;
    return READ_RECORD;
}

struct live_source capture_source(struct capture *capture) {
    return (struct live_source){.next = next_block, .context = capture};
}

const struct header *capture_header(const struct capture *capture) {
    return capture->source->header;
}

void capture_store_arguments(struct capture *capture, struct header *header) {
    argument_watcher_store(capture->arguments, header);
}

struct held_files *capture_held_files(const struct capture *capture) {
    return capture->held;
}

bool capture_unwinds(const struct capture *capture) {
    return capture->source->unwinds;
}

struct error *capture_enable(struct capture *capture, const char *event, bool enable) {
    struct sample_source *source = capture->source;
    if (!event)
        return source->methods->enable(source, NULL, enable);
    VEC_EACH (each, &source->header->events)
        if (str_equal((*each)->name, event))
            return source->methods->enable(source, *each, enable);
    return error_new("no event named '%s' is being recorded", event);
}

void capture_stop(struct capture *capture) {
    capture->source->methods->stop(capture->source);
}

struct source_losses capture_losses(const struct capture *capture) {
    return capture->source->losses;
}

struct workload *capture_workload(struct capture *capture) {
    return &capture->workload;
}

struct perf_map_keeper *capture_perf_maps(const struct capture *capture) {
    return capture->perf_maps;
}
