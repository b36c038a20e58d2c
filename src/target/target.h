// What is profiled: a command, running processes or threads, a user's tasks, a cgroup, or CPUs.
#pragma once

#include "base/notes.h"
#include "target/cpus.h"

// As typed; NULL where not given.
struct target_options {
    const char *pids, *tids, *cpus, *user, *cgroups;
    bool all_cpus;
    bool tree; // with `pids`: their descendants too
};

struct target_thread {
    pid_t pid, tid;
};

typedef VEC(struct target_thread) thread_vec;

enum target_kind {
    TARGET_COMMAND,   // a workload
    TARGET_PROCESSES, // -p
    TARGET_THREADS,   // -t
    TARGET_USER,      // -u
    TARGET_CPUS       // -a, -C or -G, or nothing at all
};

struct target {
    const struct kernel *kernel;
    enum target_kind kind;
    u32_vec cpus;    // those of -C, or all that are online
    bool chose_cpus; // -C
    u32_vec ids;     // of -p or -t, or the workload's pid
    bool tree;       // the descendants of `ids` belong to it
    uid_t uid;
    size_t cgroup_root_length;
    VEC(char *) cgroups; // folders: one for all events, or one for each in turn, NULL for none
};

#define AUTO_TARGET CLEANUP(target_deinit)

// With a command and no other choice the kind is TARGET_COMMAND: call target_set_command later.
// Beside any other choice, a command only says how long to watch.
MUST_USE struct error *target_init(struct target *target, const struct kernel *kernel,
                                   const struct target_options *options, bool has_command);
// Accepts all zeroes.
void target_deinit(struct target *target);
// Does nothing to another kind of target.
void target_set_command(struct target *target, pid_t pid);

// Gives each cgroup that many consecutive positions.
void target_repeat_cgroups(struct target *target, uint32_t positions);
// The folder of the cgroup for the event at this position, or NULL.
const char *target_cgroup(const struct target *target, uint32_t position);
// The same without the mount point.
const char *target_cgroup_name(const struct target *target, uint32_t position);
int target_thread_compare(const void *a, const void *b);

// Replaces `threads` with those that exist now, sorted by pid and tid. None for TARGET_CPUS.
void target_threads(const struct target *target, thread_vec *threads);
// The user gave its id, as opposed to its user or an ancestor.
bool target_names(const struct target *target, struct target_thread thread);
// Suggests --tree if the processes of -p have children that are left out.
void target_note_children(const struct target *target, struct notes *notes);
// The tasks of -p or -t have all ended. Always false for other kinds.
bool target_has_ended(const struct target *target);
