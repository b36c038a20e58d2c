#include "analysis/annotation/disassembler.h"

#include <elf.h>

struct error *disassembler_create(uint16_t machine, bool intel_syntax,
                                  struct disassembler **disassembler) {
    if (machine == EM_X86_64 || machine == EM_386)
        return x86_disassembler_create(machine, intel_syntax, disassembler);
    if (machine == EM_AARCH64)
        return aarch64_disassembler_create(disassembler);
    return error_new("assay decodes only x86 and aarch64");
}

void disassembler_destroy(struct disassembler *disassembler) {
    if (disassembler)
        disassembler->destroy(disassembler);
}
