// Scenes in which a program could notice that it is traced. Each prints what it saw.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "burn.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int wait_in_epoll(int milliseconds) {
    struct epoll_event event;
    int fd = epoll_create1(0), result = epoll_wait(fd, &event, 1, milliseconds), errnum = errno;
    close(fd);
    return result < 0 ? -errnum : result;
}

// Goes to sleep again and again, in a call that the kernel does not restart.
static void blocking(void) {
    sigset_t none;
    sigemptyset(&none);
    int failures = 0;
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (double end = cpu_seconds() + 0.3; cpu_seconds() < end;)
        failures += sigtimedwait(&none, NULL, &(struct timespec){0, 20000}) < 0 && errno == EINTR;
    printf("%d\n", failures);
}

// Signals that it ignores keep coming, for far longer than the timeout.
static void ignored(void) {
    pid_t parent = getpid(), child = fork();
    for (int i = 0; !child && i < 400; i++) {
        usleep(50000);
        kill(parent, SIGWINCH);
    }
    if (!child)
        _exit(0);
    double start = now();
    int result = wait_in_epoll(300);
    double took = now() - start;
    printf("%d %s\n", result, took < 0.3 ? "early" : waitpid(child, NULL, WNOHANG) ? "late" : "ok");
    kill(child, SIGKILL);
}

static volatile sig_atomic_t handled;

static void count_signal(int number) {
    (void)number;
    handled++;
}

static void signals(void) {
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
    for (int i = 0; i < 200; i++) {
        burn(0.0002);
        raise(SIGRTMIN);
    }
    int count = handled;
    ualarm(50000, 50000);
    printf("%d %s\n", count, wait_in_epoll(60000) == -EINTR ? "interrupted" : "not interrupted");
}

static void job_control(void) {
    int status, ends[2];
    char byte;
    if (pipe2(ends, 0) < 0)
        exit(1);
    pid_t child = fork();
    if (!child) {
        raise(SIGSTOP);
        close(ends[1]);
        _exit(7);
    }
    close(ends[1]);
    waitpid(child, &status, WUNTRACED);
    usleep(100000);
    printf("%s %s", WIFSTOPPED(status) ? "stopped" : "running",
           waitpid(child, &status, WNOHANG) ? "ran on" : "stayed");
    kill(child, SIGCONT);
    while (read(ends[0], &byte, 1) > 0)
        continue;
    waitpid(child, &status, 0);
    printf(" %d\n", WEXITSTATUS(status));
}

KEPT static void *sleep_once(void *switches) {
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    wait_in_epoll(400);
    getrusage(RUSAGE_THREAD, &after);
    *(long *)switches = after.ru_nvcsw - before.ru_nvcsw;
    return NULL;
}

KEPT static void *work(void *seconds) {
    burn(*(double *)seconds);
    return NULL;
}

static void sleeper(void) {
    pthread_t thread;
    long switches;
    pthread_create(&thread, NULL, sleep_once, &switches);
    work(&(double){0.2});
    pthread_join(thread, NULL);
    printf("%ld\n", switches);
}

KEPT static void *bursts(void *unused) {
    prctl(PR_SET_NAME, "bursts");
    while (cpu_seconds() < 0.1) {
        burn(0.002);
        usleep(3000);
    }
    return unused;
}

static void *run_again(void *program) {
    execl(program, program, "work", NULL);
    return NULL;
}

// 0.1 s in bursts, 0.2 s in a child, and 0.15 s after an exec by a thread that is not the first.
static void family(char *program) {
    pthread_t thread;
    pthread_create(&thread, NULL, bursts, NULL);
    if (!fork()) {
        prctl(PR_SET_NAME, "child");
        work(&(double){0.2});
        _exit(0);
    }
    wait(NULL);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, run_again, program);
    pause();
}

KEPT static int recurse(int depth) {
    volatile char room[1024];
    room[0] = 1;
    if (!depth)
        work(&(double){0.2});
    return depth ? recurse(depth - 1) + room[0] : 0;
}

// Runs, and signals itself, until it gets SIGTERM.
static void until_told(void) {
    sigset_t term, pending;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count_signal}, NULL);
    int sent = 0;
    printf("%d\n", getpid());
    fflush(stdout);
    for (; sigpending(&pending) == 0 && !sigismember(&pending, SIGTERM); sent++)
        raise(SIGRTMIN);
    printf("%d lost\n", sent - handled);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"blocking", blocking},       {"ignored", ignored}, {"signals", signals},
                  {"job-control", job_control}, {"sleeper", sleeper}, {"until-told", until_told}};
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < sizeof scenes / sizeof scenes[0]; i++)
        if (strcmp(name, scenes[i].name) == 0)
            scenes[i].run();
    if (strcmp(name, "family") == 0)
        family(argv[0]);
    if (strcmp(name, "deep") == 0)
        recurse(2000);
    if (strcmp(name, "work") == 0)
        work(&(double){0.15});
    return 0;
}
