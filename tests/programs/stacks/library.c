// Spends its time in the C library, in main and in a thread: sorting, formatting, in a signal
// handler, and in system calls.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART int compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

APART void sort(void) {
    static int numbers[20000];
    for (int i = 0; i < 20000; i++)
        numbers[i] = rand();
    qsort(numbers, 20000, sizeof numbers[0], compare);
    sink++;
}

APART void format(void) {
    char text[64];
    for (int i = 0; i < 10000; i++)
        sink += snprintf(text, sizeof text, "%d %g", i, i * 0.3);
}

APART void handler(int number) {
    for (long i = 0; i < 3000000; i++)
        sink += number;
}

APART void call_kernel(void) {
    struct timespec now;
    for (int i = 0; i < 20000; i++)
        sink += getppid() + clock_gettime(CLOCK_MONOTONIC, &now);
    sink += raise(SIGUSR1);
}

// musl's printf leaves pages of its stack untouched, which cut a thread's first copies short until
// the recorder has seen them. Enough rounds keep those a small share.
APART void *work(void *unused) {
    for (int i = 0; i < 15; i++) {
        sort();
        format();
        call_kernel();
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
    work(NULL);
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
