// The file that a recording goes to. Until the recording has started it has a temporary name, so
// that a failure to start leaves an earlier recording alone.
#pragma once

#include "base/error.h"

// Start from all zeroes.
struct output_file {
    const char *path; // not owned
    char *temporary_path;
    int fd;
    bool is_open;
    bool in_place; // standard output, a FIFO or a device, which is never renamed
};

// "-" is standard output.
MUST_USE struct error *output_file_open(struct output_file *file, const char *path);
// Gives the file its name. What had that name becomes PATH.old.
MUST_USE struct error *output_file_claim(struct output_file *file);
// Some file systems report a failed write only now.
MUST_USE struct error *output_file_close(struct output_file *file);
// Renames the claimed file to PATH.YYYYMMDDhhmmsscc, which the caller frees.
MUST_USE struct error *output_file_stamp(const struct output_file *file, char **stamped);
// Removes a file that was not claimed.
void output_file_deinit(struct output_file *file);
