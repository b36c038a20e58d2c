#include "events/tracefs.h"

#include <unistd.h>

// tracefs mounts itself inside debugfs on first use.
static char *root_in_debugfs(const struct kernel *kernel) {
    AUTO_FREE char *debugfs = kernel_mount_point(kernel, "debugfs", NULL);
    AUTO_FREE char *probe =
        debugfs ? kernel_text(kernel, "%s/tracing/events/header_page", debugfs) : NULL;
    return probe ? str_format("%s/tracing", debugfs) : NULL;
}

struct error *tracefs_open(struct tracefs *tracefs, const struct kernel *kernel) {
    *tracefs = (struct tracefs){.root = kernel_mount_point(kernel, "tracefs", NULL)};
    if (tracefs->root)
        return NULL;
    tracefs->mount = kernel->mount_privately(kernel->context, "tracefs");
    tracefs->is_private = tracefs->mount >= 0;
    tracefs->root = tracefs->is_private ? str_format("/proc/self/fd/%d", tracefs->mount)
                                        : root_in_debugfs(kernel);
    if (tracefs->root)
        return NULL;
    return error_new("tracepoints need tracefs, which is not mounted; %srun: "
                     "sudo mount -t tracefs nodev /sys/kernel/tracing",
                     geteuid() ? "use sudo, or " : "");
}

void tracefs_close(struct tracefs *tracefs) {
    if (tracefs->is_private)
        close(tracefs->mount);
    free(tracefs->root);
    *tracefs = (struct tracefs){0};
}
