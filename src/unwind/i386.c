// 32-bit x86. Its PLT stubs have CFI, or yield to derived rules.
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

#define SIGRETURN "\x58\xb8\x77\0\0\0\xcd\x80" // pop %eax; mov $119, %eax; int $0x80
#define RT_SIGRETURN "\xb8\xad\0\0\0\xcd\x80"

static uint64_t address_mask(uint64_t sp, uint64_t pc) {
    (void)sp, (void)pc;
    return UINT32_MAX;
}

// The address may be just before a trampoline, as that is reached by a return, or in it.
static bool signal_return(const struct section *code, uint64_t address, struct unwind_rule *rule) {
    static const struct {
        int distance;
        bool has_siginfo;
        int32_t context; // where the sigcontext is, from the stack pointer
    } places[] = {{1, false, 4},  {0, false, 4},  {-1, false, 0}, {-6, false, 0},
                  {1, true, 160}, {0, true, 160}, {-5, true, 160}};
    static const uint8_t saved[] = {EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX};
    enum {
        FIRST_SAVED = 16,
        SAVED_EIP = 56
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        uint64_t start = address + (uint64_t)places[i].distance;
        if (!(places[i].has_siginfo ? CODE_IS(code, start, RT_SIGRETURN)
                                    : CODE_IS(code, start, SIGRETURN)))
            continue;
        *rule = (struct unwind_rule){.kind = RULE_SIGNAL,
                                     .cfa = recovery_from_register(ESP, places[i].context),
                                     .return_address = recovery_at_cfa(SAVED_EIP)};
        for (size_t j = 0; j < COUNT_OF(saved); j++)
            rule->registers[saved[j]] = recovery_at_cfa(FIRST_SAVED + 4 * (int32_t)j);
        return true;
    }
    return false;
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
    .signal_return = signal_return,
};
