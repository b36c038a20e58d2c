// aarch64, through Capstone. Branches are told from the instruction's own bits, because Capstone's
// details differ between its versions.
//
// A call through the GOT takes three instructions: adrp, ldr and blr. So the decoder follows which
// registers hold a page or were loaded from one, and forgets a register at any doubt.
#include <capstone/capstone.h>
#include <stdio.h>
#include <string.h>

#include "analysis/annotation/disassembler.h"
#include "base/shared_library.h"

#define CAPSTONE_FUNCTIONS(X) X(cs_open) X(cs_close) X(cs_malloc) X(cs_free) X(cs_disasm_iter)

enum {
    INSTRUCTION_SIZE = 4,
    REGISTER_COUNT = 32,
    FIRST_CALLEE_SAVED = 19
};

struct register_value {
    enum {
        VALUE_UNKNOWN,
        VALUE_PAGE,
        VALUE_LOADED
    } kind;
    uint64_t address; // of the page, or of what was loaded
    uint64_t since;   // the address of the adrp
};

struct aarch64 {
    struct disassembler base;
#define POINTER(name) __typeof__(name) *(name);
    CAPSTONE_FUNCTIONS(POINTER)
    csh handle;
    cs_insn *instruction;
    struct register_value registers[REGISTER_COUNT];
};

static uint32_t field(uint32_t word, int lowest, int width) {
    return word >> lowest & ((UINT32_C(1) << width) - 1);
}

static uint64_t sign_extend(uint64_t value, int width) {
    uint64_t sign = UINT64_C(1) << (width - 1);
    return (value ^ sign) - sign;
}

static void decode_branch(const struct aarch64 *self, uint32_t word, uint64_t address,
                          struct decoded *decoded) {
    static const struct {
        uint32_t mask, bits;
        enum flow flow;
        int lowest, width; // of the distance; none where the target is in a register
    } branches[] = {
        {0xfc000000, 0x14000000, FLOW_JUMP, 0, 26}, // b
        {0xfc000000, 0x94000000, FLOW_CALL, 0, 26}, // bl
        {0xff000000, 0x54000000, FLOW_JUMP, 5, 19}, // b.cond
        {0x7e000000, 0x34000000, FLOW_JUMP, 5, 19}, // cbz, cbnz
        {0x7e000000, 0x36000000, FLOW_JUMP, 5, 14}, // tbz, tbnz
        {0xfefff000, 0xd61f0000, FLOW_JUMP, 0, 0},  // br, with or without authentication
        {0xfefff000, 0xd63f0000, FLOW_CALL, 0, 0},  // blr
        {0xfffff000, 0xd65f0000, FLOW_RETURN, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(branches); i++) {
        if ((word & branches[i].mask) != branches[i].bits)
            continue;
        int width = branches[i].width;
        const struct register_value *through = &self->registers[field(word, 5, 5)];
        decoded->flow = branches[i].flow;
        decoded->has_target = width != 0;
        if (width) {
            decoded->target = address + sign_extend(field(word, branches[i].lowest, width), width) *
                                            INSTRUCTION_SIZE;
        } else if (decoded->flow != FLOW_RETURN && through->kind == VALUE_LOADED) {
            decoded->slot = through->address;
            decoded->slot_since = through->since;
        }
    }
}

static void follow_registers(struct aarch64 *self, uint32_t word, uint64_t address,
                             enum flow flow) {
    struct register_value *registers = self->registers, *result = &registers[field(word, 0, 5)];
    struct register_value base = registers[field(word, 5, 5)];
    if (flow == FLOW_CALL || flow == FLOW_RETURN) {
        size_t lost = flow == FLOW_CALL ? FIRST_CALLEE_SAVED : REGISTER_COUNT;
        memset(registers, 0, lost * sizeof *registers);
    } else if ((word & 0x9f000000) == 0x90000000) { // adrp
        uint64_t pages = sign_extend(field(word, 5, 19) << 2 | field(word, 29, 2), 21);
        *result = (struct register_value){VALUE_PAGE, ((address >> 12) + pages) << 12, address};
    } else if ((word & 0xffc00000) == 0xf9400000 && base.kind == VALUE_PAGE) { // ldr x, [x, #n]
        uint64_t slot = base.address + field(word, 10, 12) * sizeof(uint64_t);
        *result = (struct register_value){VALUE_LOADED, slot, base.since};
    } else if (flow == FLOW_PLAIN) {
        result->kind = VALUE_UNKNOWN;
        bool accesses_memory = (word & 0x0a000000) == 0x08000000;
        bool plain_offset = (word & 0x3b000000) == 0x39000000;
        if (accesses_memory && !plain_offset) {
            registers[field(word, 5, 5)].kind = VALUE_UNKNOWN;  // a base that is written back
            registers[field(word, 10, 5)].kind = VALUE_UNKNOWN; // the second of a pair
            registers[field(word, 16, 5)].kind = VALUE_UNKNOWN; // the result of an atomic
        }
    }
}

static struct decoded decode(struct disassembler *base, const uint8_t *code, size_t size,
                             uint64_t address) {
    struct aarch64 *self = (struct aarch64 *)base;
    struct decoded decoded = {.size = 1};
    if (size < INSTRUCTION_SIZE || address % INSTRUCTION_SIZE) {
        snprintf(decoded.text, sizeof decoded.text, ".byte 0x%02x", code[0]);
        return decoded;
    }
    uint32_t word;
    memcpy(&word, code, sizeof word);
    decoded.size = INSTRUCTION_SIZE;
    decode_branch(self, word, address, &decoded);
    follow_registers(self, word, address, decoded.flow);
    const cs_insn *known = self->instruction;
    if (self->cs_disasm_iter(self->handle, &code, &size, &address, self->instruction))
        snprintf(decoded.text, sizeof decoded.text, "%s%s%s", known->mnemonic,
                 *known->op_str ? " " : "", known->op_str);
    else
        snprintf(decoded.text, sizeof decoded.text, ".inst 0x%08x", word);
    return decoded;
}

static void destroy(struct disassembler *base) {
    struct aarch64 *self = (struct aarch64 *)base;
    self->cs_free(self->instruction, 1);
    self->cs_close(&self->handle);
    free(self);
}

struct error *aarch64_disassembler_create(struct disassembler **disassembler) {
#define ENTRY(name) LIBRARY_FUNCTION(struct aarch64, name),
    static const struct library_function functions[] = {CAPSTONE_FUNCTIONS(ENTRY)};
    AUTO_FREE char *soname = str_format("libcapstone.so.%d", CS_API_MAJOR);
    AUTO_FREE char *package = str_format("libcapstone%d", CS_API_MAJOR);
    AUTO_FREE struct aarch64 *self = NEW(struct aarch64);
    self->base = (struct disassembler){decode, destroy};
    TRY(shared_library_load(soname, package, functions, COUNT_OF(functions), self));
#if CS_API_MAJOR < 6
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#endif
    if (self->cs_open(CS_ARCH_AARCH64, CS_MODE_LITTLE_ENDIAN, &self->handle) != CS_ERR_OK)
        return error_new("%s was built without aarch64", soname);
    self->instruction = self->cs_malloc(self->handle);
    if (!self->instruction)
        out_of_memory();
    *disassembler = &TAKE(self)->base;
    return NULL;
}
