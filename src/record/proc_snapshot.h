// Records for what was there before the recording began, made from /proc.
#pragma once

#include "base/notes.h"
#include "perfdata/write/encode.h"
#include "target/target.h"

struct existing {
    const struct kernel *kernel;
    const struct perf_event_attr *attr; // of the first event: says which kinds of mappings count
    bool build_ids;
    struct notes *notes;
    struct output *out;
};

// The kernel's own code and its modules.
void existing_kernel(const struct existing *existing);
// The target's threads with their names, and their processes' mappings.
void existing_tasks(const struct existing *existing, const struct target *target);

// One line of /proc/PID/maps. The path points into the line, which is changed.
bool parse_maps_line(char *line, struct mmap_record *mapping);
