// Writes the files that name a recording into one tar file, in the layout of the build-id cache.
#pragma once

#include "files/binaries.h"

struct archive_summary {
    uint64_t files, bytes;    // before compression
    owned_string_vec missing; // what was needed and not found
    owned_string_vec unfit;   // what was found, but has no place in perf's archive
};

// With `all` it holds the recording, and the files without a build id too. The output appears whole
// or not at all; "-" is standard output.
MUST_USE struct error *archive_write(struct workspace *workspace, struct input *input,
                                     const char *output, bool all, struct archive_summary *summary);
void archive_summary_deinit(struct archive_summary *summary);
