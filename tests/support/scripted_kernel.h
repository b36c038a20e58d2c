// A machine that exists only as answers: other CPUs, older kernels, less privilege.
#pragma once

#include "events/open/counters.h"

enum scripted_cpu {
    SCRIPTED_NO_COUNTERS, // a virtual machine
    SCRIPTED_PLAIN,       // the PMU cpu, two memory controllers and a power meter
    SCRIPTED_HYBRID,      // cpu_core on CPUs 0-1 and cpu_atom on 2-3
    SCRIPTED_BIG_LITTLE   // armv8_cortex_a76 on CPUs 0-1 and armv8_cortex_a55 on 2-3
};

enum {
    SCRIPTED_ATOM_TYPE = 10,
    SCRIPTED_PID = 100,        // a process of ours, named app, with the threads 100 and 101
    SCRIPTED_FOREIGN_PID = 200 // another user's
};

#define RELEASE(major, minor) ((major)*100 + (minor))

struct scripted_event {
    struct perf_event_attr attr;
    pid_t tid;
    int cpu, group_fd;
    bool closed, enabled;
    const char *filter;
    struct reading reading; // what reading it gives
};

struct scripted_file {
    char *path, *text;
    int errnum;
};

// It has four CPUs in two sockets. It starts as Linux 6.12, with tracefs mounted, for root.
struct scripted {
    struct kernel kernel;
    enum scripted_cpu cpu;
    int release;
    int paranoid;
    bool perfmon, sys_admin;
    int blocked;        // the errno with which every call fails, or 0
    unsigned precision; // the highest precise_ip
    unsigned counters;  // that one group may take
    // Asked before the rules above. Returns an errno, or 0 to go on.
    int (*on_open)(struct scripted *machine, const struct perf_event_attr *attr, pid_t tid);
    VEC(struct scripted_file) files;
    VEC(struct scripted_event) events;
};

struct scripted *scripted_create(enum scripted_cpu cpu);
// Aborts if an event was left open.
void scripted_destroy(struct scripted *machine);
DEFINE_AUTO(scripted);

// Adds or replaces a file. Folders exist by holding files.
struct scripted_file *scripted_write(struct scripted *machine, const char *path, const char *text);
// A user with these capabilities, at this level of perf_event_paranoid.
void scripted_become(struct scripted *machine, int paranoid, uint64_t capabilities);
struct scripted_event *scripted_event(struct scripted *machine, int fd);
