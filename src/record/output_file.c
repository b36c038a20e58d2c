#include "record/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define NS_PER_HUNDREDTH (10 * NS_PER_MS)

// /dev/stdout and its like may lead to a regular file, but they are links that are not ours to
// move.
static bool is_written_in_place(const char *path, const struct stat *status) {
    struct stat own;
    return !S_ISREG(status->st_mode) || (lstat(path, &own) == 0 && S_ISLNK(own.st_mode) &&
                                         (str_starts(path, "/dev/") || str_starts(path, "/proc/")));
}

struct error *output_file_open(struct output_file *file, const char *path) {
    staged_file_deinit(&file->staged);
    file->is_claimed = false;
    if (!*path)
        return error_new("-o needs the name of a file");
    struct stat status;
    bool is_stdout = str_equal(path, "-");
    file->in_place = is_stdout || (stat(path, &status) == 0 && is_written_in_place(path, &status));
    if (!file->in_place)
        return staged_file_create(&file->staged, path, 0600);
    int fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                       : open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return error_system(errno, "cannot write to %s", path);
    file->staged = staged_file_of_fd(fd, is_stdout ? "standard output" : path);
    if (isatty(fd))
        return error_new("a recording is not text; send it to a file or a pipe, not a terminal");
    return NULL;
}

struct error *output_file_claim(struct output_file *file) {
    const char *path = file->staged.path;
    if (file->in_place)
        return NULL;
    AUTO_FREE char *old = str_format("%s.old", path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size && rename(path, old) < 0 && errno != ENOENT)
        return error_system(errno, "cannot keep the existing %s as %s", path, old);
    file->is_claimed = true;
    return staged_file_publish(&file->staged);
}

static char *stamped_path(const char *path) {
    uint64_t now = clock_ns(CLOCK_REALTIME);
    struct tm local;
    char date[32];
    strftime(date, sizeof date, "%Y%m%d%H%M%S",
             localtime_r(&(time_t){(time_t)(now / NS_PER_SECOND)}, &local));
    return str_format("%s.%s%02u", path, date, (unsigned)(now % NS_PER_SECOND / NS_PER_HUNDREDTH));
}

struct error *output_file_stamp(struct output_file *file) {
    struct staged_file *staged = &file->staged;
    AUTO_FREE char *path = stamped_path(staged->path);
    // Two files can end within a hundredth of a second.
    while (access(path, F_OK) == 0) {
        usleep(1000);
        free(path);
        path = stamped_path(staged->path);
    }
    if (file->is_claimed && rename(staged->path, path) < 0)
        return error_system(errno, "cannot rename %s to %s", staged->path, path);
    free(staged->path);
    staged->out.name = staged->path = TAKE(path);
    return staged_file_commit(staged);
}
