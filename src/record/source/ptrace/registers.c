#include "record/source/ptrace/registers.h"

#include <elf.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#ifdef __x86_64__

enum {
    PERF_SP = 7,
    PERF_PC = 8,
    CODE_SEGMENT_32 = 0x23
};

// Unlike PTRACE_GETREGSET, PTRACE_GETREGS has one layout for 32-bit and 64-bit threads.
bool registers_read(pid_t tid, struct thread_registers *registers, struct syscall_state *call) {
    struct user_regs_struct r;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &r) < 0)
        return false;
    bool is_32_bit = r.cs == CODE_SEGMENT_32;
    *registers = (struct thread_registers){
        .abi = is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
        .values = {r.rax, r.rbx,    r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
                   r.rip, r.eflags, r.cs,  r.ss,  r.ds,  r.es,  r.fs,  r.gs,
                   r.r8,  r.r9,     r.r10, r.r11, r.r12, r.r13, r.r14, r.r15},
        .pc = r.rip,
        .sp = r.rsp,
        .fp = r.rbp,
        .thread_pointer = r.fs_base,
        .goroutine = r.r14};
    bool in_call = (int32_t)r.orig_rax >= 0;
    *call = (struct syscall_state){.present = in_call,
                                   .can_change = in_call,
                                   .number = (int32_t)r.orig_rax,
                                   .result = is_32_bit ? (int32_t)r.rax : (int64_t)r.rax,
                                   .arguments = {r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9}};
    return true;
}

void syscall_set_result(pid_t tid, int64_t result) {
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), result);
}

void syscall_forget(pid_t tid) {
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, orig_rax), -1L);
}

#else

enum {
    PERF_SP = 31,
    PERF_PC = 32,
    GOROUTINE_REGISTER = 28,
    FRAME_POINTER = 29,
    ARM32_SP = 13,
    ARM32_PC = 15
};

#define SVC_0 UINT32_C(0xd4000001)

// Where the call is to be restarted, the kernel has already moved the thread back onto it.
static bool is_at_syscall(pid_t tid, uint64_t pc) {
    uint64_t code = (uint64_t)ptrace(PTRACE_PEEKTEXT, tid, pc - 4, NULL);
    return (uint32_t)code == SVC_0 || code >> 32 == SVC_0;
}

bool registers_read(pid_t tid, struct thread_registers *registers, struct syscall_state *call) {
    union {
        uint64_t wide[MOST_REGISTERS + 1]; // as perf numbers them, and the flags
        uint32_t narrow[ARM32_PC + 1];
    } r;
    struct iovec general = {&r, sizeof r};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &general) < 0)
        return false;
    *call = (struct syscall_state){0};
    if (general.iov_len < sizeof r) {
        *registers = registers_at(r.narrow[ARM32_PC], r.narrow[ARM32_SP], true);
        return true;
    }
    *registers = registers_at(r.wide[PERF_PC], r.wide[PERF_SP], false);
    memcpy(registers->values, r.wide, sizeof registers->values);
    registers->fp = r.wide[FRAME_POINTER];
    registers->goroutine = r.wide[GOROUTINE_REGISTER];
    ptrace(PTRACE_GETREGSET, tid, NT_ARM_TLS,
           &(struct iovec){&registers->thread_pointer, sizeof registers->thread_pointer});
    call->present = is_at_syscall(tid, registers->pc);
    return true;
}

void syscall_set_result(pid_t tid, int64_t result) {
    (void)tid;
    (void)result;
}

void syscall_forget(pid_t tid) {
    (void)tid;
}

#endif

struct thread_registers registers_at(uint64_t pc, uint64_t sp, bool is_32_bit) {
    return (struct thread_registers){.abi = is_32_bit ? PERF_SAMPLE_REGS_ABI_32
                                                      : PERF_SAMPLE_REGS_ABI_64,
                                     .values = {[PERF_SP] = sp, [PERF_PC] = pc},
                                     .pc = pc,
                                     .sp = sp};
}
