// A tracepoint's sample as text, the way perf prints it. The text holds bytes from the recording as
// they are, so it must go through output_text, or another escaping, before anyone sees it.
#pragma once

#include "base/output.h"
#include "perfdata/tracepoint/format.h"

// For formats that print a kernel address by name. `find` gives NULL if there is no such function.
// All zeroes names none.
struct kernel_symbolizer {
    const char *(*find)(void *context, uint64_t address, uint64_t *start);
    void *context;
};

// Each appends to an output in memory.

// By the tracepoint's print format. If that calls a function of the kernel, or is damaged, the text
// is "[FAILED TO PARSE]" and then each field as name=value.
void trace_sample_print(const struct trace_sample *sample, struct kernel_symbolizer symbolizer,
                        struct output *text);
// One field's value: as the print format shows it, or else by its type.
void trace_field_print(const struct trace_sample *sample, const struct trace_field *field,
                       struct kernel_symbolizer symbolizer, struct output *text);

// The same without the print format: each field as name=value, and one value by its type.
void trace_sample_print_raw(const struct trace_sample *sample, struct output *text);
void trace_field_print_raw(const struct trace_sample *sample, const struct trace_field *field,
                           struct output *text);
