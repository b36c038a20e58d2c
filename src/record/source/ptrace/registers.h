// The registers of a thread in a ptrace stop: all of this folder that depends on the processor.
#pragma once

#include <sys/types.h>

#include "base/memory.h"

enum {
    MOST_REGISTERS = 33,
    SYSCALL_ARGUMENTS = 6
};

struct thread_registers {
    uint64_t abi;                    // PERF_SAMPLE_REGS_ABI_*
    uint64_t values[MOST_REGISTERS]; // by perf's numbers; 0 where unknown
    uint64_t pc, sp, fp;
    uint64_t thread_pointer;
    uint64_t goroutine; // where Go keeps the current one; anything at all in other programs
};

// The system call that a stopped thread is entering or returning from.
struct syscall_state {
    bool present;
    // The rest is known only on x86. On arm64 the kernel has forgotten the call by the time of the
    // stop, and has put the result in place of the first argument.
    bool can_change;
    int64_t number, result;
    uint64_t arguments[SYSCALL_ARGUMENTS];
};

bool registers_read(pid_t tid, struct thread_registers *registers, struct syscall_state *call);
// All that /proc tells of a sleeping thread.
struct thread_registers registers_at(uint64_t pc, uint64_t sp, bool is_32_bit);

// These two need `can_change`.
void syscall_set_result(pid_t tid, int64_t result);
// The thread no longer counts as being in a call, so that its result is final.
void syscall_forget(pid_t tid);
