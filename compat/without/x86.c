#include "analysis/annotation/disassembler.h"
#include "base/shared_library.h"

struct error *x86_disassembler_create(uint16_t machine, bool intel_syntax,
                                      struct disassembler **disassembler) {
    return shared_library_absent("Zydis 4", "x86 disassembly");
}
