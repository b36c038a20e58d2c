// Records for what was there before the recording began, made from /proc and /sys. The kernel
// reports only what changes. The code is in snapshot/.
#pragma once

#include "base/notes.h"
#include "perfdata/write/encode.h"
#include "target/target.h"

struct proc_snapshot {
    const struct kernel *kernel;
    const struct perf_event_attr *attr; // of the first event: says which kinds of mappings count
    bool build_ids;
    bool keeps_inodes; // in the mappings of processes, where build ids would take their place
    struct notes *notes;
    struct output *out;
};

// The kernel's own code, its modules and its BPF programs.
void proc_snapshot_kernel(const struct proc_snapshot *snapshot);
// The same, given the symbol with which the kernel's code starts and its address, or 0 if hidden.
void proc_snapshot_kernel_at(const struct proc_snapshot *snapshot, const char *symbol,
                             uint64_t start);
// The path of every cgroup.
void proc_snapshot_cgroups(const struct proc_snapshot *snapshot);
void proc_snapshot_namespaces(const struct proc_snapshot *snapshot, struct target_thread thread);
// The target's threads with their names, and their processes' mappings.
void proc_snapshot_tasks(const struct proc_snapshot *snapshot, const struct target *target);

// One line of /proc/PID/maps. The path points into the line, which is changed.
bool parse_maps_line(char *line, struct mmap_record *mapping);
