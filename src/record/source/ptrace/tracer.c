#include "record/source/ptrace/tracer.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/threads/quiet_thread.h"
#include "base/threads/workers.h"
#include "record/source/ptrace/follow.h"
#include "record/source/ptrace/visit.h"

enum {
    DEFAULT_FREQUENCY = 199,
    HIGHEST_FREQUENCY = 10000,
    REPORTS_AT_A_TIME = 64,
    SYSCALL_TRAP = SIGTRAP | 0x80,
    // At the default rate, the interval is at least this for each byte of a thread's stack.
    NS_PER_STACK_BYTE = 8,
    // A thread that has slept for a while is looked at less often, where there are many.
    IDLE_SHARE = 8
};

#define FIRST_INTERVAL (400 * NS_PER_US) // of a new thread; it grows with the thread's age
#define IDLE_INTERVAL_PER_THREAD (100 * NS_PER_US)
#define LONGEST_SPIN (60 * NS_PER_US)
#define SHORTEST_SLICE (100 * NS_PER_US)
#define ROUND_INTERVAL (20 * NS_PER_MS)
#define ROUND_INTERVAL_WITH_WAITS (80 * NS_PER_MS) // room to date a wait back
#define LAST_STOPS_PATIENCE (500 * NS_PER_MS)

struct tracer {
    struct source_setup setup;
    bool only_visits, inherits;
    struct quiet_thread thread;
    int wake_fd, signal_fd;
    atomic_bool stopping;
    sem_t attached;
    struct error *attach_error;

    pthread_mutex_t lock; // for the rest; the thread holds it unless it sleeps
    struct watcher watcher;
    struct visits visits;
    bool ended;
    uint64_t random;
    uint64_t next_tick, next_due; // next_due is no later, and for young threads and deadlines
    uint64_t next_round, round_start;
};

uint64_t tracer_interval(const struct sampling_options *sampling, struct notes *notes) {
    uint64_t shortest = NS_PER_SECOND / HIGHEST_FREQUENCY;
    uint64_t asked = sampling->period ?: NS_PER_SECOND / (sampling->frequency ?: DEFAULT_FREQUENCY);
    if (asked < shortest && sampling->frequency != FREQUENCY_MAX)
        notes_add(notes, "ptrace takes at most %d samples a second of a thread", HIGHEST_FREQUENCY);
    return min_u64(max_u64(asked, shortest), 3600 * NS_PER_SECOND);
}

// Between half and one and a half times the interval, so that no loop keeps step with the samples.
static uint64_t jittered(struct tracer *tracer, uint64_t interval) {
    tracer->random += HASH_MULTIPLIER;
    return interval / 2 + hash_u64(tracer->random) % interval;
}

// Stops.

static enum stop_cause cause_of(int event, int signal_number) {
    if (event == PTRACE_EVENT_STOP)
        return signal_number == SIGTRAP ? STOPPED_BY_US : STOPPED_BY_JOB_CONTROL;
    if (event)
        return STOPPED_BY_US;
    return signal_number == SYSCALL_TRAP ? STOPPED_AT_SYSCALL : STOPPED_BY_SIGNAL;
}

// It began no later than we first saw it, if the thread has not run since but to stop here.
static uint64_t start_of_wait(struct tracee *tracee, uint64_t now) {
    struct task_times times;
    bool is_same_wait = tracee->asleep_since && task_read_times(&tracee->files, &times) &&
                        times.runs == tracee->seen.runs + 1;
    return is_same_wait ? tracee->asleep_since : now;
}

static void resume(struct tracer *tracer, struct tracee *tracee, const struct stop *stop,
                   int signal_number) {
    int delivered = stop->cause == STOPPED_BY_SIGNAL ? signal_number : 0;
    if (tracer->only_visits)
        visit_end(&tracer->watcher, tracee, delivered);
    else if (stop->cause == STOPPED_BY_JOB_CONTROL)
        ptrace(PTRACE_LISTEN, tracee->tid, NULL, NULL);
    else
        ptrace(tracee->restarted.deadline ? PTRACE_SYSCALL : PTRACE_CONT, tracee->tid, NULL,
               (long)delivered);
    if (tracee->requested_at)
        tracee->looked_at = tracee->released_at = clock_ns(CLOCK_MONOTONIC);
    tracee->requested_at = 0; // any stop answers a request
    if (tracee->restarted.deadline)
        tracer->next_due = min_u64(tracer->next_due, tracee->restarted.deadline);
}

