#include "record/source/ptrace/visit.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "record/source/ptrace/follow.h"

struct candidate {
    pid_t pid;
    uint64_t not_before, until;
    uint64_t code_size; // when it was last examined
};

void visits_deinit(struct visits *visits) {
    vec_free(&visits->candidates);
}

void visits_offer(struct visits *visits, pid_t pid, uint64_t not_before, uint64_t patience_ns) {
    struct candidate offered = {pid, not_before, not_before + patience_ns, 0};
    VEC_EACH (candidate, &visits->candidates) {
        if (candidate->pid == pid) {
            offered.until = max_u64(offered.until, candidate->until);
            *candidate = offered;
            return;
        }
    }
    if (pid != getpid())
        vec_push(&visits->candidates, offered);
}

static void begin_sampling(struct watcher *watcher, struct tracee *tracee) {
    watcher_begin(tracee);
    tracee->is_sampled = true;
    tracee->born_at = tracee->looked_at;
    journal_add_notice(&watcher->journal, NOTICE_SAMPLING, tracee->tid,
                       journal_time(&watcher->journal));
}

static void add_threads(struct visits *visits, struct watcher *watcher, pid_t pid) {
    AUTO_NAMES struct string_pool tasks = {0};
    kernel_list(&real_kernel, &tasks, "/proc/%d/task", pid);
    VEC_EACH (task, &tasks.strings) {
        struct target_thread thread = {pid, (pid_t)strtol(*task, NULL, 10)};
        bool is_whole = visits->target->kind == TARGET_PROCESSES ||
                        (visits->target->kind == TARGET_COMMAND && visits->inherits);
        if (!is_whole && !target_names(visits->target, thread) &&
            !(visits->target->kind == TARGET_COMMAND && thread.tid == pid))
            continue;
        struct tracee *tracee = tracees_find(&watcher->tracees, thread.tid)
                                    ?: tracees_add(&watcher->tracees, pid, thread.tid);
        if (!tracee->is_sampled)
            begin_sampling(watcher, tracee);
    }
}

// Returns whether there is no more need to.
static bool examine(struct visits *visits, struct watcher *watcher, struct candidate *candidate) {
    if (tracees_find_process(&watcher->tracees, candidate->pid))
        return true;
    struct tracee *probe = tracees_add(&watcher->tracees, candidate->pid, candidate->pid);
    uint64_t code_size = task_read_code_size(&probe->files);
    if (code_size != candidate->code_size && process_suggests_python(candidate->pid))
        watcher_read_map(watcher, probe);
    candidate->code_size = code_size;
    bool is_python = probe->process->interpreter != NULL;
    if (is_python)
        add_threads(visits, watcher, candidate->pid);
    if (!probe->is_sampled)
        tracees_remove(&watcher->tracees, probe);
    return is_python;
}

// Listing the threads of a process is dear, and pointless unless the kernel has made a new one.
static bool anything_was_born(struct visits *visits) {
    AUTO_FREE char *load = kernel_text(&real_kernel, "/proc/loadavg");
    const char *last_word = load ? strrchr(load, ' ') : NULL;
    uint64_t before = visits->last_pid;
    visits->last_pid = last_word ? strtoull(last_word, NULL, 10) : 0;
    return !visits->last_pid || visits->last_pid != before;
}

void visits_update(struct visits *visits, struct watcher *watcher) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = visits->candidates.count; i-- > 0;) {
        struct candidate *candidate = &visits->candidates.items[i];
        if (now >= candidate->not_before &&
            (examine(visits, watcher, candidate) || now >= candidate->until))
            *candidate = visits->candidates.items[--visits->candidates.count];
    }
    struct tracees *tracees = &watcher->tracees;
    bool lists_threads = visits->inherits && tracees->threads.count && anything_was_born(visits);
    AUTO_VEC VEC(pid_t) pids = {0};
    for (size_t i = tracees->threads.count; i-- > 0;) {
        struct tracee *tracee = tracees_at(tracees, i);
        if (!tracee->process->interpreter && !tracee->requested_at) // it has run another program
            visit_leave(watcher, tracee);
        else if (lists_threads && tracee->tid == tracee->pid)
            vec_push(&pids, tracee->pid);
    }
    VEC_EACH (pid, &pids)
        add_threads(visits, watcher, *pid);
}

void visit_leave(struct watcher *watcher, struct tracee *tracee) {
    struct journal *journal = &watcher->journal;
    struct task_times times;
    // Of a thread that is gone, we know nothing since the last look. perf has that time.
    uint64_t unseen =
        task_read_times(&tracee->files, &times) ? 0 : clock_ns(CLOCK_MONOTONIC) - tracee->looked_at;
    journal_add_notice(journal, NOTICE_LEFT, tracee->tid, journal_time(journal) - unseen);
    follow_end(watcher, tracee);
}

static void give_up(struct watcher *watcher, struct tracee *tracee, int errnum) {
    struct task_state state;
    if (errnum != ESRCH && task_read_state(&tracee->files, &state) && state.letter != 'Z' &&
        state.letter != 'X') {
        struct error *refusal = tracing_refusal(tracee->tid, errnum);
        notes_add(watcher->notes,
                  "Python process %d has native frames only, as it cannot be stopped with ptrace: "
                  "%s",
                  tracee->pid, refusal->message);
        error_free(refusal);
        interpreter_destroy(TAKE(tracee->process->interpreter));
    }
    visit_leave(watcher, tracee);
}

// One thread of a process at a time: PTRACE_SEIZE waits for an exec to finish, and exec waits for
// us to reap any thread that we have seized.
bool visit_begin(struct watcher *watcher, struct tracee *tracee) {
    if (tracee->process->visited)
        return false;
    if (ptrace(PTRACE_SEIZE, tracee->tid, NULL, NULL) < 0) {
        give_up(watcher, tracee, errno);
        return false;
    }
    tracee->process->visited = tracee->tid;
    if (watcher->takes_waits) { // it must be known before perf reports the stop as a wait
        struct journal *journal = &watcher->journal;
        journal_add_notice(journal, NOTICE_STOPPING, tracee->tid, journal_time(journal));
        journal_flush(journal);
    }
    return true;
}

void visit_end(struct watcher *watcher, struct tracee *tracee, int signal_number) {
    struct journal *journal = &watcher->journal;
    if (journal->waits) { // and this before perf reports the next real wait
        journal_add_notice(journal, NOTICE_RELEASED, tracee->tid, journal_time(journal));
        journal_flush(journal);
    }
    ptrace(PTRACE_DETACH, tracee->tid, NULL, (long)signal_number);
    tracee->process->visited = 0;
}
