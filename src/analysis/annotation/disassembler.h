// x86 machine code as text.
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
};

struct disassembler;

bool disassembler_knows(uint16_t machine);
MUST_USE struct error *disassembler_create(uint16_t machine, bool intel_syntax,
                                           struct disassembler **disassembler);
void disassembler_destroy(struct disassembler *disassembler);
DEFINE_AUTO(disassembler);

// The first instruction of `size` bytes, or their first byte as data. `size` must not be 0.
struct decoded disassemble(const struct disassembler *disassembler, const uint8_t *code,
                           size_t size, uint64_t address);
