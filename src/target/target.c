#include "target/target.h"

#include <pwd.h>
#include <unistd.h>

#include "base/text.h"
#include "target/descendants.h"

static char *task_status(const struct kernel *kernel, uint64_t tid) {
    return kernel_text(kernel, "/proc/%u/status", (unsigned)tid);
}

// A pid that names some other thread stands for that thread's process.
static struct error *parse_ids(struct target *target, const char *text, const char *what) {
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec words = str_split(copy, ", \n");
    if (!words.count)
        return error_new("no %s id was given", what);
    VEC_EACH (word, &words) {
        uint64_t id;
        if (!parse_u64(*word, &id) || !id || id > INT32_MAX)
            return error_new("'%s' is not a %s id", *word, what);
        AUTO_FREE char *status = task_status(target->kernel, id);
        if (!status)
            return error_new("there is no %s %s", what, *word);
        if (target->kind == TARGET_PROCESSES)
            id = status_field(status, "Tgid", 10, id);
        bool known = false;
        VEC_EACH (other, &target->ids)
            known |= *other == id;
        if (!known)
            vec_push(&target->ids, (uint32_t)id);
    }
    return NULL;
}

static struct error *parse_user(const char *text, uid_t *uid) {
    const struct passwd *user = getpwnam(text);
    uint64_t number = user ? user->pw_uid : 0;
    if (!user && (!parse_u64(text, &number) || number >= UINT32_MAX))
        return error_new("there is no user '%s'", text);
    *uid = (uid_t)number;
    return NULL;
}

static struct error *parse_cgroups(struct target *target, const char *text) {
    AUTO_FREE char *root = kernel_mount_point(target->kernel, "cgroup", "perf_event");
    if (!root)
        root = kernel_mount_point(target->kernel, "cgroup2", NULL);
    if (!root)
        return error_new("no cgroup file system is mounted; run: "
                         "sudo mount -t cgroup2 none /sys/fs/cgroup");
    target->cgroup_root_length = strlen(root);
    AUTO_FREE char *copy = str_copy(text);
    for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
        vec_push(&target->cgroups, NULL);
        if (!*name)
            continue;
        char *folder = str_starts(name, root) ? str_copy(name)
                                              : str_format("%s/%s", root, name + strspn(name, "/"));
        *vec_last(&target->cgroups) = folder;
        AUTO_NAMES struct string_pool entries = {0};
        int errnum = kernel_list(target->kernel, &entries, "%s", folder);
        if (errnum)
            return error_system(errnum, "cannot find the cgroup '%s' at %s", name, folder);
    }
    return NULL;
}

static struct error *choose_cpus(struct target *target, const char *text) {
    if (!text)
        return cpus_online(target->kernel, &target->cpus);
    AUTO_VEC u32_vec online = {0};
    TRY(cpus_online(target->kernel, &online));
    TRY(cpus_parse(text, &target->cpus));
    target->chose_cpus = true;
    VEC_EACH (cpu, &target->cpus)
        if (!cpus_contain(&online, *cpu))
            return error_new("CPU %u is not online; 'lscpu' lists those that are", *cpu);
    return NULL;
}

struct error *target_init(struct target *target, const struct kernel *kernel,
                          const struct target_options *options, bool has_command) {
    *target = (struct target){.kernel = kernel};
    bool machine = options->all_cpus || options->cgroups;
    if (machine + !!options->pids + !!options->tids + !!options->user > 1)
        return error_new("choose one of -p, -t, -u, and -a or -G");
    if (options->tree && !options->pids)
        return error_new("--tree needs -p; the children of a command are always followed");
    target->tree = options->tree;
    TRY(choose_cpus(target, options->cpus));
    if (options->pids) {
        target->kind = TARGET_PROCESSES;
        return parse_ids(target, options->pids, "process");
    }
    if (options->tids) {
        target->kind = TARGET_THREADS;
        return parse_ids(target, options->tids, "thread");
    }
    if (options->user) {
        target->kind = TARGET_USER;
        return parse_user(options->user, &target->uid);
    }
    target->kind = has_command && !machine && !options->cpus ? TARGET_COMMAND : TARGET_CPUS;
    return options->cgroups ? parse_cgroups(target, options->cgroups) : NULL;
}

void target_deinit(struct target *target) {
    VEC_EACH (folder, &target->cgroups)
        free(*folder);
    vec_free(&target->cgroups);
    vec_free(&target->cpus);
    vec_free(&target->ids);
}

