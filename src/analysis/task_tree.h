// The threads of all recordings of a profile, by the ids that its entries have: who forked them,
// when they began and exited, and their arguments.
#pragma once

#include "analysis/tasks.h"
#include "perfdata/arguments.h"
#include "profile/profile.h"

struct task_id {
    int32_t recording, pid, tid;
};

// As in a profile's entries, threads that had the same ids one after the other count as one.
struct task_life {
    struct task_id id;
    int32_t parent_pid;  // of the process that forked it; 0 if that was not seen
    uint64_t start, end; // of its fork and its exit, on the recording's clock; 0 if not seen
    const char *comm;    // the last that it had, or NULL
    struct command_line arguments; // of a process's last program; its size is 0 if not known
};

struct task_table {
    const struct profile *profile;
    struct map tasks; // of struct task_life
    VEC(struct tasks) by_recording;
};

// Call it before the first profile_read. The table must stay where it is while the profile reads.
void task_table_watch(struct task_table *table, struct profile *profile);
// After the last one, and before any thread is looked up. Both accept all zeroes.
void task_table_finish(struct task_table *table);
void task_table_deinit(struct task_table *table);

// NULL if the recording tells nothing of it.
const struct task_life *task_table_find(const struct task_table *table, struct task_id id);

static inline struct task_id entry_task(const struct entry *entry) {
    return (struct task_id){entry->key.recording, entry->key.pid, entry->key.tid};
}
