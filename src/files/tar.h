// Compressed tar files, through libarchive, which is loaded on demand.
#pragma once

#include "base/error.h"

struct tar;

// Writes to the descriptor, which stays the caller's. The ending of `name` chooses the compression;
// `fallback` is the ending to assume for an unknown one.
MUST_USE struct error *tar_create(int fd, const char *name, const char *fallback, struct tar **tar);
// Begins a file, whose bytes follow through tar_write.
MUST_USE struct error *tar_add_file(struct tar *tar, const char *name, uint64_t size);
MUST_USE struct error *tar_write(struct tar *tar, const void *bytes, size_t size);
MUST_USE struct error *tar_add_link(struct tar *tar, const char *name, const char *target);
MUST_USE struct error *tar_finish(struct tar *tar);

struct tar_member {
    const char *name; // NULL after the last
    uint64_t size;
    bool is_file; // and no folder, link or device
};

// Reads from the descriptor, which stays the caller's. `tar` is left NULL if it is no tar file.
MUST_USE struct error *tar_open(int fd, const char *name, struct tar **tar);
// The member is valid until the next call.
MUST_USE struct error *tar_next(struct tar *tar, struct tar_member *member);
// Writes the current member's bytes to the descriptor.
MUST_USE struct error *tar_extract(struct tar *tar, int fd);

void tar_destroy(struct tar *tar);
DEFINE_AUTO(tar);
