#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

void close_fd_at(const int *fd) {
    if (*fd >= 0)
        close(*fd);
}

int write_all(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return errno;
        if (written > 0)
            done += (size_t)written;
    }
    return 0;
}

struct error *file_open_regular(const char *path, int *fd, struct stat *status) {
    struct stat found;
    *fd = -1;
    // Merely opening a device can act on it, so look first; O_NONBLOCK covers a swap in between.
    if (stat(path, &found) < 0)
        return error_system(errno, "cannot open %s", path);
    if (S_ISREG(found.st_mode)) {
        int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (opened < 0)
            return error_system(errno, "cannot open %s", path);
        if (fstat(opened, &found) == 0 && S_ISREG(found.st_mode)) {
            *fd = opened;
            if (status)
                *status = found;
            return NULL;
        }
        close(opened);
    }
    return error_new("%s is not a regular file", path);
}

// One more than its size, so that the read which finds the end needs no more room.
static size_t likely_room(int fd, size_t limit) {
    struct stat status;
    bool has_size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
    return has_size && (uint64_t)status.st_size <= limit ? (size_t)status.st_size + 1 : 0;
}

struct error *file_read_fd(int fd, const char *name, size_t limit, struct output *contents) {
    size_t room = likely_room(fd, limit);
    for (size_t total = 0;;) {
        size_t step = total < room ? room - total : min_u64(max_u64(total, 4096), 1 << 20);
        ssize_t got = read(fd, output_extend(contents, step), step);
        size_t added = got > 0 ? (size_t)got : 0;
        contents->size -= step - added;
        total += added;
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EINTR)
            return error_system(errno, "cannot read %s", name);
        if (total > limit)
            return error_new("%s is larger than the limit of %zu bytes", name, limit);
    }
}

struct error *file_read(const char *path, size_t limit, struct output *contents) {
    AUTO_CLOSE int fd = -1;
    TRY(file_open_regular(path, &fd, NULL));
    return file_read_fd(fd, path, limit, contents);
}

char *file_read_text(const char *path) {
    AUTO_OUTPUT struct output text = {0};
    if (error_discard(file_read(path, 64 << 20, &text)))
        return NULL;
    if (text.size && text.data[text.size - 1] == '\n')
        text.size--;
    return output_take(&text);
}

bool file_is_same(const char *a, const char *b) {
    struct stat left, right;
    return stat(a, &left) == 0 && stat(b, &right) == 0 && S_ISREG(left.st_mode) &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

struct error *make_directories(const char *path, mode_t mode) {
    AUTO_FREE char *inside = str_format("%s/", path);
    return make_parent_directories(inside, mode);
}

struct error *make_parent_directories(const char *path, mode_t mode) {
    AUTO_FREE char *partial = str_copy(path);
    for (char *slash = strchr(partial + (*partial == '/'), '/'); slash;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, mode) < 0 && errno != EEXIST)
            return error_system(errno, "cannot create the folder %s", partial);
        *slash = '/';
    }
    return NULL;
}

static char *folder_of(const char *path) {
    return str_format("%.*s.", (int)(path_base(path) - path), path);
}

// Links the unnamed file to a free name in the folder of `path`, or with -1 creates a file there.
// Returns the descriptor, or -1.
static int take_temporary_name(const char *path, int unnamed_fd, mode_t mode, char **name) {
    AUTO_FREE char *folder = folder_of(path);
    AUTO_FREE char *unnamed = str_format("/proc/self/fd/%d", unnamed_fd);
    for (unsigned attempt = 0;; attempt++) {
        AUTO_FREE char *candidate = str_format("%sassay-%d-%u.part", folder, getpid(), attempt);
        int fd = unnamed_fd;
        if (fd < 0)
            fd = open(candidate, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        else if (linkat(AT_FDCWD, unnamed, AT_FDCWD, candidate, AT_SYMLINK_FOLLOW) < 0)
            fd = -1;
        if (fd >= 0)
            *name = TAKE(candidate);
        if (fd >= 0 || errno != EEXIST)
            return fd;
    }
}

struct staged_file staged_file_of_fd(int fd, const char *name) {
    char *path = str_copy(name);
    return (struct staged_file){.out = output_to_fd(fd, path), .path = path};
}

struct error *staged_file_create(struct staged_file *file, const char *path, mode_t mode) {
    *file = (struct staged_file){0};
    AUTO_FREE char *folder = folder_of(path);
    char *temporary_path = NULL;
    // Only through /proc can an ordinary user name such a file later.
    int fd = access("/proc/self/fd", F_OK) == 0 ? open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, mode)
                                                : -1;
    if (fd < 0)
        fd = take_temporary_name(path, -1, mode, &temporary_path);
    if (fd < 0)
        return error_system(errno, "cannot create %s", path);
    *file = staged_file_of_fd(fd, path);
    file->temporary_path = temporary_path;
    file->is_unnamed = !temporary_path;
    return NULL;
}

struct error *staged_file_open(struct staged_file *file, const char *path, mode_t mode) {
    *file = (struct staged_file){0};
    struct stat existing;
    if (stat(path, &existing) < 0 || S_ISREG(existing.st_mode)) {
        // Replace what a link points at, not the link: /dev/stdout can be one to a regular file.
        AUTO_FREE char *target = realpath(path, NULL);
        return staged_file_create(file, target ? target : path, mode);
    }
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_system(errno, "cannot create %s", path);
    *file = staged_file_of_fd(fd, path);
    return NULL;
}

static struct error *link_if_unnamed(struct staged_file *file) {
    if (file->is_unnamed &&
        take_temporary_name(file->path, file->out.fd, 0, &file->temporary_path) < 0)
        return error_system(errno, "cannot write to %s", file->path);
    file->is_unnamed = false;
    return NULL;
}

struct error *staged_file_publish(struct staged_file *file) {
    TRY(link_if_unnamed(file));
    if (file->temporary_path && rename(file->temporary_path, file->path) < 0)
        return error_system(errno, "cannot write to %s", file->path);
    free(TAKE(file->temporary_path));
    return NULL;
}

struct error *staged_file_commit(struct staged_file *file) {
    TRY(output_flush(&file->out));
    TRY(link_if_unnamed(file));
    // Some file systems report a failed write only now.
    bool failed = close(file->out.fd) < 0 && errno != EINTR;
    file->out.fd = -1;
    return failed ? error_system(errno, "cannot write to %s", file->path)
                  : staged_file_publish(file);
}

void staged_file_deinit(struct staged_file *file) {
    if (file->path)
        close_fd_at(&file->out.fd);
    if (file->temporary_path)
        unlink(file->temporary_path);
    output_deinit(&file->out);
    free(file->path);
    free(file->temporary_path);
    *file = (struct staged_file){0};
}
