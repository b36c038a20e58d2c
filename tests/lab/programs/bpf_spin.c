// Loads a BPF program called "lab_spin", then becomes a daemon that runs it until it is killed.
// Prints the daemon's pid.
#include <linux/bpf.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LENGTH = 2000
};

int main(void) {
    static struct bpf_insn code[LENGTH] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K}};
    for (int i = 1; i < LENGTH - 1; i++)
        code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_XOR | BPF_K, .imm = i};
    code[LENGTH - 1].code = BPF_JMP | BPF_EXIT;
    static union bpf_attr load = {
        .prog_type = BPF_PROG_TYPE_SOCKET_FILTER, .insn_cnt = LENGTH, .prog_name = "lab_spin"};
    load.insns = (uintptr_t)code;
    load.license = (uintptr_t) "MIT";
    long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof load);
    if (program < 0) {
        perror("bpf");
        return 1;
    }
    pid_t daemon = fork();
    if (daemon)
        return printf("%d\n", daemon) < 0;
    close(STDOUT_FILENO);
    static char packet[64];
    static union bpf_attr run = {.test = {.data_size_in = sizeof packet, .repeat = 1000}};
    run.test.prog_fd = (uint32_t)program;
    run.test.data_in = (uintptr_t)packet;
    while (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof run) == 0)
        continue;
    return 1;
}
