// Tasks take 0.1 ms or more and should start in their order, so one queue serves all threads, and
// its lock is held only to move a task. What would not scale is waking: an idle thread therefore
// waits on a semaphore of its own, and a task wakes one thread as it comes and one as it ends.
#include "base/threads/workers.h"

#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"

#define WATCH_NS (200 * NS_PER_US)

enum {
    MOST_JOBS = 256,
    LOCK_TRIES = 100
};

struct member {
    struct workers *workers;
    pthread_t thread;
    const struct task *awaited; // while it is idle; NULL if it has nothing else to do
    struct member *next_idle;
    sem_t woken;
    char apart[64]; // from the next one's cache line
};

struct workers {
    pthread_mutex_t lock;
    struct task *first, *last;
    struct member *idle; // the latest first, as it may still be awake
    bool stopping;
    size_t count;
    size_t started;          // threads start when no other is idle: small work never pays for them
    struct member members[]; // [0] stands for the pool's user, and has no `thread`
};

// Most locks are held for far less time than it takes to sleep and be woken.
void lock_when_free(pthread_mutex_t *mutex) {
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
#if defined(__x86_64__) || defined(__i386__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
        if (pthread_mutex_trylock(mutex) == 0)
            return;
    }
    pthread_mutex_lock(mutex);
}

static size_t usable_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

struct workers *workers_create(size_t jobs) {
    jobs = min_u64(jobs ? jobs : usable_cpus(), MOST_JOBS);
    struct workers *workers = mem_zeroed(1, sizeof *workers + jobs * sizeof(struct member));
    pthread_mutex_init(&workers->lock, NULL);
    for (size_t i = 0; i < jobs; i++) {
        workers->members[i].workers = workers;
        sem_init(&workers->members[i].woken, 0, 0);
    }
    workers->count = jobs;
    workers->started = 1;
    return workers;
}

static void wake(struct member **link) {
    struct member *member = *link;
    *link = member->next_idle;
    sem_post(&member->woken);
}

void workers_destroy(struct workers *workers) {
    if (!workers)
        return;
    lock_and_return(&workers->lock);
    workers->stopping = true;
    while (workers->idle)
        wake(&workers->idle);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 1; i < workers->started; i++)
        pthread_join(workers->members[i].thread, NULL);
    for (size_t i = 0; i < workers->count; i++)
        sem_destroy(&workers->members[i].woken);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

size_t workers_count(const struct workers *workers) {
    return workers->count;
}

// The functions from here to workers_start are called with the lock held.
static size_t own_number(const struct workers *workers) {
    for (size_t i = 1; i < workers->started; i++)
        if (pthread_equal(workers->members[i].thread, pthread_self()))
            return i;
    return 0;
}

static bool may_take(const struct task *awaited, const struct task *task) {
    return !awaited || task->length <= awaited->length;
}

static struct task *take_task(struct workers *workers, const struct task *awaited) {
    struct task *before = NULL, *task = workers->first;
    for (; task && !may_take(awaited, task); task = task->next)
        before = task;
    if (!task)
        return NULL;
    *(before ? &before->next : &workers->first) = task->next;
    if (workers->last == task)
        workers->last = before;
    return task;
}

// Waking a sleeping CPU takes longer than a batch of samples, above all in a virtual machine, and
// the kernel may then put both threads on one CPU. So first watch for a moment.
static void await_change(struct workers *workers, size_t worker, const struct task *awaited) {
    struct member *member = &workers->members[worker];
    member->awaited = awaited;
    member->next_idle = workers->idle;
    workers->idle = member;
    pthread_mutex_unlock(&workers->lock);
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WATCH_NS;
    while ((clock_ns(CLOCK_MONOTONIC) < deadline ? sem_trywait : sem_wait)(&member->woken) < 0)
        sched_yield();
    lock_and_return(&workers->lock);
}

// False if no idle thread would take it.
static bool wake_one_for(struct workers *workers, const struct task *task) {
    for (struct member **link = &workers->idle; *link; link = &(*link)->next_idle)
        if (may_take((*link)->awaited, task)) {
            wake(link);
            return true;
        }
    return false;
}

