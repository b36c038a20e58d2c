// Three functions take turns, for 25, 50 and 75 microseconds each: a sixth, a third and a half.
#include <stdio.h>
#include <stdlib.h>

#include "burn.h"

// All three spin in the same code, so that their speeds cannot differ.
KEPT static void spin(long rounds) {
    for (long i = 0; i < rounds; i++)
        __asm__ volatile("nop; nop; nop; nop");
}

#define TURN(name, parts)                                                                          \
    KEPT static void name(long rounds) {                                                           \
        spin((parts)*rounds);                                                                      \
        __asm__ volatile("" ::"r"(parts));                                                         \
    }

TURN(sixth, 1)
TURN(third, 2)
TURN(half, 3)

static double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// alternate SECONDS, or: alternate 0 MILLIONS, which only times that many rounds.
int main(int argc, char **argv) {
    if (argc > 2) {
        double before = wall_seconds();
        spin(atol(argv[2]) * 1000000);
        return printf("took %f\n", wall_seconds() - before) < 0;
    }
    double start = cpu_seconds(), seconds = argc > 1 ? atof(argv[1]) : 1;
    spin(10000000);
    long rounds = (long)(10000000 * 25e-6 / (cpu_seconds() - start));
    while (cpu_seconds() < seconds) {
        for (int i = 0; i < 200; i++) {
            sixth(rounds);
            third(rounds);
            half(rounds);
        }
    }
    return 0;
}
