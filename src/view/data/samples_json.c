#include "view/data/samples_json.h"

#include <inttypes.h>
#include <stdio.h>

#include "perfdata/tracepoint/text.h"
#include "view/data/header_text.h"
#include "view/json.h"
#include "view/script/frames.h"

struct printer {
    struct json json;
    struct names *names;
    struct trace_formats *formats; // or NULL
};

static void put_headers(const struct reader *reader, struct json *json) {
    const struct header *header = reader_header(reader);
    struct region records = layout_records(reader_layout(reader));
    json_object(json, "headers");
    json_u64(json, "header-version", 1);
    json_string(json, "captured-on",
                time_text(reader_layout(reader)->modified, ISO_8601_UTC, true).text);
    json_u64(json, "data-offset", records.offset);
    json_u64(json, "data-size", records.size);
    json_u64(json, "feat-offset", records.offset + records.size);
    json_string(json, "hostname", header->hostname);
    json_string(json, "os-release", header->os_release);
    json_string(json, "arch", header->arch);
    json_string(json, "cpu-desc", header->cpu_description);
    json_string(json, "cpuid", header->cpuid);
    json_u64(json, "nrcpus-online", header->cpus_online);
    json_u64(json, "nrcpus-avail", header->cpus_available);
    if (header->wall_clock_ns) {
        json_u64(json, "clockid", header->clock_id);
        json_u64(json, "clock-time", header->sample_clock_ns);
        json_u64(json, "real-time", header->wall_clock_ns);
    }
    json_string(json, "perf-version", header->version);
    json_strings(json, "cmdline", header->command_line.items, header->command_line.count);
    json_end_object(json);
}

static void put_callchain(struct printer *printer, const struct stream_item *item) {
    struct json *json = &printer->json;
    json_array(json, "callchain");
    for (uint32_t i = 0; i < item->stack->depth && i < item->address_count; i++) {
        const struct function *function =
            place_symbol(names_place(printer->names, item->stack->locations[i]));
        if (function->kind == FUNCTION_MARKER)
            continue;
        char address[sizeof "0x0123456789abcdef"];
        snprintf(address, sizeof address, "0x%" PRIx64, item->addresses[i]);
        json_object(json, NULL);
        json_string(json, "ip", address);
        if (function_has_name(function)) {
            json_string(json, "symbol", function->name);
            json_string(json, "dso", function->module->name);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_trace_fields(struct printer *printer, const struct stream_item *item) {
    struct trace_sample sample;
    if (!trace_sample_init(&sample, trace_format_of(printer->formats, item->event), &item->record))
        return;
    for (uint32_t i = sample.format->common_count; i < sample.format->field_count; i++) {
        const struct trace_field *field = &sample.format->fields[i];
        AUTO_OUTPUT struct output text = {0};
        trace_field_print(&sample, field, (struct kernel_symbolizer){0}, &text);
        json_string(&printer->json, field->name, output_string(&text));
    }
}

static void put_sample(struct printer *printer, const struct stream_item *item) {
    struct json *json = &printer->json;
    json_object(json, NULL);
    json_u64(json, "timestamp", item->record.time);
    json_i64(json, "pid", item->pid);
    json_i64(json, "tid", item->tid);
    if (item->cpu >= 0)
        json_i64(json, "cpu", item->cpu);
    json_string(json, "comm", item->comm);
    put_callchain(printer, item);
    put_trace_fields(printer, item);
    json_end_object(json);
}

struct error *samples_print_json(struct workspace *workspace, struct input *input,
                                 const struct filter *filter, struct output *out,
                                 uint64_t *samples) {
    struct blob tracing_data = reader_header(input->reader)->tracing_data;
    AUTO(trace_formats) *formats = NULL;
    struct error *error = tracing_data.size ? trace_formats_create(tracing_data, &formats) : NULL;
    if (error)
        notes_add(workspace->notes, "tracepoint fields are left out: %s", error->message);
    error_free(error);
    AUTO(names) *names = names_create(workspace->stacks, 0, workspace->workers);
    struct stream_options how = {
        .stacks = STACKS_FULL, .addresses = true, .prepare_names = true, .archive = input->archive};
    AUTO(stream) *stream = stream_create(workspace, input->reader, &how);

    struct printer printer = {{.out = out}, names, formats};
    json_object(&printer.json, NULL);
    json_u64(&printer.json, "linux-perf-json-version", 1);
    put_headers(input->reader, &printer.json);
    json_array(&printer.json, "samples");
    *samples = 0;
    for (const struct stream_item *item; !out->errnum && (item = stream_next(stream));) {
        if (item->kind != ITEM_SAMPLE || !filter_keeps(filter, item, names))
            continue;
        put_sample(&printer, item);
        ++*samples;
    }
    json_end_array(&printer.json);
    json_end_object(&printer.json);
    json_finish(&printer.json);
    return stream_finish(stream);
}
