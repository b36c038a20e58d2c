// usage: siblings GENERATIONS
// The last generation of processes calls up() 1,000 times. They take turns on one CPU, and exit one
// by one.
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

volatile long sink;

__attribute__((noinline)) void up(void) {
    sink++;
}

static void take_turns(int turns) {
    for (int i = 0; i < turns; i++) {
        up();
        sched_yield();
    }
    _exit(0);
}

int main(int argc, char **argv) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    if (argc != 2 || sched_setaffinity(0, sizeof one, &one) < 0)
        return 1;
    for (long older = strtol(argv[1], NULL, 10); older > 1; older--)
        if (fork())
            return wait(NULL) < 0;
    for (int round = 0; round < 20; round++) {
        for (int sibling = 1; sibling <= 4; sibling++)
            if (!fork())
                take_turns(5 * sibling);
        while (wait(NULL) > 0)
            continue;
    }
}
