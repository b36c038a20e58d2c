#include "record/priority.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define SHORTEST_SLICE (100 * NS_PER_US)

// The kernel's struct sched_attr, which only the newest C libraries declare.
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

// From Linux 6.12 any user may ask for a short time slice, which gets the CPU sooner on waking.
static bool schedule_at(int nice) {
    struct scheduling wanted = {
        .size = sizeof wanted, .policy = SCHED_OTHER, .nice = nice, .runtime = SHORTEST_SLICE};
    return syscall(SYS_sched_setattr, 0, &wanted, 0) == 0;
}

void priority_raise(int nice) {
    int present = getpriority(PRIO_PROCESS, 0); // on Linux, of this thread
    if (present > 0 || present < nice || syscall(SYS_sched_getscheduler, 0) != SCHED_OTHER)
        return;
    while (!schedule_at(nice) && nice < present)
        nice++;
}

uint64_t priority_time_starved(void) {
    // RUNNING WAITING SLICES
    AUTO_FREE char *text = file_read_text("/proc/thread-self/schedstat");
    const char *waiting = text ? strchr(text, ' ') : NULL;
    return waiting ? strtoull(waiting, NULL, 10) : 0;
}
