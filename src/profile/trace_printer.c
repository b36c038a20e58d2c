#include "profile/trace_printer.h"

#include "profile/names.h"

struct trace_printer {
    struct workspace *workspace;
    struct stream *stream;
    const struct header *header;
    bool tried_formats;
    struct trace_formats *formats;
    struct names *names;
    const struct stream_item *item; // the one being printed
    struct output text;
};

struct trace_printer *trace_printer_create(struct workspace *workspace, struct stream *stream,
                                           const struct header *header) {
    struct trace_printer *printer = NEW(struct trace_printer);
    *printer = (struct trace_printer){.workspace = workspace, .stream = stream, .header = header};
    return printer;
}

void trace_printer_destroy(struct trace_printer *printer) {
    if (!printer)
        return;
    trace_formats_destroy(printer->formats);
    names_destroy(printer->names);
    output_deinit(&printer->text);
    free(printer);
}

static const char *find_kernel_function(void *context, uint64_t address, uint64_t *start) {
    struct trace_printer *printer = context;
    if (!printer->names)
        printer->names = names_create(printer->workspace->stacks, 0, printer->workspace->workers);
    const struct place *place =
        names_place(printer->names, stream_locate(printer->stream, printer->item, address));
    const struct function *function = place_symbol(place);
    if (function->kind != FUNCTION_SYMBOL || !module_is_kernel(function->module))
        return NULL;
    *start = address - place->symbol_offset;
    return function->name;
}

static bool decode(struct trace_printer *printer, const struct stream_item *item,
                   struct trace_sample *sample) {
    struct notes *notes = printer->workspace->notes;
    if (!printer->tried_formats) {
        struct error *error =
            trace_formats_create(printer->header->tracing_data, &printer->formats);
        if (error)
            notes_add(notes, "tracepoint fields are not shown: %s", error->message);
        error_free(error);
        printer->tried_formats = true;
    }
    if (trace_sample_init(sample, trace_format_of(printer->formats, item->event), &item->record))
        return true;
    if (printer->formats)
        notes_add(notes,
                  "the fields of %s are not shown: they are not recorded, or their format is "
                  "damaged",
                  item->event->name);
    return false;
}

const char *trace_printer_text(struct trace_printer *printer, const struct stream_item *item,
                               const char *field, bool raw) {
    struct trace_sample sample;
    if (item->event->attr.type != PERF_TYPE_TRACEPOINT || !decode(printer, item, &sample))
        return "";
    struct kernel_symbolizer symbolizer = {find_kernel_function, printer};
    const struct trace_field *chosen = field ? trace_field_named(sample.format, field) : NULL;
    printer->item = item;
    printer->text.size = 0;
    if (raw && !field)
        trace_sample_print_raw(&sample, &printer->text);
    else if (raw && chosen)
        trace_field_print_raw(&sample, chosen, &printer->text);
    else if (!field)
        trace_sample_print(&sample, symbolizer, &printer->text);
    else if (chosen)
        trace_field_print(&sample, chosen, symbolizer, &printer->text);
    return output_string(&printer->text);
}
