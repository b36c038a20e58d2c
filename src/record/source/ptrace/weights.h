// How much of a thread's CPU time each of its samples stands for.
//
// Samples are taken by the wall clock, from threads that are found runnable. Giving each one all
// the CPU time since the last would keep the total, but hand the end of one burst of work to
// whatever runs first in the next. So a sample gets its fair part: the time for which the thread
// was found runnable, less the share of that which it spent waiting for a CPU. What chance leaves
// over is spread over later samples, and the last of it is settled when the thread ends.
//
// The weights of a thread never add up to more than its CPU time, and in the end they equal it.
#pragma once

#include "record/source/ptrace/task_files.h"

// All zeroes for a thread that was just born.
struct cpu_account {
    uint64_t charged_ns;       // the CPU time that samples stand for, or that is not to be sampled
    struct task_times at_stop; // the last one
    uint64_t runnable_ns;      // since then, as far as it was seen
};

struct sample_weight {
    uint64_t cpu_ns;
    uint64_t queued_ns; // the rest of the runnable time
};

// Leaves out all that the thread has done so far.
void account_restart(struct cpu_account *account, const struct task_times *times);
// For a stop that yields no sample.
void account_skip(struct cpu_account *account, const struct task_times *times);
// For a sample. `interval_ns` is the usual time between two.
struct sample_weight account_charge(struct cpu_account *account, const struct task_times *times,
                                    uint64_t interval_ns);

static inline uint64_t account_uncharged(const struct cpu_account *account,
                                         const struct task_times *times) {
    return times->cpu_ns - min_u64(account->charged_ns, times->cpu_ns);
}
