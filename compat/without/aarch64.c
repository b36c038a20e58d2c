#include "analysis/annotation/disassembler.h"
#include "base/shared_library.h"

struct error *aarch64_disassembler_create(struct disassembler **disassembler) {
    return shared_library_absent("Capstone", "aarch64 disassembly");
}
