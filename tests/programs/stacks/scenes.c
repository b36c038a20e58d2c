// usage: scenes NAME. Spends its time under one unusual kind of frame. For x86-64.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static volatile long sink;

APART void spin(void) {
    for (long i = 0; i < 30000000; i++)
        sink = sink * 3 + i;
}

void framed_assembly(void), bare_assembly(void), lost_return(void), lost_frame(void);
void descend(long depth);

#define FUNCTION(name, code)                                                                       \
    __asm__(".text; .type " #name ", @function; " #name ": " code "; .size " #name ", . - " #name)

FUNCTION(framed_assembly, "push %rbp; mov %rsp, %rbp; sub $48, %rsp; call spin; leave; ret");
// The size of its frame is in a register, so its instructions do not tell it either.
FUNCTION(bare_assembly, "push %rbp; and $0x30, %ebp; sub %rbp, %rsp; call spin; add %rbp, %rsp;"
                        "pop %rbp; ret");
FUNCTION(lost_return, ".cfi_startproc; push %rbp; .cfi_adjust_cfa_offset 8; mov 8(%rsp), %rbp;"
                      "movq $0x1234, 8(%rsp); call spin; mov %rbp, 8(%rsp); pop %rbp; ret;"
                      ".cfi_endproc");
FUNCTION(lost_frame, ".cfi_startproc; push %rbp; .cfi_def_cfa %rbp, 16; mov $64, %ebp; call spin;"
                     "pop %rbp; ret; .cfi_endproc");
// Each level takes 8 bytes.
FUNCTION(descend, ".cfi_startproc; dec %rdi; jz spin; call descend; ret; .cfi_endproc");

APART void handler(int number) {
    spin();
    sink += number;
}

APART void take_signal(int flags) {
    static char own_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
    sigaction(SIGILL, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    sink += raise(SIGILL);
}

APART void call_stubs(void) {
    for (long i = 0; i < 40000000; i++)
        sink += labs(i); // with -fno-builtin
}

APART void call_vdso(void) {
    struct timespec now;
    for (long i = 0; i < 10000000; i++)
        sink += clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

APART void call_generated_code(void) {
    static const char code[] = "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"; // a frame around call *%rdi
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ((void (*)(void (*)(void)))memcpy(page, code, sizeof code))(spin);
    sink++;
}

APART void *worker(void *unused) {
    spin();
    return unused;
}

APART void start_thread_and_wait(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
}

APART void coroutine(void) {
    spin();
    sink++;
}

APART void run_coroutine(void) {
    static char own_stack[1 << 16];
    static ucontext_t here, there;
    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack};
    there.uc_link = &here;
    makecontext(&there, coroutine, 0);
    sink += swapcontext(&here, &there);
}

APART void large_frame(size_t touched) {
    char bytes[1 << 18];
    memset(bytes, 1, touched);
    spin();
    sink += *(volatile char *)bytes;
}

#define SCENE(name, call)                                                                          \
    if (strcmp(argv[argc - 1], name) == 0)                                                         \
    call

int main(int argc, char **argv) {
    SCENE("signal", take_signal(0));
    SCENE("signal-stack", take_signal(SA_ONSTACK));
    SCENE("stubs", call_stubs());
    SCENE("vdso", call_vdso());
    SCENE("generated", call_generated_code());
    SCENE("thread", start_thread_and_wait());
    SCENE("coroutine", run_coroutine());
    SCENE("framed-assembly", framed_assembly());
    SCENE("bare-assembly", bare_assembly());
    SCENE("lost-return", lost_return());
    SCENE("lost-frame", lost_frame());
    SCENE("deep", descend(1001));
    SCENE("too-deep", descend(5001));
    SCENE("large-frame", large_frame(1 << 18));
    SCENE("untouched-frame", large_frame(1));
    return 0;
}
