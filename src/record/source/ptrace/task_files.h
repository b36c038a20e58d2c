// What /proc tells of one thread, without disturbing it.
#pragma once

#include <sys/types.h>

#include "base/memory.h"

enum {
    TASK_NAME_SIZE = 16
};

enum task_file {
    TASK_SCHEDSTAT,
    TASK_STAT,
    TASK_STATUS,
    TASK_SYSCALL,
    TASK_FILE_COUNT
};

struct task_files {
    pid_t pid, tid;
    bool keeps_open; // which is several times quicker, but there are only so many descriptors
    int fds[TASK_FILE_COUNT];
};

// The scheduler's totals. While the thread is on a CPU or waiting for one, they lag behind.
struct task_times {
    uint64_t cpu_ns, queued_ns;
    uint64_t runs; // how often it got a CPU
};

struct task_state {
    char letter;     // R if it runs or could
    int32_t cpu;     // where it last ran
    uint64_t cpu_ns; // in whole clock ticks
    char name[TASK_NAME_SIZE];
};

struct task_files task_files_of(pid_t pid, pid_t tid, bool keeps_open);
void task_files_close(struct task_files *files);

// Each is false once the thread is gone.
bool task_read_times(struct task_files *files, struct task_times *times);
bool task_read_state(struct task_files *files, struct task_state *state);
// Also false if it is running.
bool task_read_resting_place(struct task_files *files, uint64_t *pc, uint64_t *sp);
// How much executable memory its process has, or 0.
uint64_t task_read_code_size(struct task_files *files);
