// 32-bit x86. Its signal trampolines and PLT stubs have CFI, or yield to derived rules.
#include "unwind/derive/instruction.h"

enum {
    EAX,
    ECX,
    EDX,
    EBX,
    ESP,
    EBP,
    ESI,
    EDI,
    EIP
};

static uint64_t address_mask(uint64_t sp, uint64_t pc) {
    (void)sp, (void)pc;
    return UINT32_MAX;
}

const struct architecture i386_architecture = {
    .sp = ESP,
    .fp = EBP,
    .pc = EIP,
    .link = EIP,
    .word_size = 4,
    .preserved = 1 << EBX | 1 << EBP | 1 << ESI | 1 << EDI,
    .sampled_registers = 0xfff,
    .from_perf = {EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, EIP, -1, -1, -1, -1, -1, -1, -1, -1,
                  -1,  -1,  -1,  -1,  -1,  -1,  -1,  -1,  -1,  -1, -1, -1, -1, -1, -1, -1},
    .address_mask = address_mask,
    .decode = decode_i386,
};
