// usage: thirds MILLIONS [PERCENT]
// Three functions each take that many million steps of the same loop, and hash() PERCENT more.
#include <stdlib.h>

#define STEPS(name, multiplier)                                                                    \
    __attribute__((noinline)) static void name(double count) {                                     \
        unsigned long value = sink;                                                                \
        for (long left = (long)count; left > 0; left--)                                            \
            value = (value ^ value >> 7) * (multiplier);                                           \
        sink = value;                                                                              \
    }

static volatile unsigned long sink = 1;

STEPS(parse, 1000003)
STEPS(hash, 1000033)
STEPS(emit, 1000037)

int main(int argc, char **argv) {
    double count = argc > 1 ? strtod(argv[1], NULL) * 1e6 : 0;
    parse(count);
    hash(count * (1 + (argc > 2 ? strtod(argv[2], NULL) / 100 : 0)));
    emit(count);
    return 0;
}
