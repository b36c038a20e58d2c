#include "base/threads/quiet_thread.h"

#include <signal.h>

struct error *quiet_thread_start(struct quiet_thread *thread, void *(*run)(void *context),
                                 void *context) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int errnum = pthread_create(&thread->id, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    thread->runs = !errnum;
    return errnum ? error_system(errnum, "cannot start a thread") : NULL;
}

void quiet_thread_join(struct quiet_thread *thread) {
    if (thread->runs)
        pthread_join(thread->id, NULL);
    thread->runs = false;
}

void raise_fatally(int signal_number) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
}
