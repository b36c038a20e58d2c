// The text before the first NUL is a tracepoint's format, and the rest is a sample's raw data. The
// whole input is also tried as a recording's tracing data.
#include "perfdata/tracepoint/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void print(const struct trace_format *format, struct cursor raw) {
    AUTO_OUTPUT struct output text = {0};
    struct trace_sample sample = {.format = format, .data = raw};
    trace_sample_print(&sample, (struct kernel_symbolizer){0}, &text);
    for (uint32_t i = 0; i < format->field_count; i++) {
        text.size = 0;
        trace_field_print(&sample, &format->fields[i], (struct kernel_symbolizer){0}, &text);
        trace_signed(&sample, &format->fields[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor raw = cursor_over(data, size);
    struct trace_formats machine = {.swap = size & 1, .long_size = size & 2 ? 4 : 8};
    struct trace_format format;
    raw.swap = machine.swap;
    if (trace_format_parse(&machine, "fuzz", cursor_string(&raw), &format))
        print(&format, cursor_slice(&raw, cursor_left(&raw)));
    arena_deinit(&machine.arena);

    AUTO(trace_formats) *formats = NULL;
    if (!error_discard(trace_formats_create((struct blob){(uint8_t *)data, size}, &formats)))
        VEC_EACH (each, &formats->formats)
            print(each, cursor_over(data, size));
    return 0;
}
