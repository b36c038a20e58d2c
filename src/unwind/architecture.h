// All that differs between processors. Each is compiled on every host.
#pragma once

#include "base/cursor.h"
#include "unwind/rule.h"

// Bytes of a binary, and the address that its own tables use for the first of them.
struct section {
    const uint8_t *bytes;
    uint64_t size, address;
};

static inline bool section_holds(const struct section *section, uint64_t address) {
    return address - section->address < section->size;
}

// Unwinding is for little-endian machines only.
static inline struct cursor section_cursor(const struct section *section, uint64_t address) {
    struct cursor cursor = cursor_over(section->bytes, section->size);
    cursor.origin = section->address;
    cursor_seek(&cursor, address - section->address);
    return cursor;
}

enum {
    CALL_ALIGNMENT = 16 // of the stack pointer at a call, on all of them
};

#define CODE_IS(code, address, bytes) code_is(code, address, bytes, sizeof(bytes) - 1)

static inline bool code_is(const struct section *code, uint64_t address, const char *wanted,
                           size_t size) {
    struct cursor cursor = section_cursor(code, address);
    const uint8_t *found = cursor_bytes(&cursor, size);
    return found && memcmp(found, wanted, size) == 0;
}

struct stack_instruction;

struct architecture {
    uint8_t sp, fp, pc;
    // Where a call leaves the return address, or `pc` if it pushes it.
    uint8_t link;
    uint8_t word_size;
    uint64_t preserved; // a bit for each register that a function keeps for its caller
    uint64_t sampled_registers;
    int8_t from_perf[UNWIND_REGISTERS]; // perf's numbers to DWARF's; -1 for those of no use

    // The bits of a return address that are address, given any two addresses of the process.
    uint64_t (*address_mask)(uint64_t sp, uint64_t pc);

    // False if the bytes are no instruction.
    bool (*decode)(const struct section *code, uint64_t address,
                   struct stack_instruction *instruction);

    // The rest make rules from machine code, and return false where they have nothing to say. All
    // but the first may be NULL.
    // The kernel's way back from a signal handler, whether or not it has rules.
    bool (*signal_return)(const struct section *code, uint64_t address, struct unwind_rule *rule);
    // Some linkers give their stubs no rules.
    bool (*stub)(const struct section *plt, uint64_t address, struct unwind_rule *rule);
    // Prologues and epilogues that the CFI of the function at `start` leaves out.
    bool (*mend_cfi)(const struct section *code, uint64_t address, uint64_t start,
                     const struct unwind_rule *table_rule, struct unwind_rule *rule);
    // Whether a coroutine's first function returns to this address.
    bool (*ends_context)(const struct section *code, uint64_t address);
};

extern const struct architecture x86_64_architecture, i386_architecture, aarch64_architecture;

// NULL if it is not supported.
const struct architecture *architecture_of(uint16_t machine);

static inline bool has_link_register(const struct architecture *architecture) {
    return architecture->link != architecture->pc;
}

// The rule at a function's first instruction, unfinished.
void rule_at_entry(const struct architecture *architecture, struct unwind_rule *rule);