static void handle_stop(struct tracer *tracer, struct tracee *tracee, int status) {
    struct watcher *watcher = &tracer->watcher;
    int event = status >> 8, signal_number = status & 0xff;
    struct stop stop = {.tid = tracee->tid,
                        .cause = cause_of(event, signal_number),
                        .time = clock_ns(CLOCK_MONOTONIC)};
    bool is_alive = registers_read(tracee->tid, &stop.registers, &stop.call), has_sample = false;
    if (is_alive && !tracer->only_visits && !tracee->requested_at && stop_interrupted_wait(&stop))
        stop.asleep_since = start_of_wait(tracee, stop.time);
    if (is_alive && event != PTRACE_EVENT_EXIT)
        restart_at_stop(&tracee->restarted, &stop);
    if (is_alive && event && event != PTRACE_EVENT_STOP) {
        follow_event(watcher, tracee, event, &stop);
        tracer->next_due = min_u64(tracer->next_due, stop.time + jittered(tracer, FIRST_INTERVAL));
    }
    bool is_answer =
        is_alive && tracee->requested_at && tracee->is_sampled && event != PTRACE_EVENT_EXEC;
    if (is_answer)
        has_sample = watcher_read_sample(watcher, tracee, &stop);
    resume(tracer, tracee, &stop, signal_number);
    if (has_sample)
        watcher_write_sample(watcher, tracee);
    if (is_answer && tracee->retries) {
        tracee->next_look = tracee->released_at + jittered(tracer, FIRST_INTERVAL);
        tracer->next_due = min_u64(tracer->next_due, tracee->next_look);
    }
}

static bool is_exit(const siginfo_t *info) {
    return info->si_code == CLD_EXITED || info->si_code == CLD_KILLED ||
           info->si_code == CLD_DUMPED;
}

static void handle_exit(struct tracer *tracer, struct tracee *tracee, pid_t tid) {
    siginfo_t info;
    if (tracee)
        (tracer->only_visits ? visit_leave : follow_end)(&tracer->watcher, tracee);
    if (tid == tracer->setup.workload->pid)
        tracer->ended = true;
    else // which passes the news on to its real parent
        waitid(P_PID, (id_t)tid, &info, WEXITED | WNOHANG | __WALL | __WNOTHREAD);
}

// Of one thread, or of any if `tid` is 0. False if there is none.
static bool handle_report(struct tracer *tracer, pid_t tid) {
    siginfo_t info = {0};
    if (waitid(tid ? P_PID : P_ALL, (id_t)tid, &info,
               WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL | __WNOTHREAD) < 0 ||
        !info.si_pid)
        return false;
    struct tracee *tracee = tracees_find(&tracer->watcher.tracees, info.si_pid);
    if (is_exit(&info)) {
        handle_exit(tracer, tracee, info.si_pid);
        return true;
    }
    // After an exec by another than the main thread, ptrace refuses all until the report is taken.
    if (info.si_status >> 8 == PTRACE_EVENT_EXEC)
        waitid(P_PID, (id_t)info.si_pid, &(siginfo_t){0},
               WSTOPPED | WNOHANG | __WALL | __WNOTHREAD);
    if (!tracee && !tracer->only_visits)
        tracee = follow_newcomer(&tracer->watcher, info.si_pid);
    if (tracee)
        handle_stop(tracer, tracee, info.si_status);
    else
        ptrace(PTRACE_DETACH, info.si_pid, NULL, info.si_status >> 8 ? 0L : (long)info.si_status);
    return true;
}

// Looks.

