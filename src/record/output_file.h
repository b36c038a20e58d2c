// The file that a recording goes to. It is staged until the recording has started, so that a
// failure to start leaves an earlier recording alone, and has its name from then on, so that it can
// be read while it grows and survives kill -9.
#pragma once

#include "base/file.h"

// Start from all zeroes. Write to staged.out.fd, and end with staged_file_commit.
struct output_file {
    struct staged_file staged;
    bool is_claimed;
    bool in_place; // standard output, a FIFO or a device, which is never renamed
};

// "-" is standard output. A file that was open before is closed.
MUST_USE struct error *output_file_open(struct output_file *file, const char *path);
// Gives the file its name. What had that name becomes PATH.old.
MUST_USE struct error *output_file_claim(struct output_file *file);
// Closes the file, claimed or not, under the name PATH.YYYYMMDDhhmmsscc, which becomes staged.path.
MUST_USE struct error *output_file_stamp(struct output_file *file);
