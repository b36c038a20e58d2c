#include "target/kernel.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    FILE_LIMIT = 256 << 20
};

static int real_open_event(void *context, const struct perf_event_attr *attr, pid_t tid, int cpu,
                           int group_fd, unsigned long flags) {
    (void)context;
    struct perf_event_attr copy = *attr; // the kernel writes into one that it finds too big
    long fd = syscall(SYS_perf_event_open, &copy, tid, cpu, group_fd, flags);
    return fd < 0 ? -errno : (int)fd;
}

static int real_control(void *context, int fd, unsigned long request, const void *argument) {
    (void)context;
    return ioctl(fd, request, argument) < 0 ? -errno : 0;
}

static ssize_t real_read(void *context, int fd, void *buffer, size_t size) {
    (void)context;
    ssize_t got = read(fd, buffer, size);
    return got < 0 ? -errno : got;
}

static void real_close(void *context, int fd) {
    (void)context;
    close(fd);
}

static int real_read_file(void *context, const char *path, struct output *contents) {
    (void)context;
    struct error *error = file_read(path, FILE_LIMIT, contents);
    int errnum = !error ? 0 : error->errnum ? error->errnum : EINVAL;
    error_free(error);
    return -errnum;
}

static int real_list_folder(void *context, const char *path, struct string_pool *names) {
    (void)context;
    DIR *folder = opendir(path);
    if (!folder)
        return -errno;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            string_pool_number(names, entry->d_name);
    closedir(folder);
    return 0;
}

// Since Linux 5.2. <linux/mount.h> has these numbers, but clashes with some C libraries.
static int real_mount_privately(void *context, const char *type) {
    enum {
        CLOSE_ON_EXEC = 1,
        COMMAND_CREATE = 6
    };
    (void)context;
    AUTO_CLOSE int setup = (int)syscall(SYS_fsopen, type, CLOSE_ON_EXEC);
    if (setup < 0 || syscall(SYS_fsconfig, setup, COMMAND_CREATE, NULL, NULL, 0) < 0)
        return -errno;
    int mount = (int)syscall(SYS_fsmount, setup, CLOSE_ON_EXEC, 0);
    return mount < 0 ? -errno : mount;
}

const struct kernel real_kernel = {.open_event = real_open_event,
                                   .control = real_control,
                                   .read = real_read,
                                   .close = real_close,
                                   .read_file = real_read_file,
                                   .list_folder = real_list_folder,
                                   .mount_privately = real_mount_privately};

PRINTF_LIKE(2, 0)
static char *read_text(const struct kernel *kernel, const char *path_format, va_list arguments) {
    char *path = str_vformat(path_format, arguments);
    struct output text = {0};
    int result = kernel->read_file(kernel->context, path, &text);
    free(path);
    if (result < 0) {
        output_deinit(&text);
        errno = -result;
        return NULL;
    }
    if (text.size && text.data[text.size - 1] == '\n')
        text.size--;
    return output_take(&text);
}

char *kernel_text(const struct kernel *kernel, const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    char *text = read_text(kernel, path_format, arguments);
    va_end(arguments);
    return text;
}

int64_t kernel_number(const struct kernel *kernel, int64_t fallback, const char *path_format, ...) {
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *text = read_text(kernel, path_format, arguments);
    va_end(arguments);
    if (!text)
        return fallback;
    char *end;
    int64_t value = strtoll(text, &end, 10);
    return end == text ? fallback : value;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

int kernel_list(const struct kernel *kernel, struct string_pool *names, const char *path_format,
                ...) {
    va_list arguments;
    va_start(arguments, path_format);
    AUTO_FREE char *path = str_vformat(path_format, arguments);
    va_end(arguments);
    AUTO_NAMES struct string_pool found = {0};
    int result = kernel->list_folder(kernel->context, path, &found);
    vec_sort(&found.strings, compare_names);
    VEC_EACH (name, &found.strings)
        string_pool_number(names, *name);
    return -result;
}

int64_t kernel_setting(const struct kernel *kernel, const char *name, int64_t fallback) {
    return kernel_number(kernel, fallback, "/proc/sys/kernel/%s", name);
}

char *kernel_mount_point(const struct kernel *kernel, const char *type, const char *option) {
    AUTO_FREE char *table = kernel_text(kernel, "/proc/self/mounts");
    FILE *mounts = table ? fmemopen(table, strlen(table), "r") : NULL;
    if (!mounts)
        return NULL;
    char *folder = NULL, line[4096];
    struct mntent mount;
    while (!folder && getmntent_r(mounts, &mount, line, sizeof line))
        if (str_equal(mount.mnt_type, type) && (!option || hasmntopt(&mount, option)))
            folder = str_copy(mount.mnt_dir);
    (void)fclose(mounts);
    return folder;
}

uint64_t status_field(const char *status, const char *key, int base, uint64_t fallback) {
    AUTO_FREE char *label = str_format("\n%s:", key);
    const char *line = status ? strstr(status, label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, base) : fallback;
}

// The first thread stays a zombie while the others run on.
bool status_has_ended(const char *status) {
    return !status ||
           (strstr(status, "\nState:\tZ") && status_field(status, "Threads", 10, 0) <= 1);
}
