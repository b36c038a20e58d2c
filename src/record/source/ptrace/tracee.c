#include "record/source/ptrace/tracee.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "events/open/refusal.h"

enum {
    THREADS_WITH_OPEN_FILES = 64 // four descriptors each, of the usual limit of 1,024
};

struct by_id {
    pid_t id;
    void *item;
};

void tracees_init(struct tracees *tracees) {
    tracees->threads = tracees->processes = MAP_OF(struct by_id, id);
}

void tracees_deinit(struct tracees *tracees) {
    while (tracees->threads.count)
        tracees_remove(tracees, tracees_at(tracees, tracees->threads.count - 1));
    map_deinit(&tracees->threads);
    map_deinit(&tracees->processes);
}

static void *find(const struct map *map, pid_t id) {
    const struct by_id *found = map_find(map, &id);
    return found ? found->item : NULL;
}

struct tracee *tracees_find(const struct tracees *tracees, pid_t tid) {
    return find(&tracees->threads, tid);
}

struct traced_process *tracees_find_process(const struct tracees *tracees, pid_t pid) {
    return find(&tracees->processes, pid);
}

struct tracee *tracees_at(const struct tracees *tracees, size_t position) {
    return ((struct by_id *)map_at(&tracees->threads, position))->item;
}

struct tracee *tracees_add(struct tracees *tracees, pid_t pid, pid_t tid) {
    struct traced_process *process = tracees_find_process(tracees, pid);
    if (!process) {
        process = NEW(struct traced_process);
        process->pid = pid;
        ((struct by_id *)map_upsert(&tracees->processes, &pid, NULL))->item = process;
    }
    process->thread_count++;
    struct tracee *tracee = NEW(struct tracee);
    *tracee = (struct tracee){
        .pid = pid,
        .tid = tid,
        .process = process,
        .files = task_files_of(pid, tid, tracees->threads.count < THREADS_WITH_OPEN_FILES)};
    ((struct by_id *)map_upsert(&tracees->threads, &tid, NULL))->item = tracee;
    return tracee;
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee) {
    struct traced_process *process = tracee->process;
    if (process->visited == tracee->tid)
        process->visited = 0;
    map_remove(&tracees->threads, &tracee->tid);
    task_files_close(&tracee->files);
    free(tracee);
    if (--process->thread_count)
        return;
    map_remove(&tracees->processes, &process->pid);
    memory_map_deinit(&process->map);
    interpreter_destroy(process->interpreter);
    free(process);
}

static struct error *yama_refusal(int64_t scope) {
    if (scope >= 3)
        return error_new("kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot");
    return error_new("kernel.yama.ptrace_scope is %" PRId64 ", which lets an ordinary user trace "
                     "%s; %srun assay with sudo, or: sudo sysctl kernel.yama.ptrace_scope=0",
                     scope, scope == 1 ? "only descendants" : "nothing",
                     scope == 1 ? "let assay start the program, " : "");
}

struct error *tracing_refusal(pid_t tid, int errnum) {
    AUTO_FREE char *status = kernel_text(&real_kernel, "/proc/%d/status", tid);
    struct privileges have = privileges_of(&real_kernel);
    uint64_t tracer = status_field(status, "TracerPid", 10, 0);
    int64_t scope = kernel_setting(&real_kernel, "yama/ptrace_scope", 0);
    if (errnum != EPERM && errnum != ENOSYS && errnum != EACCES)
        return error_new("%s", strerror(errnum));
    if (tracer)
        return error_new("process %" PRIu64 " is tracing it already, and a thread can have only "
                         "one tracer; detach that debugger or profiler first",
                         tracer);
    if (!have.sys_ptrace && status_field(status, "Uid", 10, getuid()) != getuid())
        return error_new("it belongs to another user; run assay as that user or with sudo (in a "
                         "container: docker run --cap-add SYS_PTRACE)");
    if (scope >= 3 || (scope && !have.sys_ptrace))
        return yama_refusal(scope);
    if (have.seccomp)
        return error_new("either it has privileges of its own, or a seccomp filter blocks ptrace; "
                         "start the container with: docker run --cap-add SYS_PTRACE");
    return error_new("it has privileges of its own, or a security module protects it%s",
                     geteuid() ? "; run assay with sudo" : "");
}
