#include "view/script/script.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/file.h"
#include "base/text.h"
#include "view/script/records.h"
#include "view/script/sample_lines.h"

// Of --per-event-dump.
struct event_file {
    struct staged_file *file; // from the event's first sample on
    uint64_t samples;
};

struct early_thread {
    int32_t tid;
    const char *comm;
};

struct script {
    const struct script_options *options;
    struct workspace *workspace;
    const struct filter *filter;
    const char *input_name;
    struct output *out;
    struct stream *stream;
    struct names *names;
    struct sample_lines *lines;

    VEC(struct event_file) files; // by event
    struct map early_threads;
    struct selection selection;
    uint64_t latest_time, misordered;
};

static void script_deinit(struct script *script) {
    stream_destroy(script->stream); // first, as its workers may still be printing
    sample_lines_destroy(script->lines);
    names_destroy(script->names);
    VEC_EACH (each, &script->files) {
        if (each->file)
            staged_file_deinit(each->file);
        free(each->file);
    }
    vec_free(&script->files);
    selection_deinit(&script->selection);
    map_deinit(&script->early_threads);
}

static bool is_shown(const struct shown_records *shown, uint32_t type) {
    switch (type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        return shown->mmap;
    case PERF_RECORD_COMM:
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return shown->task;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        return shown->switches;
    case PERF_RECORD_LOST:
        return shown->lost;
    case PERF_RECORD_NAMESPACES:
        return shown->namespaces;
    case PERF_RECORD_CGROUP:
        return shown->cgroup;
    case PERF_RECORD_KSYMBOL:
    case PERF_RECORD_BPF_EVENT:
        return shown->bpf;
    case PERF_RECORD_TEXT_POKE:
        return shown->text_poke;
    case RECORD_FINISHED_ROUND:
        return shown->round;
    default:
        return false;
    }
}

// What a recorder writes about threads that were there before it has a trailer of zeroes, and is
// shown under the name of the thread in its body.
static const char *comm_of_record(struct script *script, const struct stream_item *item) {
    const struct record *record = &item->record;
    struct comm_record comm;
    struct mmap_record map;
    if (record->time)
        return item->comm;
    if (record->type == PERF_RECORD_COMM && record_comm(record, &comm)) {
        struct early_thread *thread = map_upsert(&script->early_threads, &comm.tid, NULL);
        return thread->comm = string_pool_intern(script->workspace->comms, comm.name);
    }
    bool maps = record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2;
    const struct early_thread *thread =
        maps && record_mmap(record, &map) ? map_find(&script->early_threads, &map.tid) : NULL;
    return thread ? thread->comm : item->comm;
}

static void put_record(struct script *script, const struct stream_item *item) {
    const struct record *record = &item->record;
    if (record->type == PERF_RECORD_CGROUP)
        sample_lines_add_cgroup(script->lines, record);
    struct stream_item named = *item;
    named.comm = comm_of_record(script, item);
    if (!is_shown(&script->options->shown, record->type) ||
        (record->time && !filter_keeps_moment(script->filter, record->time, item->cpu)))
        return;
    if (record->event)
        sample_lines_open(script->lines, &named, script->out);
    record_text_print(record, script->out);
}

static char *path_of_own_file(const struct script *script, const struct event *event) {
    AUTO_FREE char *name = str_copy(stream_totals(script->stream, event)->name);
    for (char *slash; (slash = strchr(name, '/'));)
        *slash = '_';
    AUTO_FREE char *path = str_format("%s.%s.dump", script->input_name, name);
    // Two events may have one name.
    VEC_EACH (other, &script->files)
        if (other->file && str_equal(other->file->path, path))
            return str_format("%s.%s.%u.dump", script->input_name, name, event->index);
    return TAKE(path);
}

static struct error *put_in_own_file(struct script *script, const struct stream_item *item) {
    if (item->event->index >= script->files.count)
        vec_resize(&script->files, item->event->index + 1);
    struct event_file *own = &script->files.items[item->event->index];
    if (!own->file) {
        AUTO_FREE char *path = path_of_own_file(script, item->event);
        own->file = NEW(struct staged_file);
        TRY(staged_file_create(own->file, path, 0666));
    }
    own->samples++;
    sample_lines_print(script->lines, item, &own->file->out);
    return NULL;
}

