// Spends its time in templates whose names are long, and differ only deep inside their arguments.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace orchard {
template <int> struct Apple {};
template <int> struct Pear {};
volatile unsigned long sink;

template <class Fruit> using Basket = std::map<std::string, std::vector<std::map<std::string, Fruit>>>;

template <class Container> __attribute__((noipa)) void weigh(long nanoseconds) {
    timespec now;
    long start = 0;
    do {
        for (int i = 0; i < 20000; i++)
            sink = sink + sizeof(Container) + i;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        start = start ? start : now.tv_sec * 1000000000 + now.tv_nsec;
    } while (now.tv_sec * 1000000000 + now.tv_nsec - start < nanoseconds);
}

template <int Number> __attribute__((noipa)) void crumb() {
    for (int i = 0; i < 150000; i++)
        sink = sink + Number;
}

template <int... Numbers> void crumbs(std::integer_sequence<int, Numbers...>) {
    (crumb<Numbers>(), ...);
}
} // namespace orchard

int main() {
    using namespace orchard;
    weigh<Basket<Apple<1>>>(400000000);
    weigh<Basket<Pear<1>>>(200000000);
    crumbs(std::make_integer_sequence<int, 600>());
}
