#include "record/source/ptrace/restart.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "record/source/ptrace/remote.h"

// The kernel's own results, which no program ever sees.
enum {
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516
};

enum {
    SYSCALL_CLOSE_32 = 6,
    SYSCALL_EPOLL_WAIT_X86 = 232,
    SYSCALL_EPOLL_PWAIT2 = 441
};

#define LONGEST_TIMEOUT_SECONDS (UINT64_C(1) << 32)

static const struct timed_call {
    int64_t number;
    uint8_t timeout_argument;
    bool in_milliseconds; // else it points at a timespec
    int64_t timeout_result;
} timed_calls[] = {{SYSCALL_EPOLL_WAIT_X86, 3, true, 0}, {SYS_epoll_pwait, 3, true, 0},
                   {SYSCALL_EPOLL_PWAIT2, 3, false, 0},  {SYS_io_getevents, 4, false, 0},
                   {SYS_semtimedop, 3, false, -EAGAIN},  {SYS_rt_sigtimedwait, 2, false, -EAGAIN}};

bool stop_interrupted_wait(const struct stop *stop) {
    int64_t error = stop->call.can_change ? -stop->call.result : 0;
    return error == EINTR || (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK);
}

// 0 for none.
static uint64_t timeout_of(const struct stop *stop, const struct timed_call *kind) {
    uint64_t argument = stop->call.arguments[kind->timeout_argument];
    if (kind->in_milliseconds)
        return (int32_t)argument > 0 ? (uint32_t)argument * NS_PER_MS : 0;
    uint64_t parts[2]; // seconds and nanoseconds
    if (remote_copy(stop->tid, argument, parts, sizeof parts) < sizeof parts)
        return 0;
    return parts[0] < LONGEST_TIMEOUT_SECONDS ? parts[0] * NS_PER_SECOND + parts[1] : 0;
}

static void follow_if_timed(struct restarted_call *restarted, const struct stop *stop) {
    if (stop->registers.abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    for (const struct timed_call *kind = timed_calls; kind < timed_calls + COUNT_OF(timed_calls);
         kind++) {
        uint64_t timeout = kind->number == stop->call.number ? timeout_of(stop, kind) : 0;
        if (timeout)
            *restarted = (struct restarted_call){stop->asleep_since + timeout, stop->registers.pc,
                                                 stop->registers.sp, kind->timeout_result};
    }
}

// On the way into a call, the result is ENOSYS.
static bool is_still_waiting(const struct restarted_call *restarted, const struct stop *stop) {
    return stop->registers.pc == restarted->pc && stop->registers.sp == restarted->sp &&
           stop->cause != STOPPED_BY_JOB_CONTROL && stop->call.can_change &&
           (stop_interrupted_wait(stop) || stop->call.result == -ENOSYS);
}

// close frees its descriptor even when it fails.
static bool may_be_repeated(const struct stop *stop) {
    bool is_32_bit = stop->registers.abi == PERF_SAMPLE_REGS_ABI_32;
    return stop->call.number != (is_32_bit ? SYSCALL_CLOSE_32 : SYS_close);
}

void restart_at_stop(struct restarted_call *restarted, const struct stop *stop) {
    if (restarted->deadline && !is_still_waiting(restarted, stop))
        *restarted = (struct restarted_call){0};
    if (!stop->call.can_change || stop->call.result != -EINTR || !may_be_repeated(stop))
        return;
    if (stop->cause == STOPPED_BY_JOB_CONTROL) {
        syscall_forget(stop->tid); // without us, too, the call would fail after SIGCONT
    } else if (restarted->deadline && stop->time >= restarted->deadline) {
        syscall_set_result(stop->tid, restarted->timeout_result);
        *restarted = (struct restarted_call){0};
    } else if (stop->cause == STOPPED_AT_SYSCALL) {
        // Only on its way to a signal does the kernel look for ERESTARTNOHAND.
        ptrace(PTRACE_INTERRUPT, stop->tid, NULL, NULL);
    } else {
        syscall_set_result(stop->tid, -ERESTARTNOHAND);
        if (!restarted->deadline && stop->asleep_since)
            follow_if_timed(restarted, stop);
    }
}
