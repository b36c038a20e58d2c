// Files whose paths may come from a recording, and files that appear whole or not at all.
#pragma once

#include <sys/stat.h>

#include "base/output.h"

#define AUTO_CLOSE CLEANUP(close_fd_at)
// Ignores a negative descriptor.
void close_fd_at(const int *fd);

// Returns 0 or an errno.
int write_all(int fd, const void *bytes, size_t size);

// Opens a regular file for reading. A FIFO or a device is refused without being opened.
// `status` may be NULL.
MUST_USE struct error *file_open_regular(const char *path, int *fd, struct stat *status);
// Appends the rest of the file to `contents`, and refuses more than `limit` bytes.
MUST_USE struct error *file_read_fd(int fd, const char *name, size_t limit,
                                    struct output *contents);
MUST_USE struct error *file_read(const char *path, size_t limit, struct output *contents);
// A small file, such as one in /proc or /sys, without its last newline; NULL if it cannot be read.
char *file_read_text(const char *path);

// Both paths lead to one regular file.
bool file_is_same(const char *a, const char *b);

// Like mkdir -p.
MUST_USE struct error *make_directories(const char *path, mode_t mode);
MUST_USE struct error *make_parent_directories(const char *path, mode_t mode);

// A file that appears whole or not at all. It is written without a name, so that even a crash
// leaves nothing behind, or under a temporary one where the file system cannot do that.
struct staged_file {
    struct output out;
    char *path, *temporary_path;
    bool is_unnamed;
};

#define AUTO_STAGED_FILE CLEANUP(staged_file_deinit)

// Follows a symbolic link. An existing path that is no regular file, such as /dev/stdout, is
// written in place.
MUST_USE struct error *staged_file_open(struct staged_file *file, const char *path, mode_t mode);
// Always a new file, which will replace whatever has that path, even a symbolic link.
MUST_USE struct error *staged_file_create(struct staged_file *file, const char *path, mode_t mode);
// Takes over a descriptor that is to be written in place. `name` is for errors.
struct staged_file staged_file_of_fd(int fd, const char *name);
// Gives the file its name but leaves it open, for one that is of use while it grows.
MUST_USE struct error *staged_file_publish(struct staged_file *file);
// Flushes, publishes and closes it.
MUST_USE struct error *staged_file_commit(struct staged_file *file);
// Removes the file unless it was published. Accepts all zeroes.
void staged_file_deinit(struct staged_file *file);