// Going to sleep and being woken would take longer than the stop, and the thread would wait for us.
// But one that shares our CPU cannot stop before we sleep.
static void request_stop(struct tracer *tracer, struct tracee *tracee) {
    if (tracer->only_visits && !visit_begin(&tracer->watcher, tracee))
        return;
    pid_t tid = tracee->tid;
    tracee->requested_at = clock_ns(CLOCK_MONOTONIC);
    uint64_t until = tracee->cpu == sched_getcpu() ? 0 : tracee->requested_at + LONGEST_SPIN;
    ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
    while (clock_ns(CLOCK_MONOTONIC) < until && !handle_report(tracer, tid))
        continue;
}

static void plan_next_look(struct tracer *tracer, struct tracee *tracee, uint64_t now) {
    const struct watcher_options *options = &tracer->watcher.options;
    uint64_t young = tracee->born_at ? max_u64((now - tracee->born_at) / 2, FIRST_INTERVAL) : 0;
    uint64_t slow = options->adapts_rate ? tracee->stack_size * NS_PER_STACK_BYTE : 0;
    if (tracee->asleep_since)
        slow = min_u64((now - tracee->asleep_since) / IDLE_SHARE,
                       tracer->watcher.tracees.threads.count * IDLE_INTERVAL_PER_THREAD);
    if (young && young < options->interval_ns && !tracee->asleep_since)
        tracee->next_look = min_u64(now + jittered(tracer, young), tracer->next_tick);
    else
        tracee->next_look = max_u64(tracer->next_tick, now + slow);
    tracer->next_due = min_u64(tracer->next_due, tracee->next_look);
}

static void look_at(struct tracer *tracer, struct tracee *tracee) {
    struct watcher *watcher = &tracer->watcher;
    uint64_t now = clock_ns(CLOCK_MONOTONIC), deadline = tracee->restarted.deadline;
    if (deadline && now >= deadline)
        ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
    else if (deadline)
        tracer->next_due = min_u64(tracer->next_due, deadline);
    if (!tracee->is_sampled || !(watcher->takes_samples || watcher->takes_waits))
        return;
    if (now < tracee->next_look) {
        if (tracee->next_look < tracer->next_tick && !tracee->asleep_since)
            tracer->next_due = min_u64(tracer->next_due, tracee->next_look);
        return;
    }
    struct task_times times;
    enum look_result result = !tracee->requested_at ? watcher_look(watcher, tracee)
                              : task_read_times(&tracee->files, &times) ? LOOK_NOTHING_TO_DO
                                                                        : LOOK_GONE;
    plan_next_look(tracer, tracee, clock_ns(CLOCK_MONOTONIC));
    if (result == LOOK_STOP_IT)
        request_stop(tracer, tracee);
    else if (result == LOOK_GONE && tracer->only_visits)
        visit_leave(watcher, tracee);
}

// From a random place, so that no thread always comes first. A look may add or remove threads.
static void look_at_all(struct tracer *tracer) {
    const struct tracees *tracees = &tracer->watcher.tracees;
    size_t count = tracees->threads.count, first = hash_u64(tracer->random) % (count + 1);
    AUTO_VEC VEC(pid_t) tids = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&tids, tracees_at(tracees, (first + i) % count)->tid);
    tracer->next_due = tracer->next_tick;
    VEC_EACH (tid, &tids) {
        struct tracee *tracee = tracees_find(tracees, *tid);
        if (tracee)
            look_at(tracer, tracee);
    }
}

// The loop.

