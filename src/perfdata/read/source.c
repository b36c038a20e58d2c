#include "perfdata/read/source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "perfdata/read/file_header.h"

enum {
    MAPPED_STEP = 512 << 10,
    HEAP_STEP = 256 << 10, // also for each of a directory's many files
    ALL_STEPS = 16 << 20,  // of those, as several chunks of each are held at once
    SMALLEST_STEP = 64 << 10,
    WRITER_PATIENCE_MS = 2000
};

static struct part *add_part(struct source *source, const char *name, int fd) {
    vec_push(&source->parts, (struct part){.name = str_copy(name), .fd = fd});
    return vec_last(&source->parts);
}

// Records are swapped in place, which needs memory of our own.
static void read_range(const struct source *source, struct part *part, uint64_t start,
                       uint64_t end) {
    bool copied = source->header.big_endian;
    part->stored = (struct window){
        .kind = copied ? WINDOW_COPIED : WINDOW_MAPPED,
        .step = copied || source->parts.count > 1 ? HEAP_STEP : MAPPED_STEP,
        .fd = part->fd,
        .end_offset = start,
        .limit = end,
    };
}

static struct error *read_signature(struct source *source, struct part *part, const uint8_t *bytes,
                                    size_t size, struct signature *signature) {
    TRY(signature_read(bytes, size, part->name, signature));
    source->header.big_endian = signature->big_endian;
    if (signature->pipe) {
        source->layout.container = CONTAINER_PIPE;
        vec_push(&source->layout.regions,
                 (struct region){.size = PIPE_HEADER_SIZE, .kind = REGION_HEADER});
    }
    if (signature->cut) {
        source->truncated = true;
        source->layout.file_bytes = size;
        part->stored.limit = size;
        part->ending = PART_COMPLETE;
        notes_add(source->notes, "%s is truncated at offset %zu, before any record", part->name,
                  size);
    }
    return NULL;
}

static struct error *open_seekable(struct source *source, struct part *part, uint64_t size) {
    uint8_t start[PIPE_HEADER_SIZE];
    ssize_t got = pread(part->fd, start, min_u64(sizeof start, size), 0);
    if (got < 0)
        return error_system(errno, "cannot read %s", part->name);
    struct signature signature = {0};
    TRY(read_signature(source, part, start, (size_t)got, &signature));
    if (signature.cut)
        return NULL;
    struct file_outline outline = {.records_start = PIPE_HEADER_SIZE, .records_end = size};
    if (!signature.pipe)
        TRY(file_header_read(part->fd, size, part->name, &source->header, &source->layout,
                             source->notes, &outline));
    source->truncated = outline.truncated;
    source->layout.file_bytes = size;
    read_range(source, part, outline.records_start, outline.records_end);
    return NULL;
}

// The file format keeps its events' names at the end, so from a pipe it goes to a nameless file.
static struct error *open_spooled(struct source *source, struct part *part) {
    const char *folder = secure_getenv("TMPDIR");
    AUTO_FREE char *path = str_format("%s/assay-XXXXXX", folder && *folder ? folder : "/tmp");
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return error_system(errno, "cannot create %s for a copy of %s", path, part->name);
    unlink(path);
    struct window *window = &part->stored;
    for (; window_need(window, 1) == READ_RECORD; window->at = window->end) {
        int errnum = write_all(fd, window->at, window_left(window));
        if (errnum)
            return error_system(errnum, "cannot copy %s to %s", part->name, path);
    }
    if (window->errnum)
        return error_system(window->errnum, "cannot read %s", part->name);
    window_deinit(window);
    close_fd_at(&part->fd);
    part->fd = fd;
    fd = -1;
    return open_seekable(source, part, window->end_offset);
}

static struct error *open_stream(struct source *source, struct part *part) {
    struct window *window = &part->stored;
    while (window_need(window, PIPE_HEADER_SIZE) == READ_IDLE)
        continue;
    if (window->errnum)
        return error_system(window->errnum, "cannot read %s", part->name);
    struct signature signature = {0};
    TRY(read_signature(source, part, window->at, window_left(window), &signature));
    if (signature.cut)
        return NULL;
    if (!signature.pipe)
        return open_spooled(source, part);
    window->at += PIPE_HEADER_SIZE;
    return NULL;
}