static void run_task(struct workers *workers, struct task *task, size_t worker) {
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&workers->lock);
    task->run(task->context, worker);
    lock_and_return(&workers->lock);
    task->state = TASK_DONE;
    for (struct member **link = &workers->idle; *link;)
        if ((*link)->awaited == task)
            wake(link);
        else
            link = &(*link)->next_idle;
}

static void *serve(void *context) {
    struct member *member = context;
    struct workers *workers = member->workers;
    size_t worker = (size_t)(member - workers->members);
    HOLD_LOCK(&workers->lock);
    while (!workers->stopping) {
        if (workers->first)
            run_task(workers, take_task(workers, NULL), worker);
        else
            await_change(workers, worker, NULL);
    }
    return NULL;
}

// The kernel often queues a new thread behind its creator, until it next balances the CPUs. That
// takes milliseconds, which is a tenth of a small report.
static void move_to_another_cpu(pthread_t thread) {
    cpu_set_t allowed, others;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR((size_t)own, &others);
    if (CPU_COUNT(&others) && pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

// If the system refuses a thread, the others do its share.
static void add_thread(struct workers *workers) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct member *member = &workers->members[workers->started];
    if (pthread_create(&member->thread, NULL, serve, member) == 0) {
        workers->started++;
        move_to_another_cpu(member->thread);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void workers_start(struct workers *workers, struct task *task) {
    HOLD_LOCK(&workers->lock);
    task->state = TASK_QUEUED;
    struct task **link =
        workers->first && !task->jumps_queue ? &workers->last->next : &workers->first;
    task->next = *link;
    *link = task;
    if (!task->next)
        workers->last = task;
    if (!wake_one_for(workers, task) && workers->started < workers->count)
        add_thread(workers);
}

void workers_wait(struct workers *workers, struct task *task) {
    HOLD_LOCK(&workers->lock);
    size_t worker = own_number(workers);
    while (task->state != TASK_DONE) {
        struct task *other = take_task(workers, task);
        if (other)
            run_task(workers, other, worker);
        else
            await_change(workers, worker, task);
    }
    // This thread may have been woken for a task that it now leaves behind.
    if (workers->first)
        wake_one_for(workers, workers->last);
}

bool workers_is_done(struct workers *workers, const struct task *task) {
    HOLD_LOCK(&workers->lock);
    return task->state == TASK_DONE;
}

struct loop {
    void (*run)(void *context, size_t index, size_t worker);
    void *context;
    size_t count;
    atomic_size_t next;
};

static void run_loop(void *context, size_t worker) {
    struct loop *loop = context;
    for (size_t i = loop->next++; i < loop->count; i = loop->next++)
        loop->run(loop->context, i, worker);
}

void workers_for(struct workers *workers, size_t count,
                 void (*run)(void *context, size_t index, size_t worker), void *context) {
    struct loop loop = {.run = run, .context = context, .count = count};
    if (!workers) {
        for (size_t i = 0; i < count; i++)
            run(context, i, 0);
        return;
    }
    size_t helpers = count ? min_u64(count, workers->count) - 1 : 0;
    AUTO_FREE struct task *tasks = NEW_ARRAY(struct task, helpers);
    for (size_t i = 0; i < helpers; i++) {
        tasks[i] = (struct task){.run = run_loop, .context = &loop};
        workers_start(workers, &tasks[i]);
    }
    lock_and_return(&workers->lock);
    size_t worker = own_number(workers);
    pthread_mutex_unlock(&workers->lock);
    run_loop(&loop, worker);
    for (size_t i = 0; i < helpers; i++)
        workers_wait(workers, &tasks[i]);
}

struct sliced {
    void (*run)(void *context, size_t start, size_t end, size_t worker);
    void *context;
    size_t count, slice;
};

static void run_slice(void *context, size_t index, size_t worker) {
    const struct sliced *sliced = context;
    size_t start = index * sliced->slice;
    sliced->run(sliced->context, start, min_u64(start + sliced->slice, sliced->count), worker);
}

void workers_for_slices(struct workers *workers, size_t count, size_t slice,
                        void (*run)(void *context, size_t start, size_t end, size_t worker),
                        void *context) {
    workers_for(workers, (count + slice - 1) / slice, run_slice,
                &(struct sliced){run, context, count, slice});
}
