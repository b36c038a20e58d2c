// Spends its time in a fiber of Boost.Context.
#include <boost/context/fiber.hpp>

static volatile long sink;

extern "C" __attribute__((noinline)) void spin() {
    for (long i = 0; i < 30000000; i++)
        sink = sink * 3 + i;
}

int main() {
    boost::context::fiber fiber([](boost::context::fiber &&caller) {
        spin();
        return std::move(caller);
    });
    fiber = std::move(fiber).resume();
}
