// Times and names, as the views of waits and system calls spell them.
#pragma once

#include "perfdata/arguments.h"

struct duration_text {
    char text[24];
};

// With three digits and a unit: "51.0 ms".
struct duration_text duration_text(uint64_t ns);
// At most `width` characters, the last of them "…" if it is cut.
void output_cut(struct output *out, const char *text, size_t width);
// The arguments with spaces between them, and without the first one's directory. The caller frees
// it.
char *command_line_text(const struct command_line *line);
// One that is too wide loses its options first, as its operands say what it works on.
void output_command_line(struct output *out, const struct command_line *line, size_t width);
