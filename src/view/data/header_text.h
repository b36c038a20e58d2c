// Where and how a recording was made, from its header alone.
#pragma once

#include "base/output.h"
#include "perfdata/read/reader.h"

// The comment lines of perf's --header. `in_full` adds the machine's topology, as perf's -I does.
void header_text_print(const struct reader *reader, bool in_full, struct output *out);

// The words with a space between them.
void command_line_print(const owned_string_vec *words, struct output *out);

struct time_text {
    char text[64];
};

// By strftime, in local time or in UTC. Empty if the time is out of range.
struct time_text time_text(int64_t seconds, const char *format, bool utc);
#define ISO_8601_UTC "%Y-%m-%dT%H:%M:%SZ"
