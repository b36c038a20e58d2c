#include "files/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

#include "base/shared_library.h"
#include "base/text.h"

#define EACH_FUNCTION(X)                                                                           \
    X(archive_entry_clear)                                                                         \
    X(archive_entry_filetype)                                                                      \
    X(archive_entry_free)                                                                          \
    X(archive_entry_hardlink)                                                                      \
    X(archive_entry_new)                                                                           \
    X(archive_entry_pathname)                                                                      \
    X(archive_entry_set_mode)                                                                      \
    X(archive_entry_set_mtime)                                                                     \
    X(archive_entry_set_pathname)                                                                  \
    X(archive_entry_set_size)                                                                      \
    X(archive_entry_set_symlink)                                                                   \
    X(archive_entry_size)                                                                          \
    X(archive_errno)                                                                               \
    X(archive_error_string)                                                                        \
    X(archive_free)                                                                                \
    X(archive_read_data_into_fd)                                                                   \
    X(archive_read_new)                                                                            \
    X(archive_read_next_header2)                                                                   \
    X(archive_read_open_fd)                                                                        \
    X(archive_read_support_filter_bzip2)                                                           \
    X(archive_read_support_filter_gzip)                                                            \
    X(archive_read_support_filter_xz)                                                              \
    X(archive_read_support_filter_zstd)                                                            \
    X(archive_read_support_format_tar)                                                             \
    X(archive_write_add_filter_by_name)                                                            \
    X(archive_write_close)                                                                         \
    X(archive_write_data)                                                                          \
    X(archive_write_header)                                                                        \
    X(archive_write_new)                                                                           \
    X(archive_write_open_fd)                                                                       \
    X(archive_write_set_bytes_in_last_block)                                                       \
    X(archive_write_set_format_gnutar)

struct libarchive {
#define DECLARE(name) __typeof__(name) *(name);
    EACH_FUNCTION(DECLARE)
};

struct tar {
    struct libarchive lib;
    struct archive *archive;
    struct archive_entry *entry;
    char *action; // for errors: "cannot read FILE"
};

static struct error *load(struct tar *tar) {
#define DESCRIBE(name) LIBRARY_FUNCTION(struct libarchive, name),
    static const struct library_function functions[] = {EACH_FUNCTION(DESCRIBE)};
    TRY(shared_library_load("libarchive.so.13", "libarchive13", functions, COUNT_OF(functions),
                            &tar->lib));
    tar->entry = tar->lib.archive_entry_new();
    if (!tar->entry)
        out_of_memory();
    return NULL;
}

void tar_destroy(struct tar *tar) {
    if (!tar)
        return;
    if (tar->archive)
        tar->lib.archive_free(tar->archive);
    if (tar->entry)
        tar->lib.archive_entry_free(tar->entry);
    free(tar->action);
    free(tar);
}

static struct error *check(const struct tar *tar, int status) {
    if (status >= ARCHIVE_OK)
        return NULL;
    const char *reason = tar->lib.archive_error_string(tar->archive);
    int errnum = tar->lib.archive_errno(tar->archive);
    // EILSEQ and -1 are how the library says that the data is at fault.
    return errnum > 0 && errnum != EILSEQ
               ? error_system(errnum, "%s", tar->action)
               : error_new("%s: %s", tar->action, reason ? reason : "it is damaged");
}

// The library's name for the compression that a file's name asks for: "" for none, else NULL.
static const char *compression_of(const char *name) {
    static const char *const endings[][2] = {{".zst", "zstd"}, {".bz2", "bzip2"}, {".gz", "gzip"},
                                             {".tgz", "gzip"}, {".xz", "xz"},     {".tar", ""}};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (str_ends(name, endings[i][0]))
            return endings[i][1];
    return NULL;
}

