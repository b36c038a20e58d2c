// Finds, checks and follows the file of a MODULE_JIT_MAP or MODULE_JIT_DUMP.
#pragma once

#include "base/output.h"
#include "binary/describe.h"
#include "binary/image.h"
#include "perfdata/perf_maps.h"

struct jit;

void jit_destroy(struct jit *jit);
void jit_hold(struct module *module);
// Takes the names from the perf map that the recording holds, and not from a file.
void jit_use_kept_map(struct module *module, struct kept_perf_map map);

// As module_function_span.
bool jit_function_span(struct module *module, uint64_t offset, uint64_t *start, uint64_t *end);
void jit_describe(struct module *module, const uint64_t *offsets, size_t count, unsigned detail,
                  struct arena *arena, struct description *descriptions);
const uint8_t *jit_machine_code(struct module *module, uint64_t offset, uint64_t size,
                                uint16_t *machine);

// A function of a jitdump. The bytes live as long as the module.
struct jit_function {
    uint64_t start; // an offset in the module
    struct bytes code;
    struct bytes eh_frame; // without its .eh_frame_hdr; empty if the JIT gave no CFI
    uint16_t machine;
};

// False for a perf map, which holds no code.
bool jit_function_at(struct module *module, uint64_t offset, struct jit_function *function);

const char *jit_naming_advice(struct module *module);

// Reads the whole file; false if there is none.
bool jit_read_file(struct module *module, struct output *contents);
// Whether the file can only be reached or trusted while its process lives.
bool jit_needs_saving(struct module *module);
