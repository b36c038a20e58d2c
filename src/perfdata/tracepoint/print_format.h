// A tracepoint's print format, parsed into literal text and conversions with their arguments.
#pragma once

#include "perfdata/tracepoint/expression.h"

enum {
    MOST_WIDTH = 1024
};

// Literal text, and the conversion that follows it.
struct print_piece {
    const char *literal;
    char conversion;       // printf's letter; 0 in the last piece, which has none
    const char *flags;     // such as "#0"
    const char *extension; // what follows %p: "S", "I6c"
    uint8_t size;          // of an integer, in bytes
    const struct expression *width, *precision, *argument; // the first two may be NULL
};

struct print_format {
    size_t count;
    const struct print_piece *pieces;
};

// `text` is what follows "print fmt:". NULL if it cannot be evaluated.
const struct print_format *print_format_parse(struct arena *arena,
                                              const struct trace_format *format, const char *text);
