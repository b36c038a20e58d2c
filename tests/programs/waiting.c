// Waits with known causes. usage: waiting janitor | kinds | pool | ping-pong ROUNDS
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SCENE __attribute__((noipa, optimize("no-optimize-sibling-calls"))) static

enum {
    POOL_THREADS = 30
};

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER;
static atomic_int held, wanted;
static int pipe_ends[2], socket_ends[2], poll_ends[2];

static long long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

SCENE void sweep_table(void) {
    pthread_mutex_lock(&table);
    held = 1;
    while (!wanted)
        continue;
    for (long long end = now() + 50000000; now() < end;)
        continue;
    pthread_mutex_unlock(&table);
}

static void *janitor(void *unused) {
    pthread_setname_np(pthread_self(), "janitor");
    sweep_table();
    return unused;
}

// Prints how long it waited, as a busy machine makes that longer.
SCENE void request(void) {
    wanted = 1;
    long long start = now();
    pthread_mutex_lock(&table);
    long long end = now();
    pthread_mutex_unlock(&table);
    printf("%lld\n", end - start);
}

// Each wakes the main thread once that is asleep, however late it gets there.
static void *answer(void *fd) {
    char path[64], state = 'R';
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
    while (state != 'S') {
        usleep(10000);
        FILE *file = fopen(path, "r");
        if (!file || fscanf(file, "%*d %*s %c", &state) != 1)
            exit(1);
        fclose(file);
    }
    return fd && write(*(int *)fd, "x", 1) != 1 ? fd : NULL;
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, argument);
    return thread;
}

SCENE void on_sleep(void) {
    for (int i = 0; i < 5; i++)
        usleep(i == 4 ? 200000 : 4000);
}

SCENE void on_pipe(void) {
    start(answer, &pipe_ends[1]);
    (void)!read(pipe_ends[0], &(char){0}, 1);
}

SCENE void on_socket(void) {
    start(answer, &socket_ends[1]);
    recv(socket_ends[0], &(char){0}, 1, 0);
}

SCENE void on_poll(void) {
    start(answer, &poll_ends[1]);
    poll(&(struct pollfd){poll_ends[0], POLLIN, 0}, 1, -1);
}

SCENE void on_thread(void) {
    pthread_join(start(answer, NULL), NULL);
}

SCENE void on_child(void) {
    if (!fork())
        _exit(usleep(100000));
    wait(NULL);
}

static void *idle_worker(void *number) {
    char name[16];
    snprintf(name, sizeof name, "worker-%d", (int)(long)number);
    pthread_setname_np(pthread_self(), name);
    held++;
    poll(NULL, 0, -1);
    return NULL;
}

static int ping_pong(long rounds) {
    char byte = 0;
    int is_child = !fork();
    int in = is_child ? pipe_ends[0] : poll_ends[0], out = is_child ? poll_ends[1] : pipe_ends[1];
    long long begin = now();
    while (rounds--)
        if (is_child ? read(in, &byte, 1) != 1 || write(out, &byte, 1) != 1
                     : write(out, &byte, 1) != 1 || read(in, &byte, 1) != 1)
            return 1;
    if (!is_child)
        printf("%lld\n", now() - begin);
    wait(NULL);
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 2 || pipe(pipe_ends) || pipe(poll_ends) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, socket_ends))
        return 2;
    if (!strcmp(argv[1], "ping-pong"))
        return ping_pong(argc > 2 ? atol(argv[2]) : 1000);
    if (!strcmp(argv[1], "janitor")) {
        pthread_t thread = start(janitor, NULL);
        while (!held)
            continue;
        request();
        return pthread_join(thread, NULL);
    }
    for (long i = 0; !strcmp(argv[1], "pool") && i < POOL_THREADS; i++)
        start(idle_worker, (void *)i);
    on_sleep();
    on_pipe();
    on_socket();
    on_poll();
    on_thread();
    on_child();
    return 0;
}
