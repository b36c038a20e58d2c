// Unpacks an archive into a private temporary folder, in the layout of binary/find/sources.h.
#pragma once

#include "base/error.h"

#define ARCHIVED_RECORDING "perf.data" // a file or a folder

struct unpacked {
    char *folder; // NULL if there is none
    int lock;     // shows that the folder is in use
};

// Leaves `unpacked` empty if the file is no archive. Call unpacked_deinit even after a failure.
MUST_USE struct error *unpack_archive(const char *path, struct unpacked *unpacked);
// Removes the folder.
void unpacked_deinit(struct unpacked *unpacked);
