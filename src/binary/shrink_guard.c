#include "binary/shrink_guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/threads/workers.h"

struct shrink_guard {
    atomic_uintptr_t start, end; // `end` is 0 while it is spare
    atomic_bool tripped;
    struct shrink_guard *next, *next_spare;
};

// A signal handler has no context and may take no lock, so the guards are in a global list that
// only grows. Removed ones are used again.
static struct {
    struct shrink_guard *_Atomic first;
    atomic_bool tripped;
    pthread_mutex_t lock;
    struct shrink_guard *spare;
} guards = {.lock = PTHREAD_MUTEX_INITIALIZER}; // NOLINT(*-avoid-non-const-global-variables)

struct shrink_guard *shrink_guard_add(const void *start, size_t size) {
    HOLD_LOCK(&guards.lock);
    struct shrink_guard *guard = guards.spare;
    if (guard) {
        guards.spare = guard->next_spare;
    } else {
        guard = NEW(struct shrink_guard);
        guard->next = guards.first;
        guards.first = guard;
    }
    guard->tripped = false;
    guard->start = (uintptr_t)start;
    guard->end = (uintptr_t)start + size;
    return guard;
}

void shrink_guard_remove(struct shrink_guard *guard) {
    if (!guard)
        return;
    HOLD_LOCK(&guards.lock);
    guard->end = 0;
    guard->next_spare = guards.spare;
    guards.spare = guard;
}

bool shrink_guard_tripped(const struct shrink_guard *guard) {
    return guard && guard->tripped;
}

bool shrink_guard_repair(void *address) {
    uintptr_t at = (uintptr_t)address, page = at & -(uintptr_t)getpagesize();
    for (struct shrink_guard *guard = guards.first; guard; guard = guard->next) {
        // Reading the end twice notices a guard that changed hands meanwhile.
        uintptr_t end = guard->end;
        if (at >= end || at < guard->start || end != guard->end)
            continue;
        guard->tripped = true;
        guards.tripped = true;
        int errnum = errno;
        // All later pages are beyond the file's end too.
        void *zeroes = mmap((void *)page, end - page, PROT_READ,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        errno = errnum;
        return zeroes != MAP_FAILED;
    }
    return false;
}

bool shrink_guards_have_tripped(void) {
    return guards.tripped;
}
