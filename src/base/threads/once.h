// Work that is done on first need, by whichever thread comes first, while the others wait:
//
//     if (once_begin(&thing->loaded)) {
//         load(thing);
//         once_end(&thing->loaded);
//     }
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

// All zeroes means not done yet.
struct once {
    pthread_mutex_t lock;
    atomic_bool done;
};

static inline bool once_done(struct once *once) {
    return atomic_load_explicit(&once->done, memory_order_acquire);
}

// The work holds a lock, so it must not wait for workers.
static inline bool once_begin(struct once *once) {
    if (once_done(once))
        return false;
    pthread_mutex_lock(&once->lock);
    if (!once_done(once))
        return true;
    pthread_mutex_unlock(&once->lock);
    return false;
}

static inline void once_end(struct once *once) {
    atomic_store_explicit(&once->done, true, memory_order_release);
    pthread_mutex_unlock(&once->lock);
}
