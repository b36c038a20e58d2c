// Addresses with their functions, modules and lines, as `script` prints them.
#pragma once

#include "base/output.h"
#include "profile/names.h"
#include "stream/stream.h"

struct frame_style {
    unsigned fields; // a set of enum script_field
    unsigned detail; // a set of enum name_detail
    bool unwinds;    // the samples hold copies of the stack
    bool shows_stack, full_source_paths;
    const char *kernel_path; // or NULL
    string_vec last_frames;  // not owned
};

struct frame_printer {
    const struct stacks *stacks;
    struct names *names;
    struct frame_style style;
    struct spellings *spellings;
};

struct frame_printer *frame_printer_create(const struct workspace *workspace, struct names *names,
                                           struct frame_style style);
void frame_printer_destroy(struct frame_printer *printer);

// The sampled address without a newline, or a new line for each frame of the stack. Any worker may
// call it, unless the style has `last_frames`. The reading thread is worker 0.
void frames_print(const struct frame_printer *printer, size_t worker,
                  const struct stream_item *item, struct output *out);
// "main+0x29", or "[unknown]".
void frames_print_symbol(const struct frame_printer *printer, uint32_t location, bool with_offset,
                         struct output *out);
// " (/usr/bin/true)", if the fields ask for it.
void frames_print_module(const struct frame_printer *printer, uint32_t location,
                         struct output *out);

bool function_has_name(const struct function *function);
