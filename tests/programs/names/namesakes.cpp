// Functions that a careless reader would merge: overloads, inlined namesakes, and identical code.
#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline))

static volatile long sink;

APART void work(int step) {
    for (long i = 0; i < 20000000; i++)
        sink += step;
}

APART void work(double step) {
    for (long i = 0; i < 20000000; i++)
        sink = sink * 3 + static_cast<long>(step);
}

namespace {
struct Lexer {
    INLINED void step() {
        for (long i = 0; i < 20000000; i++)
            sink = sink * 5 + i;
    }
};

struct Parser {
    INLINED void step() {
        for (long i = 0; i < 20000000; i++)
            sink = sink * 7 + i;
    }
};
} // namespace

APART void steps() {
    Lexer().step();
    Parser().step();
    []() INLINED {
        for (long i = 0; i < 20000000; i++)
            sink = sink * 9 + i;
    }();
    sink++;
}

APART void never_runs() {
    for (long i = 0; i < 20000000; i++)
        sink = sink * 11 + i;
}

APART void twin() {
    for (long i = 0; i < 20000000; i++)
        sink = sink * 11 + i;
}

int main(int argc, char **) {
    work(argc);
    work(argc * 1.5);
    steps();
    if (argc > 9)
        never_runs();
    twin();
}
