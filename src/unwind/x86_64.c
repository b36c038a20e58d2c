#include "unwind/derive/instruction.h"

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    RIP
};

#define ENDBR64 "\xf3\x0f\x1e\xfa"
// Where glibc's makecontext has its function return to: mov %rbx, %rsp; mov (%rsp), %rdi
#define END_OF_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24"
#define SYSCALL "\x0f\x05"

static uint64_t address_mask(uint64_t sp, uint64_t pc) {
    (void)sp, (void)pc;
    return UINT64_MAX;
}

// The address may be just before the trampoline, as it is reached by a return, or in it.
static bool in_signal_return(const struct section *code, uint64_t address) {
    static const int distances[] = {1, 0, -7};
    for (size_t i = 0; i < COUNT_OF(distances); i++)
        if (CODE_IS(code, address + (uint64_t)distances[i], "\x48\xc7\xc0\x0f\0\0\0" SYSCALL))
            return true;
    return false;
}

static bool signal_return(const struct section *code, uint64_t address, struct unwind_rule *rule) {
    // The stack pointer is at a ucontext, whose registers come in this order.
    static const uint8_t saved[] = {R8,  R9,  R10, R11, R12, R13, R14, R15, RDI,
                                    RSI, RBP, RBX, RDX, RAX, RCX, RSP, RIP};
    enum {
        FIRST_SAVED = 40
    };
    if (!in_signal_return(code, address))
        return false;
    *rule = (struct unwind_rule){.kind = RULE_SIGNAL, .cfa = recovery_from_register(RSP, 0)};
    for (size_t i = 0; i < COUNT_OF(saved); i++)
        rule->registers[saved[i]] = recovery_at_cfa(FIRST_SAVED + 8 * (int32_t)i);
    rule->return_address = rule->registers[RIP];
    return true;
}

// How many words a stub has pushed on its way to the dynamic linker, which binds it.
static int32_t words_pushed(const struct section *plt, uint64_t address) {
    enum {
        ENTRY_SIZE = 16,
        PUSH_IMMEDIATE_SIZE = 5
    };
    uint64_t at = address - plt->address;
    if (CODE_IS(plt, plt->address, "\xff\x35") && at < ENTRY_SIZE) // push GOT+8; jmp *GOT+16
        return at < 6 ? 1 : 2;
    if (CODE_IS(plt, plt->address, ENDBR64 "\x41\x53") && at < 2 * ENTRY_SIZE) // mold's: push %r11
        return at < 6 ? 0 : at < 12 ? 1 : 2;
    bool at_jump = CODE_IS(plt, address, "\xe9") || CODE_IS(plt, address, "\xf2\xe9");
    return at_jump && at % ENTRY_SIZE >= PUSH_IMMEDIATE_SIZE &&
           CODE_IS(plt, address - PUSH_IMMEDIATE_SIZE, "\x68");
}

static bool stub(const struct section *plt, uint64_t address, struct unwind_rule *rule) {
    rule_at_entry(&x86_64_architecture, rule);
    rule->cfa.offset += 8 * words_pushed(plt, address);
    return true;
}

static bool ends_context(const struct section *code, uint64_t address) {
    return CODE_IS(code, address, END_OF_CONTEXT);
}

const struct architecture x86_64_architecture = {
    .sp = RSP,
    .fp = RBP,
    .pc = RIP,
    .link = RIP,
    .word_size = 8,
    .preserved = 1 << RBX | 1 << RBP | 0xf << R12,
    .sampled_registers = 0xff0fff, // as perf does: all but the data segments
    .from_perf = {RAX, RBX, RCX, RDX, RSI, RDI, RBP, RSP, RIP, -1, -1, -1, -1, -1, -1, -1, R8,
                  R9,  R10, R11, R12, R13, R14, R15, -1,  -1,  -1, -1, -1, -1, -1, -1, -1},
    .address_mask = address_mask,
    .decode = decode_x86_64,
    .signal_return = signal_return,
    .stub = stub,
    .ends_context = ends_context,
};
