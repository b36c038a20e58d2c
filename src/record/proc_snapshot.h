// Records for what was there before the recording began, made from /proc.
#pragma once

#include "base/notes.h"
#include "perfdata/write/encode.h"
#include "target/target.h"

struct proc_snapshot {
    const struct kernel *kernel;
    const struct perf_event_attr *attr; // of the first event: says which kinds of mappings count
    bool build_ids;
    struct notes *notes;
    struct output *out;
};

// The kernel's own code and its modules.
void proc_snapshot_kernel(const struct proc_snapshot *snapshot);
// The target's threads with their names, and their processes' mappings.
void proc_snapshot_tasks(const struct proc_snapshot *snapshot, const struct target *target);

// One line of /proc/PID/maps. The path points into the line, which is changed.
bool parse_maps_line(char *line, struct mmap_record *mapping);
