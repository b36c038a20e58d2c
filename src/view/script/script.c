#include "view/script/script.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/file.h"
#include "base/text.h"
#include "perfdata/data_source.h"
#include "profile/trace_printer.h"
#include "view/script/branches.h"
#include "view/script/opening.h"
#include "view/script/records.h"
#include "view/script/registers.h"

enum {
    PERIOD_WIDTH = 10,
    NUMBER_WIDTH = 16,
    BRANCH_FIELDS = FIELD_BRANCHES | FIELD_BRANCH_SYMBOLS | FIELD_BRANCH_OFFSETS,
    FIELDS_BEFORE_IP = FIELD_TRACE | FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_WEIGHT |
                       FIELD_INSTRUCTION_LATENCY | FIELD_RETIRE_LATENCY | FIELD_CGROUP,
    FIELDS_AFTER_IP = FIELD_INTERRUPT_REGISTERS | FIELD_USER_REGISTERS | BRANCH_FIELDS |
                      FIELD_PHYSICAL_ADDRESS | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE
};

// How the lines of one event look.
struct line_layout {
    unsigned fields;
    bool shows_stack;
    char *label;                  // the event's name, padded
    struct frame_printer *frames; // shared by the events that print frames alike
    struct staged_file *file;     // of --per-event-dump, from the event's first sample on
    uint64_t samples;             // written to it
};

struct cgroup {
    uint64_t id;
    char *path;
};

struct early_thread {
    int32_t tid;
    const char *comm;
};

struct script {
    const struct script_options *options;
    struct workspace *workspace;
    const struct header *header;
    struct output *out;
    struct stream *stream;
    struct names *names;
    const struct stream_item *item; // the one being printed

    VEC(struct line_layout) layouts; // by event
    VEC(struct frame_printer *) frame_printers;
    struct opening_printer opening;
    struct trace_printer *traces;
    struct map cgroups, early_threads;
    size_t data_source_width;
    struct selection selection;
    char *last_frames_text;
    string_vec last_frames;
    uint64_t latest_time, misordered;
};

static void script_deinit(struct script *script) {
    VEC_EACH (layout, &script->layouts) {
        free(layout->label);
        if (layout->file)
            staged_file_deinit(layout->file);
        free(layout->file);
    }
    selection_deinit(&script->selection);
    free(script->last_frames_text);
    vec_free(&script->last_frames);
    vec_free(&script->layouts);
    VEC_EACH (printer, &script->frame_printers) {
        frame_printer_deinit(*printer);
        free(*printer);
    }
    vec_free(&script->frame_printers);
    MAP_EACH (struct cgroup, cgroup, &script->cgroups)
        free(cgroup->path);
    map_deinit(&script->cgroups);
    map_deinit(&script->early_threads);
    trace_printer_destroy(script->traces);
    stream_destroy(script->stream);
    names_destroy(script->names);
}

static struct frame_printer *frame_printer_for(struct script *script, const struct event *event,
                                               unsigned fields, bool shows_stack) {
    bool unwinds = event->attr.sample_type & PERF_SAMPLE_STACK_USER;
    VEC_EACH (printer, &script->frame_printers)
        if ((*printer)->fields == fields && (*printer)->unwinds == unwinds &&
            (*printer)->shows_stack == shows_stack)
            return *printer;
    struct frame_printer printer = {.stacks = script->workspace->stacks,
                                    .names = script->names,
                                    .fields = fields,
                                    .unwinds = unwinds,
                                    .shows_stack = shows_stack,
                                    .kernel_path = script->options->kernel_path,
                                    .last_frames = script->last_frames,
                                    .full_source_paths = script->options->full_source_paths};
    vec_push(&script->frame_printers, mem_copy(&printer, sizeof printer));
    return *vec_last(&script->frame_printers);
}