struct error *tar_create(int fd, const char *name, const char *fallback, struct tar **created) {
    AUTO(tar) *tar = NEW(struct tar);
    TRY(load(tar));
    const struct libarchive *lib = &tar->lib;
    tar->action = str_format("cannot write to %s", name);
    tar->archive = lib->archive_write_new();
    // Unlike pax, this format keeps names as bytes, whatever the locale.
    TRY(check(tar, lib->archive_write_set_format_gnutar(tar->archive)));
    const char *compression = compression_of(compression_of(name) ? name : fallback);
    if (*compression)
        TRY(check(tar, lib->archive_write_add_filter_by_name(tar->archive, compression)));
    TRY(check(tar, lib->archive_write_set_bytes_in_last_block(tar->archive, 1)));
    TRY(check(tar, lib->archive_write_open_fd(tar->archive, fd)));
    *created = TAKE(tar);
    return NULL;
}

static struct error *add(struct tar *tar, const char *name, uint64_t size, const char *target) {
    const struct libarchive *lib = &tar->lib;
    lib->archive_entry_clear(tar->entry);
    lib->archive_entry_set_pathname(tar->entry, name);
    lib->archive_entry_set_mode(tar->entry, target ? AE_IFLNK | 0777 : AE_IFREG | 0600);
    lib->archive_entry_set_size(tar->entry, (la_int64_t)size);
    lib->archive_entry_set_symlink(tar->entry, target);
    lib->archive_entry_set_mtime(tar->entry, time(NULL), 0);
    return check(tar, lib->archive_write_header(tar->archive, tar->entry));
}

struct error *tar_add_file(struct tar *tar, const char *name, uint64_t size) {
    return add(tar, name, size, NULL);
}

struct error *tar_add_link(struct tar *tar, const char *name, const char *target) {
    return add(tar, name, 0, target);
}

struct error *tar_write(struct tar *tar, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        la_ssize_t written =
            tar->lib.archive_write_data(tar->archive, (const char *)bytes + done, size - done);
        if (written <= 0)
            return check(tar, ARCHIVE_FATAL);
        done += (size_t)written;
    }
    return NULL;
}

struct error *tar_finish(struct tar *tar) {
    return check(tar, tar->lib.archive_write_close(tar->archive));
}

struct error *tar_open(int fd, const char *name, struct tar **opened) {
    AUTO(tar) *tar = NEW(struct tar);
    TRY(load(tar));
    const struct libarchive *lib = &tar->lib;
    tar->action = str_format("cannot unpack %s", name);
    tar->archive = lib->archive_read_new();
    // Not every filter: for some the library would run another program.
    lib->archive_read_support_filter_zstd(tar->archive);
    lib->archive_read_support_filter_bzip2(tar->archive);
    lib->archive_read_support_filter_gzip(tar->archive);
    lib->archive_read_support_filter_xz(tar->archive);
    lib->archive_read_support_format_tar(tar->archive);
    if (lib->archive_read_open_fd(tar->archive, fd, 1 << 16) == ARCHIVE_OK)
        *opened = TAKE(tar);
    return NULL;
}

struct error *tar_next(struct tar *tar, struct tar_member *member) {
    const struct libarchive *lib = &tar->lib;
    int status = lib->archive_read_next_header2(tar->archive, tar->entry);
    *member = (struct tar_member){0};
    if (status == ARCHIVE_EOF)
        return NULL;
    if (status != ARCHIVE_WARN) // a name that the locale cannot spell, which is kept as bytes
        TRY(check(tar, status));
    const char *name = lib->archive_entry_pathname(tar->entry);
    *member = (struct tar_member){
        .name = name ? name : "",
        .size = (uint64_t)lib->archive_entry_size(tar->entry),
        .is_file = lib->archive_entry_filetype(tar->entry) == AE_IFREG &&
                   !lib->archive_entry_hardlink(tar->entry),
    };
    return NULL;
}

struct error *tar_extract(struct tar *tar, int fd) {
    return check(tar, tar->lib.archive_read_data_into_fd(tar->archive, fd));
}
