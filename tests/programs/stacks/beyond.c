// usage: beyond NAME. Spends its time where the kernel's copy of the stack does not reach main.
#define _GNU_SOURCE
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define KEEP(bytes) __asm__ volatile("" : : "r"(bytes) : "memory")

static volatile long sink;
static volatile sig_atomic_t handled;

APART void spin(void) {
    for (long i = 0; i < 30000000; i++)
        sink = sink * 3 + i;
}

APART void large(void (*callee)(void)) {
    char bytes[100000];
    memset(bytes, 1, sizeof bytes);
    KEEP(bytes);
    callee();
    sink++;
}

APART void untouched(void) {
    char bytes[20000];
    KEEP(bytes);
    spin();
    sink++;
}

APART void inner_large(void) {
    large(spin);
    sink++;
}

// It leaves the frame pointer alone, so the kernel's chain skips its caller.
__attribute__((noinline, optimize("omit-frame-pointer"))) void frameless(void) {
    large(spin);
    sink++;
}

APART void handler(int number) {
    spin();
    handled = number;
}

APART void interrupted(void) {
    static char own_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    while (!handled)
        continue;
    sink += getpid();
}

APART void asleep(void) {
    int ends[2];
    char byte;
    sink += pipe(ends) + write(STDOUT_FILENO, "\n", 1);
    sink += read(ends[0], &byte, 1);
}

APART void outer(const char *scene) {
    if (strcmp(scene, "large") == 0)
        large(inner_large);
    if (strcmp(scene, "untouched") == 0)
        untouched();
    if (strcmp(scene, "frameless") == 0)
        frameless();
    if (strcmp(scene, "signal-stack") == 0)
        interrupted();
    if (strcmp(scene, "asleep") == 0)
        asleep();
    sink++;
}

int main(int argc, char **argv) {
    outer(argv[argc - 1]);
    return 0;
}
