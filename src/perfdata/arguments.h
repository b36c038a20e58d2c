// The command lines that `record --args` keeps, in FEATURE_ARGUMENTS. Its payload is a series of
// entries: an i32 pid, a u32 size, a u64 time, and that many bytes of NUL-terminated arguments. The
// time is shortly after the exec, or 0 for a process that was running before the recording.
#pragma once

#include "base/cursor.h"
#include "base/output.h"
#include "perfdata/header.h"

enum {
    MOST_ARGUMENT_BYTES = 8192 // of one process; the rest is cut off
};

struct command_line {
    int32_t pid;
    uint64_t time;
    const char *words; // each ends in a NUL
    size_t size;       // of all, and never 0
};

// `words` may lack its last NUL. An empty one adds nothing.
void command_line_encode(struct output *payload, struct command_line line);
// False at the end of the payload, or at damage. The line points into the payload.
bool command_line_next(struct cursor *payload, struct command_line *line);

// Empty if the recording was made without --args.
struct cursor command_lines_of(const struct header *header);
// Replaces those that the header has.
void command_lines_store(struct header *header, const struct output *payload);

// The arguments, one by one. The caller frees the array.
string_vec command_line_split(const struct command_line *line);
