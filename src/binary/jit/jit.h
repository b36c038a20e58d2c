// Finds, checks and follows the file of a MODULE_JIT_MAP or MODULE_JIT_DUMP.
#pragma once

#include "base/output.h"
#include "binary/describe.h"

struct jit;

void jit_destroy(struct jit *jit);
void jit_hold(struct module *module);

void jit_describe(struct module *module, const uint64_t *offsets, size_t count, unsigned detail,
                  struct arena *arena, struct description *descriptions);
const uint8_t *jit_machine_code(struct module *module, uint64_t offset, uint64_t size,
                                uint16_t *machine);
const char *jit_naming_advice(struct module *module);

// Reads the whole file; false if there is none.
bool jit_read_file(struct module *module, struct output *contents);
// Whether the file can only be reached or trusted while its process lives.
bool jit_needs_saving(struct module *module);
