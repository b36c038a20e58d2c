// The code that a JIT announced in a jit-PID.dump file.
#pragma once

#include "binary/module.h"

// Each load has offsets of its own in the module, so a reused address keeps each of its names.
struct jit_load {
    uint64_t time; // on the recording's clock, unless `time_in_cycles`
    uint64_t address, size;
    uint64_t offset;
    bool time_in_cycles;
};

// The loads and moves of a MODULE_JIT_DUMP in the file's order; false past the last.
bool module_jit_load(struct module *module, size_t index, struct jit_load *load);
// Reads what a running JIT has written since.
void module_jit_refresh(struct module *module);
