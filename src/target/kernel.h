// The system calls and the files of /proc and /sys that opening events needs, behind one interface,
// so that tests can stand in for hardware and kernels that they do not run on.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/containers/string_pool.h"
#include "base/output.h"

// Each call answers a failure with a negative errno.
struct kernel {
    int (*open_event)(void *context, const struct perf_event_attr *attr, pid_t tid, int cpu,
                      int group_fd, unsigned long flags);
    int (*control)(void *context, int fd, unsigned long request, const void *argument);
    ssize_t (*read)(void *context, int fd, void *buffer, size_t size);
    void (*close)(void *context, int fd);
    // For /proc, /sys and tracefs.
    int (*read_file)(void *context, const char *path, struct output *contents);
    int (*list_folder)(void *context, const char *path, struct string_pool *names);
    // A descriptor of a new mount that is in no mount table, and goes away when that is closed.
    int (*mount_privately)(void *context, const char *type);
    void *context;
};

extern const struct kernel real_kernel;

#define AUTO_NAMES CLEANUP(string_pool_deinit)

// A small file without its last newline, or NULL with errno set.
PRINTF_LIKE(2, 3) char *kernel_text(const struct kernel *kernel, const char *path_format, ...);
// A file that holds one number, or `fallback`.
PRINTF_LIKE(3, 4)
int64_t kernel_number(const struct kernel *kernel, int64_t fallback, const char *path_format, ...);
// Fills an empty pool with a folder's entries, sorted. Returns 0 or an errno.
PRINTF_LIKE(3, 4)
int kernel_list(const struct kernel *kernel, struct string_pool *names, const char *path_format,
                ...);
// /proc/sys/kernel/NAME
int64_t kernel_setting(const struct kernel *kernel, const char *name, int64_t fallback);
// Where a file system of this type, and with this option unless that is NULL, is mounted; or NULL.
char *kernel_mount_point(const struct kernel *kernel, const char *type, const char *option);
// The value of "KEY:" in the text of a /proc/PID/status, or `fallback`.
uint64_t status_field(const char *status, const char *key, int base, uint64_t fallback);
// Whether such a text, or NULL, is that of a process whose threads have all exited.
bool status_has_ended(const char *status);
