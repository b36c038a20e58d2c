// Addresses with their functions, modules and lines, as `script` prints them.
#pragma once

#include "base/output.h"
#include "profile/names.h"
#include "stream/stream.h"

struct frame_printer {
    const struct stacks *stacks;
    struct names *names;
    unsigned fields; // a set of enum script_field
    bool unwinds;    // the samples hold copies of the stack
    bool shows_stack, full_source_paths;
    const char *kernel_path; // or NULL
    string_vec last_frames;  // not owned

    // The text of a location is made once, and copied from here each time it is printed.
    u64_vec spelt_at; // by location: 1 + where its lines start in `spellings`, or 0
    struct output spellings;
};

void frame_printer_deinit(struct frame_printer *printer);

// The sampled address without a newline, or a new line for each frame of the stack.
void frames_print(struct frame_printer *printer, const struct stream_item *item,
                  struct output *out);
// "main+0x29", or "[unknown]".
void frames_print_symbol(const struct frame_printer *printer, uint32_t location, bool with_offset,
                         struct output *out);
// " (/usr/bin/true)", if the fields ask for it.
void frames_print_module(const struct frame_printer *printer, uint32_t location,
                         struct output *out);

bool function_has_name(const struct function *function);
