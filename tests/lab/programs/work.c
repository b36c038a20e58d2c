// usage: work STEP=N...
// Runs a known number of instructions. N is in millions, which the lab turns into milliseconds.
//   alpha, beta   in the function of that name
//   thread, child in on_thread() of a new thread, or in_child() of a new process, meanwhile
//   sleep         waits N milliseconds in nap()
//   calls         N thousand system calls in call_kernel(), which are slow to emulate
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile int steps_done; // so that no call below is a tail call

__attribute__((always_inline)) static inline void spin(uint64_t instructions) {
    uint64_t rounds = instructions / 2;
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(rounds) : : "cc");
}

KEPT static void alpha(uint64_t millions) {
    spin(millions * 1000000);
}

KEPT static void beta(uint64_t millions) {
    spin(millions * 1000000);
}

KEPT static void *on_thread(void *millions) {
    spin((uintptr_t)millions * 1000000);
    return NULL;
}

KEPT static void in_child(uint64_t millions) {
    spin(millions * 1000000);
}

KEPT static void nap(uint64_t milliseconds) {
    usleep((useconds_t)milliseconds * 1000);
    steps_done++;
}

KEPT static void call_kernel(uint64_t thousands) {
    getpid();
    for (uint64_t i = 0; i < thousands * 1000; i++) {
        getppid();
        spin(20000);
    }
}

static int is_step(const char *word, const char *name) {
    return strncmp(word, name, strlen(name)) == 0;
}

int main(int argc, char **argv) {
    pthread_t threads[16];
    size_t thread_count = 0;
    for (int i = 1; i < argc; i++) {
        uint64_t amount = strtoull(strchr(argv[i], '=') + 1, NULL, 10);
        if (is_step(argv[i], "alpha="))
            alpha(amount);
        else if (is_step(argv[i], "beta="))
            beta(amount);
        else if (is_step(argv[i], "sleep="))
            nap(amount);
        else if (is_step(argv[i], "calls="))
            call_kernel(amount);
        else if (is_step(argv[i], "thread="))
            pthread_create(&threads[thread_count++], NULL, on_thread, (void *)amount);
        else if (!is_step(argv[i], "child="))
            return 2;
        else if (fork() == 0)
            in_child(amount), _exit(0);
    }
    while (thread_count)
        pthread_join(threads[--thread_count], NULL);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
