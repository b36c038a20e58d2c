#include "base/threads/workers.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"

#define WATCH_NS (200 * NS_PER_US)

enum {
    MOST_JOBS = 256
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t queued, finished;
    struct task *first, *last;
    bool stopping;
    atomic_uint changes; // to the queue, and to any task's state
    size_t count;
    size_t started;      // threads start with the first task: small work never pays for them
    pthread_t threads[]; // [0] stands for the pool's user and is not set
};

static size_t usable_cpus(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (size_t)CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

struct workers *workers_create(size_t jobs) {
    jobs = min_u64(jobs ? jobs : usable_cpus(), MOST_JOBS);
    struct workers *workers = mem_zeroed(1, sizeof *workers + jobs * sizeof(pthread_t));
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->queued, NULL);
    pthread_cond_init(&workers->finished, NULL);
    workers->count = jobs;
    workers->started = 1;
    return workers;
}

void workers_destroy(struct workers *workers) {
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    workers->changes++;
    pthread_cond_broadcast(&workers->queued);
    pthread_mutex_unlock(&workers->lock);
    for (size_t i = 1; i < workers->started; i++)
        pthread_join(workers->threads[i], NULL);
    pthread_cond_destroy(&workers->queued);
    pthread_cond_destroy(&workers->finished);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

size_t workers_count(const struct workers *workers) {
    return workers->count;
}

// The functions from here to workers_start are called with the lock held.
static size_t own_number(const struct workers *workers) {
    for (size_t i = 1; i < workers->started; i++)
        if (pthread_equal(workers->threads[i], pthread_self()))
            return i;
    return 0;
}

// `awaited` is NULL for a thread that has nothing else to do.
static struct task *take_task(struct workers *workers, const struct task *awaited) {
    struct task *before = NULL, *task = workers->first;
    for (; task && awaited && task->background && task != awaited; task = task->next)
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
static void await_change(struct workers *workers, pthread_cond_t *condition) {
    unsigned seen = workers->changes;
    pthread_mutex_unlock(&workers->lock);
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC) + WATCH_NS;
    while (workers->changes == seen && clock_ns(CLOCK_MONOTONIC) < deadline)
        sched_yield();
    pthread_mutex_lock(&workers->lock);
    if (workers->changes == seen)
        pthread_cond_wait(condition, &workers->lock);
}

static void run_task(struct workers *workers, struct task *task, size_t worker) {
    task->state = TASK_RUNNING;
    pthread_mutex_unlock(&workers->lock);
    task->run(task->context, worker);
    pthread_mutex_lock(&workers->lock);
    task->state = TASK_DONE;
    workers->changes++;
    pthread_cond_broadcast(&workers->finished);
}

static void *serve(void *pool) {
    struct workers *workers = pool;
    HOLD_LOCK(&workers->lock);
    size_t worker = own_number(workers);
    while (!workers->stopping) {
        if (workers->first)
            run_task(workers, take_task(workers, NULL), worker);
        else
            await_change(workers, &workers->queued);
    }
    return NULL;
}

// If the system refuses a thread, the others do its share.
static void add_thread(struct workers *workers) {
    sigset_t all, before;
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&workers->threads[workers->started], NULL, serve, workers) == 0)
        workers->started++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void workers_start(struct workers *workers, struct task *task) {
    HOLD_LOCK(&workers->lock);
    task->state = TASK_QUEUED;
    task->next = NULL;
    *(workers->first ? &workers->last->next : &workers->first) = task;
    workers->last = task;
    workers->changes++;
    if (workers->started < workers->count)
        add_thread(workers);
    pthread_cond_signal(&workers->queued);
    pthread_cond_broadcast(&workers->finished); // those who wait can take it too
}

void workers_wait(struct workers *workers, struct task *task) {
    HOLD_LOCK(&workers->lock);
    while (task->state != TASK_DONE) {
        struct task *other = take_task(workers, task);
        if (other)
            run_task(workers, other, own_number(workers));
        else
            await_change(workers, &workers->finished);
    }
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
    pthread_mutex_lock(&workers->lock);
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
