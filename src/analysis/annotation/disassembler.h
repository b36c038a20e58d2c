// Machine code as text, with the targets of its jumps and calls. Zydis decodes x86 and Capstone
// decodes aarch64; both are loaded on demand.
#pragma once

#include "base/error.h"

enum flow {
    FLOW_PLAIN,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN
};

struct decoded {
    char text[256];
    uint32_t size;
    enum flow flow;
    bool has_target; // a direct jump or call
    uint64_t target;
    // An indirect jump or call takes its target from this address, such as a GOT entry; else 0.
    // That holds only if control came straight from the instruction at `slot_since`.
    uint64_t slot, slot_since;
};

// Each architecture's own struct begins with this.
struct disassembler {
    // The first instruction of `size` bytes, or some of them as data. `size` must not be 0. A
    // function is decoded in order, because one instruction may explain the next.
    struct decoded (*decode)(struct disassembler *disassembler, const uint8_t *code, size_t size,
                             uint64_t address);
    void (*destroy)(struct disassembler *disassembler);
};

// `machine` is EM_X86_64 or EM_386.
MUST_USE struct error *x86_disassembler_create(uint16_t machine, bool intel_syntax,
                                               struct disassembler **disassembler);
MUST_USE struct error *aarch64_disassembler_create(struct disassembler **disassembler);

// For any ELF machine; most are an error.
MUST_USE struct error *disassembler_create(uint16_t machine, bool intel_syntax,
                                           struct disassembler **disassembler);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_AUTO(disassembler);
