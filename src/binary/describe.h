// From offsets in a module to functions, inline frames and lines. Strings live as long as the
// module.
#pragma once

#include "base/containers/arena.h"
#include "binary/module.h"

enum name_detail {
    NAME_INLINES = 1 << 0,
    NAME_LINES = 1 << 1
};

struct source_frame {
    const char *function; // demangled; NULL if unknown
    const char *file;     // NULL if unknown
    uint32_t line;
};

struct description {
    // Innermost first, and at least one. The last is the enclosing symbol; the others are inlined.
    const struct source_frame *frames;
    uint32_t frame_count;
    bool is_reused; // a perf map gives the address other names too, so this one may be wrong
    // The symbol, in the module's offsets. For stripped code, the unwind entry; else size is 0.
    uint64_t start, size;
    uint64_t link_address; // of the offset asked for, as the ELF file counts; else the offset
};

// Describes each offset. `detail` is a set of enum name_detail; DWARF is opened only if it is not
// 0. A large request is spread over `workers`, which may be NULL. The frames go to `arena`: a
// live profile describes a module again and again, so the module must not keep them.
void module_describe(struct module *module, const uint64_t *offsets, size_t count, unsigned detail,
                     struct workers *workers, struct arena *arena,
                     struct description *descriptions);

// The mangled form of a name, given the very pointer that module_describe gave; or NULL.
const char *module_linkage_name(struct module *module, const char *shown);
// An offset as the ELF file counts addresses; the offset itself where there is no such file.
uint64_t module_link_address(struct module *module, uint64_t offset);

// Whether module_function_span can succeed.
bool module_has_function_spans(struct module *module);
// The offsets around this one that lie in the same function, and agree on `is_reused`. False if it
// lies in none, and for the kernel while its symbols are not loaded: they are too slow to wait for.
bool module_function_span(struct module *module, uint64_t offset, uint64_t *start, uint64_t *end);

// These load what module_describe will need, ahead of time.
void module_load_symbols(struct module *module);
void module_load_debug_info(struct module *module, unsigned detail, struct workers *workers);

// Why some of its addresses have no name and what to install or pass, or NULL if nothing would
// help.
const char *module_naming_advice(struct module *module);

// How many bytes of executable segment its ELF file has from this offset on; 0 if none.
uint64_t module_text_after(struct module *module, uint64_t offset);

// The machine code at these offsets and its ELF machine, or NULL.
const uint8_t *module_code(struct module *module, uint64_t offset, uint64_t size,
                           uint16_t *machine);
