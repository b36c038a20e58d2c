// usage: probed CALLS
// Calls up() and shop::sell() that many times in each of the main thread, a thread and a child.
#include <cstdlib>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

volatile long sink;

extern "C" __attribute__((noinline)) void up() {
    sink = sink + 1;
}

namespace shop {
__attribute__((noinline)) void sell(int count) {
    sink = sink + count;
}

__attribute__((noinline)) void sell(double weight) {
    sink = sink * weight;
}
} // namespace shop

__attribute__((noinline)) static void work(int calls) {
    for (int i = 0; i < calls; i++) {
        up();
        i % 2 ? shop::sell(i) : shop::sell(0.5 * i);
    }
}

int main(int, char **argv) {
    int calls = atoi(argv[1]), status;
    pid_t child = fork();
    work(calls);
    if (!child)
        return 0;
    std::thread(work, calls).join();
    return child < 0 || wait(&status) < 0 || status;
}
