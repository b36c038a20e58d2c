// All that a recording in the file format keeps outside its records.
#pragma once

#include "base/error.h"
#include "base/notes.h"
#include "perfdata/header.h"
#include "perfdata/read/layout.h"

// What the first PIPE_HEADER_SIZE bytes of a recording say.
struct signature {
    bool big_endian, pipe;
    bool cut; // there were fewer bytes, though the right ones
};

// Fails for what is no recording.
MUST_USE struct error *signature_read(const uint8_t *bytes, size_t size, const char *name,
                                      struct signature *signature);

struct file_outline {
    uint64_t records_start, records_end; // within the file
    bool truncated;                      // a note says how
};

// Reads the events and features of a file of `size` bytes, as far as it has them.
MUST_USE struct error *file_header_read(int fd, uint64_t size, const char *name,
                                        struct header *header, struct layout *layout,
                                        struct notes *notes, struct file_outline *outline);
