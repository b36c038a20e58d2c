// The threads that exist, and their mappings.
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "record/proc_snapshot.h"
#include "target/mapped_build_id.h"

#define DELETED " (deleted)"

struct known_file {
    struct file_key {
        uint32_t major, minor;
        uint64_t inode;
    } key;
    struct build_id id;
};

static struct stamp stamp_of(const struct proc_snapshot *snapshot, uint8_t cpumode) {
    return (struct stamp){.attr = snapshot->attr, .cpumode = cpumode};
}

// Reads a number and the one character that must follow it.
static bool take_number(char **at, int base, char separator, uint64_t *value) {
    char *end;
    *value = strtoull(*at, &end, base);
    if (end == *at || (*end && *end != separator))
        return false;
    *at = end + (*end != '\0');
    return true;
}

// START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH
bool parse_maps_line(char *line, struct mmap_record *mapping) {
    uint64_t end, major, minor;
    *mapping = (struct mmap_record){0};
    if (!take_number(&line, 16, '-', &mapping->start) || !take_number(&line, 16, ' ', &end) ||
        strnlen(line, 5) < 5)
        return false;
    mapping->executable = line[2] == 'x';
    mapping->prot = (line[0] == 'r' ? PROT_READ : 0U) | (line[1] == 'w' ? PROT_WRITE : 0U) |
                    (mapping->executable ? PROT_EXEC : 0U);
    mapping->flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
    line += 5;
    if (!take_number(&line, 16, ' ', &mapping->offset) || !take_number(&line, 16, ':', &major) ||
        !take_number(&line, 16, ' ', &minor) || !take_number(&line, 10, ' ', &mapping->inode))
        return false;
    mapping->length = end - mapping->start;
    mapping->major = (uint32_t)major;
    mapping->minor = (uint32_t)minor;
    line += strspn(line, " ");
    for (char *newline = line; (newline = strstr(newline, "\\012"));) {
        *newline = '\n';
        memmove(newline + 1, newline + 4, strlen(newline + 4) + 1);
    }
    // The kernel's own records know nothing of the names that a process gives to its memory.
    mapping->path = *line && !str_starts(line, "[anon:") ? line : "//anon";
    return true;
}

static void identify(struct mmap_record *mapping, struct map *files) {
    if (!mapping->executable)
        return;
    struct file_key key = {mapping->major, mapping->minor, mapping->inode};
    struct known_file *file = map_upsert(files, &key, NULL);
    if (!file->id.size || !key.inode)
        file->id = build_id_of_mapping(mapping);
    mapping->build_id = file->id;
    // With its id known, the file cannot be mistaken for one that took its name.
    if (file->id.size && str_ends(mapping->path, DELETED))
        ((char *)mapping->path)[strlen(mapping->path) - strlen(DELETED)] = '\0';
}

// False if this thread shows none, as a main thread does after it has exited.
static bool add_mappings(const struct proc_snapshot *snapshot, struct target_thread thread,
                         struct map *files) {
    AUTO_FREE char *text =
        kernel_text(snapshot->kernel, "/proc/%d/task/%d/maps", thread.pid, thread.tid);
    if (!text && errno == EACCES)
        notes_add(snapshot->notes,
                  "some running processes keep their maps private, so their code "
                  "will have no names%s",
                  geteuid() ? "; run as root" : "");
    AUTO_VEC string_vec lines = text ? str_split(text, "\n") : (string_vec){0};
    struct stamp stamp = stamp_of(snapshot, PERF_RECORD_MISC_USER);
    VEC_EACH (line, &lines) {
        struct mmap_record mapping;
        if (!parse_maps_line((char *)*line, &mapping) ||
            !(mapping.executable || snapshot->attr->mmap_data))
            continue;
        mapping.pid = thread.pid;
        mapping.tid = thread.tid;
        if (snapshot->build_ids && !snapshot->keeps_inodes)
            identify(&mapping, files);
        encode_mmap2(snapshot->out, &stamp, &mapping);
    }
    return lines.count > 0;
}

static void add_thread(const struct proc_snapshot *snapshot, struct target_thread thread) {
    AUTO_FREE char *name =
        kernel_text(snapshot->kernel, "/proc/%d/task/%d/comm", thread.pid, thread.tid);
    if (!name)
        return;
    struct stamp stamp = stamp_of(snapshot, PERF_RECORD_MISC_USER);
    if (thread.tid != thread.pid) {
        struct task_record birth = {
            .pid = thread.pid, .ppid = thread.pid, .tid = thread.tid, .ptid = thread.pid};
        encode_fork(snapshot->out, &stamp, &birth, true);
    }
    encode_comm(snapshot->out, &stamp,
                &(struct comm_record){.pid = thread.pid, .tid = thread.tid, .name = name});
    if (snapshot->attr->namespaces)
        proc_snapshot_namespaces(snapshot, thread);
}

static void list_all_threads(const struct kernel *kernel, thread_vec *threads) {
    AUTO_NAMES struct string_pool processes = {0};
    kernel_list(kernel, &processes, "/proc");
    VEC_EACH (process, &processes.strings) {
        uint64_t pid, tid;
        AUTO_NAMES struct string_pool tasks = {0};
        if (!parse_u64(*process, &pid) || kernel_list(kernel, &tasks, "/proc/%s/task", *process))
            continue;
        VEC_EACH (task, &tasks.strings)
            if (parse_u64(*task, &tid))
                vec_push(threads, (struct target_thread){(pid_t)pid, (pid_t)tid});
    }
}

void proc_snapshot_tasks(const struct proc_snapshot *snapshot, const struct target *target) {
    AUTO_VEC thread_vec threads = {0};
    if (target->kind == TARGET_CPUS)
        list_all_threads(snapshot->kernel, &threads);
    else
        target_threads(target, &threads);
    CLEANUP(map_deinit) struct map files = MAP_OF(struct known_file, key);
    pid_t named = 0, mapped = 0;
    VEC_EACH (thread, &threads) {
        // The main thread comes first and always: perf hangs a process's mappings on it.
        if (thread->pid != named)
            add_thread(snapshot, (struct target_thread){thread->pid, thread->pid});
        named = thread->pid;
        if (thread->tid != thread->pid)
            add_thread(snapshot, *thread);
        if (thread->pid != mapped && add_mappings(snapshot, *thread, &files))
            mapped = thread->pid;
    }
}
