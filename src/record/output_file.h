// The file that a recording goes to. Until the recording has started it has a temporary name, so
// that a failure to start leaves an earlier recording alone.
#pragma once

#include "base/error.h"

// Start from all zeroes.
struct destination {
    const char *path; // not owned
    char *temporary_path;
    int fd;
    bool is_open;
    bool in_place; // standard output, a FIFO or a device, which is never renamed
};

// "-" is standard output.
MUST_USE struct error *destination_open(struct destination *destination, const char *path);
// Gives the file its name. What had that name becomes PATH.old.
MUST_USE struct error *destination_claim(struct destination *destination);
// Some file systems report a failed write only now.
MUST_USE struct error *destination_close(struct destination *destination);
// Renames the claimed file to PATH.YYYYMMDDhhmmsscc, which the caller frees.
MUST_USE struct error *destination_stamp(const struct destination *destination, char **stamped);
// Removes a file that was not claimed.
void destination_deinit(struct destination *destination);
