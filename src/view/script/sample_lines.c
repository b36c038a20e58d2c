#include "view/script/sample_lines.h"

#include <inttypes.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "perfdata/data_source.h"
#include "profile/trace_printer.h"
#include "view/script/branches.h"
#include "view/script/opening.h"
#include "view/script/registers.h"

enum {
    PERIOD_WIDTH = 10,
    NUMBER_WIDTH = 16,
    BRANCH_FIELDS = FIELD_BRANCHES | FIELD_BRANCH_SYMBOLS | FIELD_BRANCH_OFFSETS,
    FIELDS_BEFORE_IP = FIELD_TRACE | FIELD_ADDRESS | FIELD_DATA_SOURCE | FIELD_WEIGHT |
                       FIELD_INSTRUCTION_LATENCY | FIELD_RETIRE_LATENCY | FIELD_CGROUP,
    FIELDS_AFTER_IP = FIELD_INTERRUPT_REGISTERS | FIELD_USER_REGISTERS | BRANCH_FIELDS |
                      FIELD_PHYSICAL_ADDRESS | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
    // These need the stream, the header or earlier records.
    FIELDS_OF_READING_THREAD = FIELDS_BEFORE_IP | FIELDS_AFTER_IP | FIELD_TIME_OF_DAY
};

// How the lines of one event look.
struct line_layout {
    unsigned fields;
    bool shows_stack;
    char *label;                  // the event's name, padded
    struct frame_printer *frames; // shared by the events that print frames alike
};

struct cgroup {
    uint64_t id;
    char *path;
};

struct sample_lines {
    const struct script_options *options;
    struct workspace *workspace;
    const struct header *header;
    struct stream *stream;
    struct names *names;

    VEC(struct line_layout) layouts; // by event
    VEC(struct line_layout) early;   // a copy of the first of them for workers, which never moves
    struct frame_style frame_style;  // but for what depends on the event
    char *last_frames_text;
    VEC(struct frame_printer *) frame_printers;
    struct opening_printer opening;
    struct trace_printer *traces;
    struct map cgroups;
    size_t data_source_width;
};

static struct frame_printer *frame_printer_for(struct sample_lines *lines,
                                               const struct event *event, unsigned fields,
                                               bool shows_stack) {
    struct frame_style style = lines->frame_style;
    style.fields = fields;
    style.unwinds = event->attr.sample_type & PERF_SAMPLE_STACK_USER;
    style.shows_stack = shows_stack;
    VEC_EACH (printer, &lines->frame_printers)
        if ((*printer)->style.fields == fields && (*printer)->style.unwinds == style.unwinds &&
            (*printer)->style.shows_stack == shows_stack)
            return *printer;
    vec_push(&lines->frame_printers, frame_printer_create(lines->workspace, lines->names, style));
    return *vec_last(&lines->frame_printers);
}