void target_set_command(struct target *target, pid_t pid) {
    if (target->kind != TARGET_COMMAND)
        return;
    target->ids.count = 0;
    vec_push(&target->ids, (uint32_t)pid);
}

void target_repeat_cgroups(struct target *target, uint32_t positions) {
    __typeof__(target->cgroups) once = target->cgroups;
    memset(&target->cgroups, 0, sizeof target->cgroups);
    VEC_EACH (folder, &once) {
        for (uint32_t i = 0; i < positions; i++)
            vec_push(&target->cgroups, *folder ? str_copy(*folder) : NULL);
        free(*folder);
    }
    vec_free(&once);
}

const char *target_cgroup(const struct target *target, uint32_t position) {
    if (target->cgroups.count == 1)
        return target->cgroups.items[0];
    return position < target->cgroups.count ? target->cgroups.items[position] : NULL;
}

const char *target_cgroup_name(const struct target *target, uint32_t position) {
    const char *folder = target_cgroup(target, position);
    if (!folder)
        return NULL;
    const char *name = folder + target->cgroup_root_length;
    name += strspn(name, "/");
    return *name ? name : "/";
}

int target_thread_compare(const void *a, const void *b) {
    const struct target_thread *left = a, *right = b;
    return left->pid != right->pid ? left->pid - right->pid : left->tid - right->tid;
}

// Attaching races with the birth of threads, so this skips the sorting that kernel_list does.
static void add_process(const struct kernel *kernel, uint64_t pid, thread_vec *threads) {
    AUTO_NAMES struct string_pool names = {0};
    AUTO_FREE char *folder = str_format("/proc/%u/task", (unsigned)pid);
    kernel->list_folder(kernel->context, folder, &names);
    uint64_t tid;
    VEC_EACH (name, &names.strings)
        if (parse_u64(*name, &tid))
            vec_push(threads, (struct target_thread){(pid_t)pid, (pid_t)tid});
}

static void add_thread(const struct kernel *kernel, uint32_t tid, thread_vec *threads) {
    AUTO_FREE char *status = task_status(kernel, tid);
    if (status)
        vec_push(threads,
                 (struct target_thread){(pid_t)status_field(status, "Tgid", 10, tid), (pid_t)tid});
}

static void add_user(const struct target *target, thread_vec *threads) {
    AUTO_NAMES struct string_pool names = {0};
    kernel_list(target->kernel, &names, "/proc");
    VEC_EACH (name, &names.strings) {
        uint64_t pid;
        if (!parse_u64(*name, &pid) || pid == (uint64_t)getpid())
            continue;
        AUTO_FREE char *status = task_status(target->kernel, pid);
        if (status_field(status, "Uid", 10, UINT64_MAX) == target->uid)
            add_process(target->kernel, pid, threads);
    }
}

void target_threads(const struct target *target, thread_vec *threads) {
    threads->count = 0;
    AUTO_VEC u32_vec descendants = {0};
    if (target->tree)
        descendants_find(target->kernel, &target->ids, &descendants);
    VEC_EACH (pid, &descendants)
        add_process(target->kernel, *pid, threads);
    if (target->kind == TARGET_USER)
        add_user(target, threads);
    VEC_EACH (id, &target->ids) {
        if (target->kind == TARGET_COMMAND)
            vec_push(threads, (struct target_thread){(pid_t)*id, (pid_t)*id});
        else if (target->kind == TARGET_THREADS)
            add_thread(target->kernel, *id, threads);
        else
            add_process(target->kernel, *id, threads);
    }
    vec_sort(threads, target_thread_compare);
}

bool target_names(const struct target *target, struct target_thread thread) {
    VEC_EACH (id, &target->ids)
        if ((pid_t)*id == (target->kind == TARGET_THREADS ? thread.tid : thread.pid))
            return true;
    return false;
}

void target_note_children(const struct target *target, struct notes *notes) {
    AUTO_VEC u32_vec descendants = {0};
    if (target->kind == TARGET_PROCESSES && !target->tree)
        descendants_find(target->kernel, &target->ids, &descendants);
    if (descendants.count)
        notes_add(notes, "-p leaves out the child processes that are already running; add --tree "
                         "to include them");
}

bool target_has_ended(const struct target *target) {
    if (target->kind != TARGET_PROCESSES && target->kind != TARGET_THREADS)
        return false;
    VEC_EACH (id, &target->ids) {
        AUTO_FREE char *status = task_status(target->kernel, *id);
        bool is_zombie = status && strstr(status, "\nState:\tZ");
        if (!status_has_ended(status) && !(is_zombie && target->kind == TARGET_THREADS))
            return false;
    }
    return true;
}
