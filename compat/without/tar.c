#include "files/tar.h"

#include "base/shared_library.h"

static struct error *absent(void) {
    return shared_library_absent("libarchive", "archives");
}

struct error *tar_create(int fd, const char *name, const char *fallback, struct tar **tar) {
    return absent();
}

struct error *tar_open(int fd, const char *name, struct tar **tar) {
    return absent();
}

struct error *tar_add_file(struct tar *tar, const char *name, uint64_t size) {
    return absent();
}

struct error *tar_write(struct tar *tar, const void *bytes, size_t size) {
    return absent();
}

struct error *tar_add_link(struct tar *tar, const char *name, const char *target) {
    return absent();
}

struct error *tar_finish(struct tar *tar) {
    return absent();
}

struct error *tar_next(struct tar *tar, struct tar_member *member) {
    return absent();
}

struct error *tar_extract(struct tar *tar, int fd) {
    return absent();
}

void tar_destroy(struct tar *tar) {
}