bool has_stack_to_show(const struct script_options *options, const struct event *event) {
    return !options->hide_stacks &&
           event->attr.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

// A pipe may announce events at any time.
static void add_layouts(struct sample_lines *lines) {
    const struct header *header = lines->header;
    size_t widest = 0;
    VEC_EACH (event, &header->events)
        widest = max_u64(widest, text_width(stream_totals(lines->stream, *event)->name));
    for (size_t i = lines->layouts.count; i < header->events.count; i++) {
        const struct event *event = header->events.items[i];
        bool has_stack = has_stack_to_show(lines->options, event);
        unsigned fields = fields_of_event(&lines->options->fields, event, has_stack);
        struct output label = {0};
        output_text_padded(&label, stream_totals(lines->stream, event)->name, (int)widest);
        output_str(&label, ": ");
        vec_push(
            &lines->layouts,
            (struct line_layout){.fields = fields,
                                 .shows_stack = has_stack && fields & FIELD_IP,
                                 .label = output_take(&label),
                                 .frames = frame_printer_for(lines, event, fields, has_stack)});
    }
}

static struct line_layout *layout_of(struct sample_lines *lines, const struct event *event) {
    if (event->index >= lines->layouts.count)
        add_layouts(lines);
    return &lines->layouts.items[event->index];
}

static bool is_page_fault(const struct event *event) {
    uint64_t config = event->attr.config;
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           (config == PERF_COUNT_SW_PAGE_FAULTS || config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
            config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void put_data_address(struct sample_lines *lines, const struct line_layout *layout,
                             const struct stream_item *item, uint64_t address, struct output *out) {
    output_hex(out, address, NUMBER_WIDTH);
    if (!is_page_fault(item->event))
        return;
    uint32_t location = stream_locate(lines->stream, item, address);
    if (layout->fields & FIELD_SYMBOL) {
        output_char(out, ' ');
        frames_print_symbol(layout->frames, location, layout->fields & FIELD_SYMBOL_OFFSET, out);
    }
    frames_print_module(layout->frames, location, out);
}

// As wide as the widest so far.
static void put_data_source(struct sample_lines *lines, uint64_t source, struct output *out) {
    AUTO_OUTPUT struct output words = {0};
    data_source_describe(&words, source);
    lines->data_source_width = max_u64(lines->data_source_width, words.size);
    output_printf(out, "%16" PRIx64 " %-*s", source, (int)lines->data_source_width,
                  output_string(&words));
}

static void put_before_ip(struct sample_lines *lines, const struct line_layout *layout,
                          const struct stream_item *item, const struct sample *sample,
                          struct output *out) {
    if (layout->fields & FIELD_TRACE)
        output_text(out, trace_printer_text(lines->traces, item, NULL, false));
    if (layout->fields & FIELD_ADDRESS)
        put_data_address(lines, layout, item, sample->head.address, out);
    if (layout->fields & FIELD_DATA_SOURCE)
        put_data_source(lines, sample->data_source, out);
    if (layout->fields & FIELD_WEIGHT)
        output_decimal(out, sample->weight, NUMBER_WIDTH);
    if (layout->fields & FIELD_INSTRUCTION_LATENCY)
        output_decimal(out, sample->instruction_latency, NUMBER_WIDTH);
    if (layout->fields & FIELD_RETIRE_LATENCY)
        output_decimal(out, sample->third_weight, NUMBER_WIDTH);
    if (layout->fields & FIELD_CGROUP) {
        const struct cgroup *cgroup = map_find(&lines->cgroups, &sample->cgroup);
        output_char(out, ' ');
        output_text(out, cgroup ? cgroup->path : "unknown");
    }
}

static void put_registers(struct sample_lines *lines, const struct sample_registers *registers,
                          struct output *out) {
    struct named_register named[MOST_REGISTERS];
    size_t count = registers_name(registers, header_machine(lines->header), named);
    if (count)
        output_printf(out, " ABI:%" PRIu64 " ", registers->abi);
    for (size_t i = 0; i < count; i++)
        output_printf(out, "%5s:0x%" PRIx64 " ", named[i].name, named[i].value);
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

static void put_after_ip(struct sample_lines *lines, const struct line_layout *layout,
                         const struct stream_item *item, const struct sample *sample,
                         struct output *out) {
    if (layout->fields & FIELD_INTERRUPT_REGISTERS)
        put_registers(lines, &sample->interrupt_registers, out);
    if (layout->fields & FIELD_USER_REGISTERS)
        put_registers(lines, &sample->user_registers, out);
    if (layout->fields & BRANCH_FIELDS)
        branches_print(layout->frames, lines->stream, item, sample, out);
    if (layout->fields & FIELD_PHYSICAL_ADDRESS)
        output_hex(out, sample->physical_address, NUMBER_WIDTH);
    if (layout->fields & FIELD_DATA_PAGE_SIZE)
        put_page_size(sample->data_page_size, out);
    if (layout->fields & FIELD_CODE_PAGE_SIZE)
        put_page_size(sample->code_page_size, out);
}

static void put_opening(struct sample_lines *lines, const struct line_layout *layout,
                        const struct stream_item *item, struct output *out) {
    opening_print(&lines->opening, item, layout->fields, layout->shows_stack, out);
    if (layout->fields & FIELD_PERIOD) {
        output_decimal(out, item->weights.period, PERIOD_WIDTH);
        output_char(out, ' ');
    }
    if (layout->fields & FIELD_EVENT)
        output_str(out, layout->label);
}

static void put_sample(struct sample_lines *lines, const struct line_layout *layout, size_t worker,
                       const struct stream_item *item, struct output *out) {
    if (!layout->fields)
        return;
    struct sample sample;
    bool detailed = layout->fields & (FIELDS_BEFORE_IP | FIELDS_AFTER_IP) &&
                    item->record.type == PERF_RECORD_SAMPLE && sample_parse(&item->record, &sample);
    put_opening(lines, layout, item, out);
    if (detailed)
        put_before_ip(lines, layout, item, &sample, out);
    if (layout->fields & FIELD_IP)
        frames_print(layout->frames, worker, item, out);
    if (detailed)
        put_after_ip(lines, layout, item, &sample, out);
    output_char(out, '\n');
}

void sample_lines_print(struct sample_lines *lines, const struct stream_item *item,
                        struct output *out) {
    put_sample(lines, layout_of(lines, item->event), 0, item, out);
}

bool sample_lines_print_early(struct sample_lines *lines, size_t worker,
                              const struct stream_item *item, struct output *out) {
    size_t index = item->event->index;
    if (index >= lines->early.count || lines->early.items[index].fields & FIELDS_OF_READING_THREAD)
        return false;
    put_sample(lines, &lines->early.items[index], worker, item, out);
    return true;
}

void sample_lines_open(struct sample_lines *lines, const struct stream_item *item,
                       struct output *out) {
    const struct line_layout *layout = layout_of(lines, item->record.event);
    opening_print(&lines->opening, item, layout->fields, layout->shows_stack, out);
}

void sample_lines_add_cgroup(struct sample_lines *lines, const struct record *record) {
    struct cursor body = record_body(record);
    uint64_t id = cursor_u64(&body);
    struct cgroup *cgroup = map_upsert(&lines->cgroups, &id, NULL);
    free(cgroup->path);
    cgroup->path = str_copy(cursor_string(&body));
}

struct sample_lines *sample_lines_create(struct workspace *workspace, struct stream *stream,
                                         const struct header *header, struct names *names,
                                         unsigned detail, const struct script_options *options) {
    struct sample_lines *lines = NEW(struct sample_lines);
    *lines = (struct sample_lines){.options = options,
                                   .workspace = workspace,
                                   .header = header,
                                   .stream = stream,
                                   .names = names,
                                   .last_frames_text = str_copy(options->last_frames ?: ""),
                                   .opening = {.options = options, .header = header},
                                   .traces = trace_printer_create(workspace, stream, header),
                                   .cgroups = MAP_OF(struct cgroup, id)};
    lines->frame_style =
        (struct frame_style){.detail = detail,
                             .full_source_paths = options->full_source_paths,
                             .kernel_path = options->kernel_path,
                             .last_frames = str_split(lines->last_frames_text, ",")};
    add_layouts(lines);
    if (!options->since_start && !options->since_previous && !options->last_frames)
        VEC_EACH (layout, &lines->layouts)
            vec_push(&lines->early, *layout);
    return lines;
}

void sample_lines_destroy(struct sample_lines *lines) {
    VEC_EACH (layout, &lines->layouts)
        free(layout->label);
    vec_free(&lines->layouts);
    vec_free(&lines->early);
    free(lines->last_frames_text);
    vec_free(&lines->frame_style.last_frames);
    VEC_EACH (printer, &lines->frame_printers)
        frame_printer_destroy(*printer);
    vec_free(&lines->frame_printers);
    MAP_EACH (struct cgroup, cgroup, &lines->cgroups)
        free(cgroup->path);
    map_deinit(&lines->cgroups);
    trace_printer_destroy(lines->traces);
    free(lines);
}
