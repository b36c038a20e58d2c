// A short run through every shape of frame, to be followed one instruction at a time.
#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static volatile long sink;

// The kernel's own way back from a handler is in the vdso, which an emulator may lack.
void leave_handler(void);
// Written by hand, without unwind rules.
long bare_leaf(long value);
long bare_caller(long (*callee)(long), long value);

__asm__(".globl leave_handler, bare_leaf, bare_caller");
#ifdef __x86_64__
__asm__(".text; nop\n"
        "leave_handler: mov $15, %rax; syscall\n"
        "bare_leaf: lea 1(%rdi), %rax; add %rdi, %rax; ret\n"
        "bare_caller: push %rbp; mov %rsp, %rbp; sub $32, %rsp; mov %rdi, %rax; mov %rsi, %rdi\n"
        "  call *%rax; inc %rax; leave; ret\n");
#elif defined __i386__
__asm__(".text; nop\n"
        "leave_handler: pop %eax; mov $119, %eax; int $0x80\n"
        "bare_leaf: mov 4(%esp), %eax; inc %eax; ret\n"
        "bare_caller: push %ebp; mov %esp, %ebp; sub $20, %esp; push 12(%ebp)\n"
        "  call *8(%ebp); inc %eax; leave; ret\n");
#else
__asm__(".text; .balign 4; nop\n"
        "leave_handler: mov x8, #139; svc #0\n"
        "bare_leaf: add x1, x0, #1; add x0, x0, x1; ret\n"
        "bare_caller: stp x29, x30, [sp, #-48]!; mov x29, sp; mov x2, x0; mov x0, x1\n"
        "  blr x2; add x0, x0, #1; ldp x29, x30, [sp], #48; ret\n");
#endif

APART long leaf(long value) {
    return sink += value;
}

APART long many_registers(long a, long b, long c) {
    long d = leaf(a), e = leaf(b), f = leaf(c);
    return leaf(a * d) + a * b + c * d + e * f;
}

APART long early_return(long value) {
    if (value & 1)
        return value;
    return leaf(value) * leaf(value + 1);
}

APART long large_frame(long value) {
    volatile char bytes[5000];
    bytes[value] = 1;
    return leaf(bytes[value]) + 1;
}

APART long growing_frame(long size) {
    volatile char *bytes = alloca((size_t)size);
    bytes[0] = 1;
    return many_registers(bytes[0], 2, 3) + 1;
}

// On x86-64, gcc needs DWARF expressions to describe this one.
APART long realigned_frame(long size) {
    volatile char aligned[64] __attribute__((aligned(64))), bytes[size];
    aligned[0] = bytes[0] = 1;
    return leaf(aligned[0] + bytes[0]) + 1;
}

APART long tail_call(long value) {
    return early_return(leaf(value) + leaf(1));
}

APART long recursion(long depth) {
    if (depth)
        sink += recursion(depth - 1) * sink;
    return depth;
}

static int compare(const void *a, const void *b) {
    return (int)(leaf(0) * 0) + *(const int *)a - *(const int *)b;
}

static void on_signal(int number) {
    sink += many_registers(number, 1, 2);
}

APART void take_signal(void) {
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {on_signal, 0x04000000 /* SA_RESTORER */, leave_handler, 0};
    syscall(SYS_rt_sigaction, SIGUSR1, &action, NULL, sizeof action.mask);
    sink += kill(getpid(), SIGUSR1);
}

APART void follow(long one) {
    int numbers[] = {3, 1, 2};
    sink += many_registers(one, 2, 3) + early_return(one) + early_return(one + 1);
    sink += large_frame(one) + growing_frame(one * 100) + realigned_frame(one * 40);
    sink += tail_call(one) + recursion(one * 3);
    sink += bare_leaf(one) + bare_caller(leaf, one);
    qsort(numbers, 3, sizeof numbers[0], compare);
    take_signal();
    sink++;
}

int main(int argc, char **argv) {
    (void)argv;
    follow(argc);
    return 0;
}