static bool target_is_over(struct tracer *tracer) {
    pid_t command = tracer->setup.workload->pid;
    siginfo_t info = {0};
    if (tracer->only_visits)
        return false;
    if (command && tracer->setup.target->kind != TARGET_COMMAND &&
        (waitid(P_PID, (id_t)command, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || is_exit(&info)))
        return true;
    return !tracer->watcher.tracees.threads.count;
}

static void end_round(struct tracer *tracer, uint64_t now) {
    struct watcher *watcher = &tracer->watcher;
    backlog_put_round(tracer->setup.backlog, &(struct output){0}, 0);
    watcher->earliest_time = tracer->round_start;
    tracer->round_start = journal_time(&watcher->journal);
    tracer->next_round = now + (watcher->takes_waits ? ROUND_INTERVAL_WITH_WAITS : ROUND_INTERVAL);
}

// Returns when there is next something to do.
static uint64_t work(struct tracer *tracer) {
    struct watcher *watcher = &tracer->watcher;
    int reports = 0;
    while (reports < REPORTS_AT_A_TIME && !tracer->ended && handle_report(tracer, 0))
        reports++;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now >= tracer->next_tick) {
        uint64_t interval = jittered(tracer, watcher->options.interval_ns);
        tracer->next_tick = max_u64(tracer->next_tick + interval, now + interval / 2);
        if (tracer->only_visits)
            visits_update(&tracer->visits, watcher);
    }
    if (now >= tracer->next_due && !tracer->ended)
        look_at_all(tracer);
    journal_flush(&watcher->journal);
    if (!tracer->only_visits && now >= tracer->next_round)
        end_round(tracer, now);
    tracer->ended |= tracer->stopping || target_is_over(tracer);
    if (tracer->ended || reports == REPORTS_AT_A_TIME)
        return 0;
    if (!tracer->only_visits)
        return min_u64(tracer->next_due, tracer->next_round);
    bool is_idle = !watcher->tracees.threads.count && !tracer->visits.candidates.count;
    return is_idle ? UINT64_MAX : tracer->next_due;
}

// SIGCHLD is only a doorbell.
static void sleep_until(struct tracer *tracer, uint64_t time) {
    struct pollfd fds[] = {{tracer->signal_fd, POLLIN, 0}, {tracer->wake_fd, POLLIN, 0}};
    struct timespec wait = timespec_of_ns(time - min_u64(time, clock_ns(CLOCK_MONOTONIC)));
    struct signalfd_siginfo discarded;
    pthread_mutex_unlock(&tracer->lock);
    ppoll(fds, COUNT_OF(fds), time == UINT64_MAX ? NULL : &wait, NULL);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i].revents && read(fds[i].fd, &discarded, sizeof discarded) < 0)
            break;
    pthread_mutex_lock(&tracer->lock);
}

// A stop that came after we had gone would leave its EINTR to the program.
static void wait_for_last_stops(struct tracer *tracer) {
    const struct tracees *tracees = &tracer->watcher.tracees;
    uint64_t until = clock_ns(CLOCK_MONOTONIC) + LAST_STOPS_PATIENCE;
    for (bool expects_more = true; expects_more && clock_ns(CLOCK_MONOTONIC) < until;) {
        expects_more = false;
        for (size_t i = tracees->threads.count; i-- > 0;) {
            pid_t tid = tracees_at(tracees, i)->tid;
            bool is_requested = tracees_at(tracees, i)->requested_at;
            expects_more |= !handle_report(tracer, tid) && is_requested;
        }
        if (expects_more)
            sleep_until(tracer, clock_ns(CLOCK_MONOTONIC) + NS_PER_MS);
    }
}

static void finish_journal(struct tracer *tracer) {
    struct watcher *watcher = &tracer->watcher;
    for (size_t i = 0; i < watcher->tracees.threads.count; i++)
        if (tracees_at(&watcher->tracees, i)->is_sampled)
            watcher_settle(watcher, tracees_at(&watcher->tracees, i));
    journal_flush(&watcher->journal);
    if (!tracer->only_visits)
        backlog_close(tracer->setup.backlog);
}

// Samples are fair only if we wake when we meant to. Since Linux 6.12 any user may ask for a short
// time slice, which lets a thread preempt others; earlier kernels ignore it.
static void ask_for_prompt_wakeups(uint64_t realtime_priority) {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {0};
    prctl(PR_SET_TIMERSLACK, 1UL);
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) < 0)
        return;
    attr.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attr, 0);
    if (realtime_priority)
        pthread_setschedparam(pthread_self(), SCHED_FIFO,
                              &(struct sched_param){.sched_priority = (int)realtime_priority});
}

static void *run(void *context) {
    struct tracer *tracer = context;
    HOLD_LOCK(&tracer->lock);
    ask_for_prompt_wakeups(tracer->setup.sampling->realtime_priority);
    if (!tracer->only_visits)
        tracer->attach_error =
            follow_attach(&tracer->watcher, tracer->setup.target, tracer->inherits);
    tracer->ended = tracer->attach_error != NULL;
    sem_post(&tracer->attached);
    while (!tracer->ended)
        sleep_until(tracer, work(tracer));
    wait_for_last_stops(tracer);
    finish_journal(tracer);
    return NULL;
}

