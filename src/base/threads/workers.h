// A pool of threads. Whoever waits for a task works on the queue meanwhile, so one job means no
// extra thread, and tasks may start and wait for further tasks.
#pragma once

#include <pthread.h>

#include "base/memory.h"

// Holds the mutex until the end of the scope.
#define HOLD_LOCK(mutex)                                                                           \
    __attribute__((unused)) CLEANUP(unlock_at) pthread_mutex_t *held_lock_ = lock_and_return(mutex)

// For HOLD_LOCK.
void lock_when_free(pthread_mutex_t *mutex);

static inline pthread_mutex_t *lock_and_return(pthread_mutex_t *mutex) {
    if (pthread_mutex_trylock(mutex) != 0)
        lock_when_free(mutex);
    return mutex;
}

static inline void unlock_at(pthread_mutex_t **mutex) {
    pthread_mutex_unlock(*mutex);
}

// A table that all workers add to is split, each part with a lock of its own.
enum {
    LOCK_SHARDS = 64
};

static inline size_t lock_shard_of(uint64_t hash) {
    return (hash >> 48) % LOCK_SHARDS; // the low bits choose a slot within the shard
}

struct workers;

struct task {
    // `worker` is below workers_count, and is the same for all that one thread runs.
    void (*run)(void *context, size_t worker);
    void *context;
    // Whoever waits for a task takes up no longer one meanwhile.
    enum {
        TASK_BRIEF = -1,
        TASK_USUAL,
        TASK_LONG
    } length;
    bool jumps_queue;
    // The pool's own.
    struct task *next;
    enum {
        TASK_QUEUED,
        TASK_RUNNING,
        TASK_DONE
    } state;
};

// 0 jobs means one for each CPU that this process may use. Besides the pool's own threads, only
// one thread at a time may use it.
struct workers *workers_create(size_t jobs);
// Every task must have been waited for.
void workers_destroy(struct workers *workers);
DEFINE_AUTO(workers);

size_t workers_count(const struct workers *workers);
void workers_start(struct workers *workers, struct task *task);
// This may run other tasks, so hold no lock that one could want.
void workers_wait(struct workers *workers, struct task *task);
bool workers_is_done(struct workers *workers, const struct task *task);

// Calls `run` for each index below `count`, lowest first, on all workers, and waits. With NULL for
// the pool, the caller does it all as worker 0.
void workers_for(struct workers *workers, size_t count,
                 void (*run)(void *context, size_t index, size_t worker), void *context);
// The same for small steps: each call takes up to `slice` indexes.
void workers_for_slices(struct workers *workers, size_t count, size_t slice,
                        void (*run)(void *context, size_t start, size_t end, size_t worker),
                        void *context);
