// Stands in for a busy server, for argv[1] seconds: 200 threads take turns after short requests.
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    THREADS = 200,
    VALUES = 400,
    ANSWERED = 50
};

static int compare(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

static void *serve(void *deadline) {
    unsigned seed = 1;
    while (time(NULL) < *(const time_t *)deadline) {
        int values[VALUES];
        char answer[64];
        for (int i = 0; i < VALUES; i++)
            values[i] = rand_r(&seed);
        qsort(values, VALUES, sizeof *values, compare);
        for (int i = 0; i < ANSWERED; i++)
            snprintf(answer, sizeof answer, "%d %f", values[i], values[i] / 3.0);
        sched_yield();
    }
    return NULL;
}

int main(int argc, char **argv) {
    time_t deadline = time(NULL) + (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&threads[i], NULL, serve, &deadline) != 0)
            return 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
