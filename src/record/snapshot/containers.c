// The cgroups and namespaces by which containers are told apart.
#include <sys/stat.h>

#include "base/text.h"
#include "record/proc_snapshot.h"

// Since Linux 5.5 a cgroup's id is the inode of its folder.
static void add_cgroup(const struct proc_snapshot *snapshot, uint64_t id, const char *path) {
    size_t start = encode_begin(snapshot->out, PERF_RECORD_CGROUP, 0);
    put_u64(snapshot->out, id);
    put_text(snapshot->out, *path ? path : "/");
    encode_end(snapshot->out, start, &(struct stamp){.attr = snapshot->attr});
}

void proc_snapshot_cgroups(const struct proc_snapshot *snapshot) {
    AUTO_FREE char *root = kernel_mount_point(snapshot->kernel, "cgroup", "perf_event");
    if (!root)
        root = kernel_mount_point(snapshot->kernel, "cgroup2", NULL);
    if (!root) {
        notes_add(snapshot->notes, "no cgroup file system is mounted, so existing cgroups will "
                                   "have numbers in place of names");
        return;
    }
    CLEANUP(owned_strings_free) owned_string_vec paths = {0};
    vec_push(&paths, str_copy(root));
    while (paths.count) {
        AUTO_FREE char *path = paths.items[--paths.count];
        struct stat status;
        if (lstat(path, &status) < 0 || !S_ISDIR(status.st_mode))
            continue;
        add_cgroup(snapshot, status.st_ino, path + strlen(root));
        AUTO_NAMES struct string_pool names = {0};
        // A folder without subfolders has two links.
        if (status.st_nlink != 2)
            kernel_list(snapshot->kernel, &names, "%s", path);
        VEC_EACH (name, &names.strings)
            vec_push(&paths, str_format("%s/%s", path, *name));
    }
}

void proc_snapshot_namespaces(const struct proc_snapshot *snapshot, struct target_thread thread) {
    static const char *const kinds[] = {"net", "uts", "ipc", "pid", "user", "mnt", "cgroup"};
    struct output *out = snapshot->out;
    size_t start = encode_begin(out, PERF_RECORD_NAMESPACES, 0);
    put_i32(out, thread.pid);
    put_i32(out, thread.tid);
    put_u64(out, COUNT_OF(kinds));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        AUTO_FREE char *path = str_format("/proc/%d/ns/%s", thread.tid, kinds[i]);
        struct stat status;
        bool known = stat(path, &status) == 0;
        put_u64(out, known ? status.st_dev : 0);
        put_u64(out, known ? status.st_ino : 0);
    }
    encode_end(out, start, &(struct stamp){.attr = snapshot->attr});
}
