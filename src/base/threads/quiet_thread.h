// A thread that never takes a signal: those are for the program to place.
#pragma once

#include <pthread.h>

#include "base/error.h"

// All zeroes is no thread.
struct quiet_thread {
    pthread_t id;
    bool runs;
};

MUST_USE struct error *quiet_thread_start(struct quiet_thread *thread, void *(*run)(void *context),
                                          void *context);
void quiet_thread_join(struct quiet_thread *thread);

// Lets the signal do what it would have done, had it been neither blocked nor handled.
void raise_fatally(int signal_number);