static struct error *add_sample(struct script *script, const struct stream_item *item) {
    if (script->options->checks_order) {
        script->misordered += !item->is_wait && item->record.time < script->latest_time;
        script->latest_time = item->is_wait ? script->latest_time : item->record.time;
    } else if (filter_keeps(script->filter, item, script->names) &&
               selection_keeps(&script->selection, item, script->names)) {
        if (script->options->per_event_files)
            return put_in_own_file(script, item);
        sample_lines_print(script->lines, item, script->out);
    }
    return NULL;
}

// Whether a sample alone tells if it goes to the output.
static bool workers_can_choose(const struct script_options *options, const struct filter *filter) {
    const struct selection_options *selection = &options->selection;
    return !options->checks_order && !options->per_event_files && !selection->symbols &&
           !selection->on_event && !selection->off_event && !filter_chooses_functions(filter);
}

static bool add_sample_early(void *context, size_t worker, const struct stream_item *item,
                             struct output *text) {
    const struct script *script = context;
    return !filter_keeps(script->filter, item, NULL) ||
           sample_lines_print_early(script->lines, worker, item, text);
}

static struct error *add_items(struct script *script) {
    for (const struct stream_item *item;
         !script->out->errnum && (item = stream_next(script->stream));) {
        if (item->kind == ITEM_TEXT)
            stream_print_text(script->stream, script->out);
        else if (item->kind == ITEM_SAMPLE)
            TRY(add_sample(script, item));
        else if (item->kind == ITEM_RECORD)
            put_record(script, item);
    }
    return NULL;
}

static struct error *finish(struct script *script) {
    TRY(stream_finish(script->stream));
    if (script->options->checks_order)
        output_printf(script->out, "Misordered timestamps: %" PRIu64 "\n", script->misordered);
    VEC_EACH (each, &script->files) {
        if (!each->file)
            continue;
        AUTO_FREE char *path = str_copy(each->file->path);
        TRY(staged_file_commit(each->file));
        notes_add(script->workspace->notes, "wrote %" PRIu64 " samples to %s", each->samples, path);
    }
    return NULL;
}

static bool needs_records(const struct script_options *options) {
    return memcmp(&options->shown, &(struct shown_records){0}, sizeof options->shown) != 0 ||
           field_choice_named(&options->fields) & FIELD_CGROUP;
}

struct error *script_print(struct workspace *workspace, struct input *input, struct filter *filter,
                           const struct script_options *options, struct output *out) {
    const struct header *header = reader_header(input->reader);
    TRY(field_choice_check(&options->fields, header, options->speaks_as_perf));
    TRY(filter_begin_recording(filter, input->path));
    unsigned fields = 0; // of any event
    bool stacks = false;
    VEC_EACH (event, &header->events) {
        fields |= fields_of_event(&options->fields, *event, has_stack_to_show(options, *event));
        stacks |= has_stack_to_show(options, *event) && fields & FIELD_IP;
    }
    stacks |= options->filters_stacks;
    bool inlines = stacks && !options->no_inline;
    struct stream_options wanted = {.stacks = stacks ? STACKS_FULL : STACKS_LEAF,
                                    .most_frames = options->most_frames,
                                    .other_records = needs_records(options),
                                    .addresses = true,
                                    .prepare_names = fields & FIELD_SYMBOL,
                                    .archive = input->archive};
    unsigned detail =
        (inlines ? NAME_INLINES : 0U) | (fields & FIELD_SOURCE_LINE ? NAME_LINES : 0U);
    CLEANUP(script_deinit)
    struct script script = {.options = options,
                            .workspace = workspace,
                            .filter = filter,
                            .input_name = input->name,
                            .out = out,
                            .names = names_create(workspace->stacks, detail, workspace->workers),
                            .early_threads = MAP_OF(struct early_thread, tid)};
    if (workers_count(workspace->workers) > 1 && workers_can_choose(options, filter))
        wanted.printer = (struct sample_printer){add_sample_early, &script};
    script.stream = stream_create(workspace, input->reader, &wanted);
    script.lines =
        sample_lines_create(workspace, script.stream, header, script.names, detail, options);
    TRY(selection_init(&script.selection, &options->selection, header));
    TRY(add_items(&script));
    return out->errnum ? NULL : finish(&script);
}