// What other threads call.

struct tracer *tracer_create(const struct source_setup *setup,
                             const struct tracer_options *options) {
    const struct sampling_options *sampling = setup->sampling;
    struct tracer *tracer = NEW(struct tracer);
    tracer->setup = *setup;
    tracer->only_visits = options->visits;
    tracer->inherits = sampling_follows_children(sampling, setup->target);
    tracer->wake_fd = tracer->signal_fd = -1;
    tracer->random = clock_ns(CLOCK_MONOTONIC);
    tracer->visits = (struct visits){.target = setup->target, .inherits = tracer->inherits};
    sem_init(&tracer->attached, 0, 0);
    pthread_mutex_init(&tracer->lock, NULL);

    struct watcher *watcher = &tracer->watcher;
    watcher->options = options->watcher;
    watcher->journal = (struct journal){
        .backlog = setup->backlog, .sampled = options->sampled, .waits = options->waits};
    watcher->notes = setup->notes;
    watcher->held = options->visits ? NULL : setup->held;
    watcher_init(watcher);
    watcher->takes_samples = setup->target->kind == TARGET_COMMAND && !sampling->paused;
    watcher->takes_waits = watcher->takes_samples && options->waits;
    return tracer;
}

void tracer_destroy(struct tracer *tracer) {
    if (!tracer)
        return;
    visits_deinit(&tracer->visits);
    watcher_deinit(&tracer->watcher);
    close_fd_at(&tracer->wake_fd);
    close_fd_at(&tracer->signal_fd);
    sem_destroy(&tracer->attached);
    pthread_mutex_destroy(&tracer->lock);
    free(tracer);
}

struct error *tracer_start(struct tracer *tracer) {
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); // if it were ignored, stops would not be signalled
    pthread_sigmask(SIG_BLOCK, &child, NULL);
    tracer->signal_fd = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
    tracer->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (tracer->signal_fd < 0 || tracer->wake_fd < 0)
        return error_system(errno, "cannot wait for traced threads");
    TRY(quiet_thread_start(&tracer->thread, run, tracer));
    TEMP_FAILURE_RETRY(sem_wait(&tracer->attached));
    return TAKE(tracer->attach_error);
}

void tracer_enable(struct tracer *tracer, bool samples, bool waits, bool enable) {
    HOLD_LOCK(&tracer->lock);
    struct watcher *watcher = &tracer->watcher;
    bool takes_samples = samples ? enable : watcher->takes_samples;
    bool takes_waits = waits && watcher->journal.waits ? enable : watcher->takes_waits;
    if (tracer->ended ||
        (takes_samples == watcher->takes_samples && takes_waits == watcher->takes_waits))
        return;
    for (size_t i = 0; i < watcher->tracees.threads.count; i++) {
        struct tracee *tracee = tracees_at(&watcher->tracees, i);
        if (tracee->is_sampled)
            watcher_settle(watcher, tracee);
        watcher_begin(tracee);
    }
    journal_flush(&watcher->journal);
    watcher->takes_samples = takes_samples;
    watcher->takes_waits = takes_waits;
    watcher->earliest_time = tracer->round_start = journal_time(&watcher->journal);
}

void tracer_offer(struct tracer *tracer, pid_t pid, uint64_t delay_ns, uint64_t patience_ns) {
    HOLD_LOCK(&tracer->lock);
    visits_offer(&tracer->visits, pid, clock_ns(CLOCK_MONOTONIC) + delay_ns, patience_ns);
    eventfd_write(tracer->wake_fd, 1);
}

void tracer_stop(struct tracer *tracer) {
    tracer->stopping = true;
    eventfd_write(tracer->wake_fd, 1);
}

struct source_losses tracer_finish(struct tracer *tracer) {
    quiet_thread_join(&tracer->thread);
    return tracer->watcher.losses;
}
