#include "record/source/ptrace/weights.h"

enum {
    // Intervals of CPU time that may stay uncharged, so that chance can even itself out.
    TOLERATED_INTERVALS = 2,
    // A sample takes one part in this many of what is left over beyond that.
    SPREAD = 4
};

void account_restart(struct cpu_account *account, const struct task_times *times) {
    *account = (struct cpu_account){.charged_ns = times->cpu_ns, .at_stop = *times};
}

void account_skip(struct cpu_account *account, const struct task_times *times) {
    account->at_stop = *times;
    account->runnable_ns = 0;
}

static uint64_t growth(uint64_t before, uint64_t after) {
    return after - min_u64(before, after);
}

struct sample_weight account_charge(struct cpu_account *account, const struct task_times *times,
                                    uint64_t interval_ns) {
    uint64_t ran = growth(account->at_stop.cpu_ns, times->cpu_ns);
    uint64_t queued = growth(account->at_stop.queued_ns, times->queued_ns);
    uint64_t runnable = account->runnable_ns, uncharged = account_uncharged(account, times);
    uint64_t fair = ran ? (uint64_t)((__uint128_t)runnable * ran / (ran + queued)) : 0;
    uint64_t left_over = growth(fair + TOLERATED_INTERVALS * interval_ns, uncharged);
    struct sample_weight weight = {min_u64(fair + left_over / SPREAD, uncharged), runnable - fair};
    account->charged_ns += weight.cpu_ns;
    account_skip(account, times);
    return weight;
}
