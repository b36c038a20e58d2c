#include "view/data/samples_json.h"

#include <inttypes.h>
#include <stdio.h>

#include "view/data/header_text.h"
#include "view/json.h"
#include "view/script/frames.h"
#include "view/script/trace.h"

struct printer {
    struct json json;
    struct names *names;
    struct trace_decoder *traces; // or NULL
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

static void put_field(void *json, const char *name, const char *value) {
    json_string(json, name, value);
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
    struct sample sample;
    if (printer->traces && item->event->attr.type == PERF_TYPE_TRACEPOINT &&
        sample_parse(&item->record, &sample))
        trace_decoder_each_field(printer->traces, item->event->attr.config, sample.raw,
                                 sample.raw_size, put_field, json);
    json_end_object(json);
}

static const char *no_function(void *context, uint64_t address, uint64_t *start) {
    (void)context;
    *start = address;
    return NULL;
}

struct error *samples_print_json(struct workspace *workspace, struct input *input,
                                 const struct filter *filter, struct output *out,
                                 uint64_t *samples) {
    struct blob formats = reader_header(input->reader)->tracing_data;
    AUTO(trace_decoder) *traces = NULL;
    struct error *error =
        formats.size
            ? trace_decoder_create(formats, (struct kernel_functions){no_function, NULL}, &traces)
            : NULL;
    if (error)
        notes_add(workspace->notes, "tracepoint fields are left out: %s", error->message);
    error_free(error);
    AUTO(names) *names = names_create(workspace->stacks, 0, workspace->workers);
    struct stream_options how = {
        .stacks = STACKS_FULL, .addresses = true, .prepare_names = true, .archive = input->archive};
    AUTO(stream) *stream = stream_create(workspace, input->reader, &how);

    struct printer printer = {{.out = out}, names, traces};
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
