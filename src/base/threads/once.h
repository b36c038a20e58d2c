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

// For what is cheap enough to make twice, so that nobody waits: puts `made` into an atomic pointer
// that was NULL, or destroys it if another thread was quicker. Gives the one that counts.
#define KEEP_FIRST(slot, made, destroy)                                                            \
    ({                                                                                             \
        __typeof__(made) made_ = (made), first_ = NULL;                                            \
        if (!atomic_compare_exchange_strong(slot, &first_, made_))                                 \
            destroy(made_);                                                                        \
        first_ ?: made_;                                                                           \
    })
