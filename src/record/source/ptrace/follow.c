#include "record/source/ptrace/follow.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_ours(const char *status) {
    return status_field(status, "TracerPid", 10, 0) == (uint64_t)syscall(SYS_gettid);
}

// Without PTRACE_O_EXITKILL, the threads run on if we are killed.
static struct error *seize(struct watcher *watcher, struct target_thread thread, bool inherits,
                           bool *is_new) {
    long options = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD |
                   (inherits ? PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
    if (tracees_find(&watcher->tracees, thread.tid))
        return NULL;
    if (ptrace(PTRACE_SEIZE, thread.tid, NULL, options) < 0) {
        int errnum = errno;
        AUTO_FREE char *status = kernel_text(&real_kernel, "/proc/%d/status", thread.tid);
        // It has exited, or it was born to a thread that we trace.
        if (!status || strstr(status, "\nState:\tZ") || strstr(status, "\nState:\tX") ||
            is_ours(status))
            return NULL;
        return error_wrap(tracing_refusal(thread.tid, errnum), "cannot trace process %d",
                          thread.pid);
    }
    tracees_add(&watcher->tracees, thread.pid, thread.tid);
    *is_new = true;
    return NULL;
}

struct error *follow_attach(struct watcher *watcher, const struct target *target, bool inherits) {
    bool is_new = true;
    if (target->kind == TARGET_COMMAND) {
        pid_t pid = (pid_t)target->ids.items[0];
        return seize(watcher, (struct target_thread){pid, pid}, inherits, &is_new);
    }
    // A thread that is not yet traced may start another behind our back.
    AUTO_VEC thread_vec threads = {0};
    while (is_new) {
        is_new = false;
        target_threads(target, &threads);
        VEC_EACH (thread, &threads)
            if (thread->pid != getpid())
                TRY(seize(watcher, *thread, inherits, &is_new));
        is_new &= inherits;
    }
    for (size_t i = 0; i < watcher->tracees.threads.count; i++)
        tracees_at(&watcher->tracees, i)->is_sampled = true;
    return watcher->tracees.threads.count ? NULL : error_new("the target has ended");
}

// Looks at a new thread or program come more often at first, so that a short life is not missed.
static void set_born(struct tracee *tracee) {
    tracee->born_at = tracee->looked_at = tracee->released_at = clock_ns(CLOCK_MONOTONIC);
    tracee->next_look = 0;
    tracee->is_sampled = true;
}

static struct tracee *add_child(struct watcher *watcher, pid_t tid, const struct tracee *parent) {
    AUTO_FREE char *status = kernel_text(&real_kernel, "/proc/%d/status", tid);
    if (!is_ours(status))
        return NULL;
    pid_t pid = (pid_t)status_field(status, "Tgid", 10, (uint64_t)tid);
    pid_t origin = pid == tid ? (pid_t)status_field(status, "PPid", 10, 0) : pid;
    struct tracee *child = tracees_add(&watcher->tracees, pid, tid);
    set_born(child);
    struct journal *journal = &watcher->journal;
    struct stamp stamp = journal_stamp(journal, journal->sampled, pid, tid);
    struct task_record birth = {.pid = pid,
                                .tid = tid,
                                .ppid = parent ? parent->pid : origin,
                                .ptid = parent ? parent->tid : origin,
                                .time = stamp.time};
    encode_fork(journal_records(journal), &stamp, &birth, false);
    if (watcher->takes_waits) { // a reader takes a new thread to be waiting for a CPU
        stamp = journal_stamp(journal, journal->waits, pid, tid);
        encode_switch(journal_records(journal), &stamp, &(struct switch_record){0}, false);
        child->last_wait_end = stamp.time;
    }
    return child;
}

struct tracee *follow_newcomer(struct watcher *watcher, pid_t tid) {
    return add_child(watcher, tid, NULL);
}

static void write_exit(struct watcher *watcher, const struct tracee *tracee) {
    struct journal *journal = &watcher->journal;
    struct stamp stamp = journal_stamp(journal, journal->sampled, tracee->pid, tracee->tid);
    struct task_record end = {tracee->pid, tracee->pid, tracee->tid, tracee->tid, stamp.time};
    encode_exit(journal_records(journal), &stamp, &end);
}

// The thread that called exec has the id of the main thread by now, and all others are gone.
static void follow_exec(struct watcher *watcher, struct tracee *tracee, pid_t former_tid) {
    struct tracee *former = tracees_find(&watcher->tracees, former_tid);
    if (former && former != tracee) {
        tracee->account = former->account;
        tracee->has_sample = false;
        former->account.charged_ns = UINT64_MAX;
        follow_end(watcher, former);
    } else if (!tracee->is_sampled) {
        watcher_begin(tracee);
    } else if (tracee->has_sample) {
        watcher_settle(watcher, tracee);
    }
    struct traced_process *process = tracee->process;
    struct task_state state = {0};
    task_files_close(&tracee->files);
    task_read_state(&tracee->files, &state);
    watcher_set_name(watcher, tracee, state.name, true);
    memory_map_deinit(&process->map);
    interpreter_destroy(TAKE(process->interpreter));
    tracee->runtime = (struct runtime_thread){0};
    tracee->has_sample = false;
    set_born(tracee);
}

void follow_event(struct watcher *watcher, struct tracee *tracee, int event,
                  const struct stop *stop) {
    unsigned long other = 0;
    if (event == PTRACE_EVENT_EXIT) {
        if (tracee->is_sampled)
            watcher_note_exit(watcher, tracee, stop);
        else
            tracee->account.charged_ns = UINT64_MAX; // the command could not be run
        tracee->is_sampled = false;
        return;
    }
    if (ptrace(PTRACE_GETEVENTMSG, tracee->tid, NULL, &other) < 0)
        return;
    if (event == PTRACE_EVENT_EXEC)
        follow_exec(watcher, tracee, (pid_t)other);
    else if (!tracees_find(&watcher->tracees, (pid_t)other))
        add_child(watcher, (pid_t)other, tracee);
}

void follow_end(struct watcher *watcher, struct tracee *tracee) {
    watcher_settle(watcher, tracee);
    write_exit(watcher, tracee);
    tracees_remove(&watcher->tracees, tracee);
}
