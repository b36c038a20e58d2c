// x86, through Zydis.
#include <Zydis/Zydis.h>
#include <elf.h>
#include <stdio.h>

#include "analysis/annotation/disassembler.h"
#include "base/shared_library.h"

#define ZYDIS_FUNCTIONS(X)                                                                         \
    X(ZydisDecoderInit)                                                                            \
    X(ZydisDecoderDecodeFull)                                                                      \
    X(ZydisFormatterInit)                                                                          \
    X(ZydisFormatterSetProperty)                                                                   \
    X(ZydisFormatterFormatInstruction)                                                             \
    X(ZydisCalcAbsoluteAddress)

struct x86 {
    struct disassembler base;
#define POINTER(name) __typeof__(name) *(name);
    ZYDIS_FUNCTIONS(POINTER)
    ZydisDecoder decoder;
    ZydisFormatter formatter;
};

static struct error *load_zydis(struct x86 *zydis) {
#define ENTRY(name) LIBRARY_FUNCTION(struct x86, name),
    static const struct library_function functions[] = {ZYDIS_FUNCTIONS(ENTRY)};
    int major = ZYDIS_VERSION_MAJOR(ZYDIS_VERSION), minor = ZYDIS_VERSION_MINOR(ZYDIS_VERSION);
    AUTO_FREE char *soname = str_format("libZydis.so.%d.%d", major, minor);
    AUTO_FREE char *package = str_format("libzydis%d.%d", major, minor);
    return shared_library_load(soname, package, functions, COUNT_OF(functions), zydis);
}

static enum flow flow_of(const ZydisDecodedInstruction *instruction) {
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_PLAIN;
    }
}

static struct decoded decode(struct disassembler *base, const uint8_t *code, size_t size,
                             uint64_t address) {
    const struct x86 *zydis = (const struct x86 *)base;
    struct decoded decoded = {.size = 1};
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    if (ZYAN_FAILED(
            zydis->ZydisDecoderDecodeFull(&zydis->decoder, code, size, &instruction, operands)) ||
        ZYAN_FAILED(zydis->ZydisFormatterFormatInstruction(
            &zydis->formatter, &instruction, operands, instruction.operand_count_visible,
            decoded.text, sizeof decoded.text, address, NULL))) {
        snprintf(decoded.text, sizeof decoded.text, ".byte 0x%02x", code[0]);
        return decoded;
    }
    decoded.size = instruction.length;
    decoded.flow = flow_of(&instruction);
    // Zydis finds an address only in an operand that needs no register but the instruction pointer.
    ZyanU64 target;
    if (decoded.flow == FLOW_PLAIN || !instruction.operand_count_visible ||
        ZYAN_FAILED(zydis->ZydisCalcAbsoluteAddress(&instruction, operands, address, &target)))
        return decoded;
    if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
        decoded.slot = target;
        decoded.slot_since = address;
    } else {
        decoded.has_target = true;
        decoded.target = target;
    }
    return decoded;
}

static void destroy(struct disassembler *base) {
    free(base);
}

struct error *x86_disassembler_create(uint16_t machine, bool intel_syntax,
                                      struct disassembler **disassembler) {
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } like_objdump[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
    };
    AUTO_FREE struct x86 *zydis = NEW(struct x86);
    zydis->base = (struct disassembler){decode, destroy};
    TRY(load_zydis(zydis));
    bool wide = machine == EM_X86_64;
    zydis->ZydisDecoderInit(&zydis->decoder,
                            wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                            wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
    zydis->ZydisFormatterInit(&zydis->formatter, intel_syntax ? ZYDIS_FORMATTER_STYLE_INTEL
                                                              : ZYDIS_FORMATTER_STYLE_ATT);
    for (size_t i = 0; i < COUNT_OF(like_objdump); i++)
        zydis->ZydisFormatterSetProperty(&zydis->formatter, like_objdump[i].property,
                                         like_objdump[i].value);
    *disassembler = &TAKE(zydis)->base;
    return NULL;
}
