// Loads a slow BPF filter for a socket of its own, prints "ready", and then keeps it busy.
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    INSTRUCTIONS = 3000
};

int main(void) {
    static struct bpf_insn code[INSTRUCTIONS];
    code[0] = (struct bpf_insn){.code = BPF_LDX | BPF_MEM | BPF_W, .src_reg = 1}; // its length
    for (int i = 1; i < INSTRUCTIONS - 2; i++)
        code[i] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MUL | BPF_K, .imm = 7};
    code[INSTRUCTIONS - 2] = (struct bpf_insn){.code = BPF_ALU64 | BPF_MOV | BPF_K}; // drop it
    code[INSTRUCTIONS - 1] = (struct bpf_insn){.code = BPF_JMP | BPF_EXIT};
    static union bpf_attr attr;
    attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
    attr.insn_cnt = INSTRUCTIONS;
    attr.insns = (unsigned long)code;
    attr.license = (unsigned long)"MIT";
    strcpy(attr.prog_name, "slow_filter");
    int program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof attr), pair[2];
    if (program < 0 || socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) < 0 ||
        setsockopt(pair[1], SOL_SOCKET, SO_ATTACH_BPF, &program, sizeof program) < 0)
        return 1;
    puts("ready");
    fflush(stdout);
    for (;;)
        send(pair[0], "x", 1, 0);
}