static struct error *open_descriptor(struct source *source, const char *name, int fd) {
    struct stat status;
    if (fd < 0)
        return error_system(errno, "cannot open %s", name);
    struct part *part = add_part(source, name, fd);
    if (fstat(fd, &status) < 0)
        return error_system(errno, "cannot read %s", name);
    if (S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0) {
        source->layout.modified = status.st_mtime;
        return open_seekable(source, part, (uint64_t)status.st_size);
    }
    if (isatty(fd))
        return error_new("%s is a terminal; pipe a recording into it, or name a file", name);
    fcntl(fd, F_SETPIPE_SZ, 1 << 20); // fewer turns with the writer, where it is allowed
    part->stored = (struct window){.kind = WINDOW_STREAM, .step = HEAP_STEP, .fd = fd};
    return open_stream(source, part);
}

// A plain open would wait for ever for a FIFO's writer. Without one, this reads as empty.
static int open_fifo(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0) {
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, WRITER_PATIENCE_MS);
        fcntl(fd, F_SETFL, 0);
    }
    return fd;
}

static struct error *open_regular(struct source *source, const char *path) {
    int fd;
    TRY(file_open_regular(path, &fd, NULL));
    return open_descriptor(source, path, fd);
}

static struct error *open_ring_file(struct source *source, const char *folder, const char *name) {
    if (source->parts.count >= SOURCE_MOST_PARTS)
        return error_new("%s has more than the limit of %d files", folder, SOURCE_MOST_PARTS);
    AUTO_FREE char *path = str_format("%s/%s", folder, name);
    int fd;
    struct stat status;
    TRY(file_open_regular(path, &fd, &status));
    read_range(source, add_part(source, path, fd), 0, (uint64_t)status.st_size);
    source->layout.file_bytes += (uint64_t)status.st_size;
    return NULL;
}

static int is_ring_file(const struct dirent *entry) {
    uint64_t number;
    return str_starts(entry->d_name, "data.") &&
           parse_u64(entry->d_name + strlen("data."), &number);
}

static struct error *open_directory(struct source *source, const char *folder) {
    AUTO_FREE char *path = str_format("%s/data", folder);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return error_new("%s is a folder, and not a recording: it has no file named data", folder);
    TRY(open_regular(source, path));
    source->layout.container = CONTAINER_DIRECTORY;
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_ring_file, versionsort);
    struct error *error = count < 0 ? error_system(errno, "cannot read %s", folder) : NULL;
    for (int i = 0; i < count; i++) {
        if (!error)
            error = open_ring_file(source, folder, entries[i]->d_name);
        free(entries[i]);
    }
    VEC_EACH (part, &source->parts)
        while (part->stored.step > SMALLEST_STEP &&
               part->stored.step * source->parts.count > ALL_STEPS)
            part->stored.step /= 2;
    return error;
}

struct error *source_open(struct source *source, const char *path) {
    if (str_equal(path, "-"))
        return open_descriptor(source, "standard input", fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
    struct stat status;
    if (stat(path, &status) < 0)
        return error_system(errno, "cannot open %s", path);
    if (S_ISDIR(status.st_mode))
        return open_directory(source, path);
    if (S_ISFIFO(status.st_mode))
        return open_descriptor(source, path, open_fifo(path));
    return open_regular(source, path);
}

struct error *source_open_live(struct source *source, struct live_source live) {
    struct part *part = add_part(source, "the recording", -1);
    part->stored = (struct window){.kind = WINDOW_LIVE, .live = live};
    return open_stream(source, part);
}

void source_deinit(struct source *source) {
    VEC_EACH (part, &source->parts)
        part_deinit(part);
    vec_free(&source->parts);
    vec_free(&source->layout.regions);
    header_deinit(&source->header);
}