static bool has_stack_to_show(const struct script_options *options, const struct event *event) {
    return !options->hide_stacks &&
           event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

// A pipe may announce events at any time.
static void add_layouts(struct script *script) {
    const struct header *header = script->header;
    size_t widest = 0;
    VEC_EACH (event, &header->events)
        widest = max_u64(widest, text_width(stream_totals(script->stream, *event)->name));
    for (size_t i = script->layouts.count; i < header->events.count; i++) {
        const struct event *event = header->events.items[i];
        bool has_stack = has_stack_to_show(script->options, event);
        unsigned fields = fields_of_event(&script->options->fields, event, has_stack);
        struct output label = {0};
        output_text_padded(&label, stream_totals(script->stream, event)->name, (int)widest);
        output_str(&label, ": ");
        vec_push(
            &script->layouts,
            (struct line_layout){.fields = fields,
                                 .shows_stack = has_stack && fields & FIELD_IP,
                                 .label = output_take(&label),
                                 .frames = frame_printer_for(script, event, fields, has_stack)});
    }
}

static struct line_layout *layout_of(struct script *script, const struct event *event) {
    if (event->index >= script->layouts.count)
        add_layouts(script);
    return &script->layouts.items[event->index];
}

static bool is_page_fault(const struct event *event) {
    uint64_t config = event->attr.config;
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
            config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void put_data_address(struct script *script, const struct line_layout *layout,
                             uint64_t address) {
    output_hex(script->out, address, NUMBER_WIDTH);
    if (!is_page_fault(script->item->event))
        return;
    uint32_t location = stream_locate(script->stream, script->item, address);
    if (layout->fields & FIELD_SYMBOL) {
        output_char(script->out, ' ');
        frames_print_symbol(layout->frames, location, layout->fields & FIELD_SYMBOL_OFFSET,
                            script->out);
    }
    frames_print_module(layout->frames, location, script->out);
}

// As wide as the widest so far.
static void put_data_source(struct script *script, uint64_t source) {
    AUTO_OUTPUT struct output words = {0};
    data_source_describe(&words, source);
    script->data_source_width = max_u64(script->data_source_width, words.size);
    output_printf(script->out, "%16" PRIx64 " %-*s", source, (int)script->data_source_width,
                  output_string(&words));
}

static void put_before_ip(struct script *script, const struct line_layout *layout,
                          const struct sample *sample) {
    struct output *out = script->out;
    if (layout->fields & FIELD_TRACE)
        output_text(out, trace_printer_text(script->traces, script->item, NULL, false));
    if (layout->fields & FIELD_ADDRESS)
        put_data_address(script, layout, sample->head.address);
    if (layout->fields & FIELD_DATA_SOURCE)
        put_data_source(script, sample->data_source);
    if (layout->fields & FIELD_WEIGHT)
        output_decimal(out, sample->weight, NUMBER_WIDTH);
    if (layout->fields & FIELD_INSTRUCTION_LATENCY)
        output_decimal(out, sample->instruction_latency, NUMBER_WIDTH);
    if (layout->fields & FIELD_RETIRE_LATENCY)
        output_decimal(out, sample->third_weight, NUMBER_WIDTH);
    if (layout->fields & FIELD_CGROUP) {
        const struct cgroup *cgroup = map_find(&script->cgroups, &sample->cgroup);
        output_char(out, ' ');
        output_text(out, cgroup ? cgroup->path : "unknown");
    }
}

static void put_registers(struct script *script, const struct sample_registers *registers) {
    struct named_register named[MOST_REGISTERS];
    size_t count = registers_name(registers, header_machine(script->header), named);
    if (count)
        output_printf(script->out, " ABI:%" PRIu64 " ", registers->abi);
    for (size_t i = 0; i < count; i++)
        output_printf(script->out, "%5s:0x%" PRIx64 " ", named[i].name, named[i].value);
}

static void put_page_size(uint64_t size, struct output *out) {
    const char *unit = "BKMG";
    for (; size >= 1024 && unit[1]; unit++)
        size /= 1024;
    if (size)
        output_printf(out, " %" PRIu64 "%c", size, *unit);
    else
        output_str(out, " N/A");
}

static void put_after_ip(struct script *script, const struct line_layout *layout,
                         const struct sample *sample) {
    if (layout->fields & FIELD_INTERRUPT_REGISTERS)
        put_registers(script, &sample->interrupt_registers);
    if (layout->fields & FIELD_USER_REGISTERS)
        put_registers(script, &sample->user_registers);
    if (layout->fields & BRANCH_FIELDS)
        branches_print(layout->frames, script->stream, script->item, sample, script->out);
    if (layout->fields & FIELD_PHYSICAL_ADDRESS)
        output_hex(script->out, sample->physical_address, NUMBER_WIDTH);
    if (layout->fields & FIELD_DATA_PAGE_SIZE)
        put_page_size(sample->data_page_size, script->out);
    if (layout->fields & FIELD_CODE_PAGE_SIZE)
        put_page_size(sample->code_page_size, script->out);
}

static void put_sample(struct script *script, const struct stream_item *item) {
    const struct line_layout *layout = layout_of(script, item->event);
    struct output *out = script->out;
    if (!layout->fields)
        return;
    struct sample sample;
    bool detailed = layout->fields & (FIELDS_BEFORE_IP | FIELDS_AFTER_IP) &&
                    item->record.type == PERF_RECORD_SAMPLE && sample_parse(&item->record, &sample);
    opening_print(&script->opening, item, layout->fields, layout->shows_stack, out);
    if (layout->fields & FIELD_PERIOD) {
        output_decimal(out, item->weights.period, PERIOD_WIDTH);
        output_char(out, ' ');
    }
    if (layout->fields & FIELD_EVENT)
        output_str(out, layout->label);
    if (detailed)
        put_before_ip(script, layout, &sample);
    if (layout->fields & FIELD_IP)
        frames_print(layout->frames, item, out);
    if (detailed)
        put_after_ip(script, layout, &sample);
    output_char(out, '\n');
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

static void remember_cgroup(struct script *script, const struct record *record) {
    struct cursor body = record_body(record);
    uint64_t id = cursor_u64(&body);
    struct cgroup *cgroup = map_upsert(&script->cgroups, &id, NULL);
    free(cgroup->path);
    cgroup->path = str_copy(cursor_string(&body));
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

static void put_record(struct script *script, const struct stream_item *item,
                       const struct filter *filter) {
    const struct record *record = &item->record;
    if (record->type == PERF_RECORD_CGROUP)
        remember_cgroup(script, record);
    struct stream_item named = *item;
    named.comm = comm_of_record(script, item);
    if (!is_shown(&script->options->shown, record->type) ||
        (record->time && !filter_keeps_moment(filter, record->time, item->cpu)))
        return;
    if (record->event) {
        const struct line_layout *layout = layout_of(script, record->event);
        opening_print(&script->opening, &named, layout->fields, layout->shows_stack, script->out);
    }
    record_text_print(record, script->out);
}

static struct error *put_in_own_file(struct script *script, const struct stream_item *item,
                                     const char *input_name) {
    struct line_layout *layout = layout_of(script, item->event);
    if (!layout->file) {
        AUTO_FREE char *event = str_copy(stream_totals(script->stream, item->event)->name);
        for (char *slash; (slash = strchr(event, '/'));)
            *slash = '_';
        AUTO_FREE char *path = str_format("%s.%s.dump", input_name, event);
        // Two events may have one name.
        VEC_EACH (other, &script->layouts)
            if (other->file && str_equal(other->file->path, path)) {
                free(path);
                path = str_format("%s.%s.%u.dump", input_name, event, item->event->index);
            }
        layout->file = NEW(struct staged_file);
        TRY(staged_file_create(layout->file, path, 0666));
    }
    struct output *shared = script->out;
    script->out = &layout->file->out;
    layout->samples++;
    put_sample(script, item);
    script->out = shared;
    return NULL;
}

static struct error *add_sample(struct script *script, const struct stream_item *item,
                                const struct filter *filter, const char *input_name) {
    if (script->options->checks_order) {
        script->misordered += !item->is_wait && item->record.time < script->latest_time;
        script->latest_time = item->is_wait ? script->latest_time : item->record.time;
    } else if (filter_keeps(filter, item, script->names) &&
               selection_keeps(&script->selection, item, script->names)) {
        if (script->options->per_event_files)
            return put_in_own_file(script, item, input_name);
        put_sample(script, item);
    }
    return NULL;
}

static struct error *finish(struct script *script) {
    TRY(stream_finish(script->stream));
    if (script->options->checks_order)
        output_printf(script->out, "Misordered timestamps: %" PRIu64 "\n", script->misordered);
    VEC_EACH (layout, &script->layouts) {
        if (!layout->file)
            continue;
        AUTO_FREE char *path = str_copy(layout->file->path);
        TRY(staged_file_commit(layout->file));
        notes_add(script->workspace->notes, "wrote %" PRIu64 " samples to %s", layout->samples,
                  path);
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
                            .header = header,
                            .out = out,
                            .stream = stream_create(workspace, input->reader, &wanted),
                            .names = names_create(workspace->stacks, detail, workspace->workers),
                            .opening = {.options = options, .header = header},
                            .cgroups = MAP_OF(struct cgroup, id),
                            .early_threads = MAP_OF(struct early_thread, tid)};
    script.traces = trace_printer_create(workspace, script.stream, header);
    script.last_frames_text = str_copy(options->last_frames ? options->last_frames : "");
    script.last_frames = str_split(script.last_frames_text, ",");
    TRY(selection_init(&script.selection, &options->selection, header));
    while (!out->errnum && (script.item = stream_next(script.stream))) {
        if (script.item->kind == ITEM_SAMPLE)
            TRY(add_sample(&script, script.item, filter, input->name));
        else if (script.item->kind == ITEM_RECORD)
            put_record(&script, script.item, filter);
    }
    return out->errnum ? NULL : finish(&script);
}
