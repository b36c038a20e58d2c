// The threads of a recording as its records describe them: for report --tasks, --mmaps and -T.
#pragma once

#include "base/containers/map.h"
#include "base/containers/string_pool.h"
#include "stream/stream.h"

#define NO_TASK UINT32_MAX

// The final value of one event's counter, which `record -s` stores when a thread exits.
struct task_count {
    const struct event *event;
    uint64_t value;
};

struct task_facts {
    int32_t pid, tid, ppid;           // ppid is -1 unless its fork was recorded
    uint32_t parent;                  // the position of the task that forked it, or NO_TASK
    uint64_t start, end;              // the times of its fork and its exit; 0 if not recorded
    const char *comm;                 // its last name, or NULL
    VEC(struct mmap_record) mappings; // made by its process since the last exec; main threads only
    VEC(struct task_count) counts;
};

struct tasks {
    VEC(struct task_facts) all; // in order of appearance; a thread id may have several
    struct map latest;          // by thread id
    struct string_pool texts;
    bool keeps_mappings;
};

struct tasks tasks_empty(bool keeps_mappings);
void tasks_deinit(struct tasks *tasks);

// Takes items in order, and ignores those that say nothing about tasks.
void tasks_apply(struct tasks *tasks, const struct stream_item *item);
