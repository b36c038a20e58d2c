// Copies a recording into another container, whole or not at all.
#pragma once

#include "files/input.h"
#include "perfdata/write/writer.h"
#include "stream/workspace.h"

struct convert_options {
    const char *path; // "-" for standard output
    struct writer_options writer;
    bool unwind;        // callchains take the place of registers and copied stacks
    bool add_build_ids; // for the mapped files that the recording gives none
    bool repair;        // leave out whatever would make perf refuse the copy
};

struct convert_outcome {
    uint64_t samples, bytes;
};

MUST_USE struct error *convert_recording(struct workspace *workspace, struct input *input,
                                         const struct convert_options *options,
                                         struct convert_outcome *outcome);
