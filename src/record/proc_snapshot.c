#include "record/proc_snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/containers/map.h"
#include "base/text.h"
#include "binary/identify.h"
#include "events/open/refusal.h"
#include "target/mapped_build_id.h"

// More than any kernel's code. Its real end is far into /proc/kallsyms, which is slow to read.
#define KERNEL_SPAN (UINT64_C(256) << 20)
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

static void add_kernel_mapping(const struct proc_snapshot *snapshot, struct mmap_record mapping) {
    struct stamp stamp = stamp_of(snapshot, PERF_RECORD_MISC_KERNEL);
    mapping.pid = -1;
    mapping.executable = true;
    mapping.prot = PROT_READ | PROT_EXEC;
    if (snapshot->build_ids && mapping.build_id.size)
        encode_mmap2(snapshot->out, &stamp, &mapping);
    else
        encode_mmap(snapshot->out, &stamp, &mapping);
}

// The first of _text and _stext, which come early in the list. Its address is 0 if hidden.
static const char *find_kernel_start(uint64_t *address) {
    FILE *symbols = fopen("/proc/kallsyms", "re");
    const char *found = NULL;
    char line[1024];
    while (symbols && !found && fgets(line, sizeof line, symbols))
        found = str_ends(line, " _text\n")    ? "_text"
                : str_ends(line, " _stext\n") ? "_stext"
                                              : NULL;
    *address = found ? strtoull(line, NULL, 16) : 0;
    if (symbols)
        fclose(symbols);
    return found ? found : "_text";
}

void proc_snapshot_kernel(const struct proc_snapshot *snapshot) {
    uint64_t start;
    AUTO_FREE char *name = str_format("[kernel.kallsyms]%s", find_kernel_start(&start));
    struct error *hidden = start ? NULL : refusal_of_kernel_symbols(snapshot->kernel);
    if (hidden)
        notes_add(snapshot->notes, "%s", hidden->message);
    error_free(hidden);

    AUTO_FREE char *list = kernel_text(snapshot->kernel, "/proc/modules");
    AUTO_VEC string_vec lines = list && start ? str_split(list, "\n") : (string_vec){0};
    AUTO_VEC VEC(struct mmap_record) modules = {0};
    uint64_t length = start ? min_u64(KERNEL_SPAN, -start - 1) : 0;
    VEC_EACH (line, &lines) {
        // NAME SIZE USES USERS STATE ADDRESS
        AUTO_VEC string_vec words = str_split((char *)*line, " ");
        struct mmap_record module = {0};
        if (words.count < 6 || !parse_u64(words.items[1], &module.length) ||
            !parse_u64(words.items[5], &module.start) || !module.start)
            continue;
        module.path = words.items[0];
        vec_push(&modules, module);
        if (module.start > start)
            length = min_u64(length, module.start - start);
    }
    add_kernel_mapping(snapshot, (struct mmap_record){.start = start,
                                                      .length = length,
                                                      .offset = start,
                                                      .build_id = build_id_of_running_kernel(),
                                                      .path = name});
    VEC_EACH (module, &modules) {
        AUTO_FREE char *bracketed = str_format("[%s]", module->path);
        module->build_id = build_id_of_kernel_module(module->path);
        module->path = bracketed;
        add_kernel_mapping(snapshot, *module);
    }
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
        if (snapshot->build_ids)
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
