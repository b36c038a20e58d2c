// A function of a profile: what a row, a box of a flame graph or a frame of a stack stands for.
#pragma once

#include "binary/module.h"

enum function_kind {
    FUNCTION_SYMBOL,
    FUNCTION_INLINED,
    FUNCTION_STRIPPED, // one FDE of stripped code: "libfoo.so+0x1a40"
    FUNCTION_UNKNOWN,  // one bare address: "0x00007f12a4c01234"
    FUNCTION_MARKER    // no code at all: "[stack copy too short]", "[blocked]"
};

// Each exists once, so they compare as pointers. Their names do not tell them apart: overloads,
// instances of a Rust generic and static functions of different files share one.
struct function {
    const char *name;         // as perf spells it, for programs: JSON's `sym`, csv, `script`
    const char *label;        // for people; see labels.h
    const char *linkage_name; // the mangled name, or NULL
    const char *const *aliases;
    struct module *module;
    // In the module; size may be 0. JIT code that was compiled twice, PLT stubs and inlined
    // functions have those of the first symbol in which they were seen.
    uint64_t start, size;
    enum function_kind kind;
    uint8_t cpumode;
    uint32_t alias_count;
    uint32_t id; // below names_function_count; the same in every run
};

// Whether the text is one of its spellings: name, label, mangled name, signature or an alias.
bool function_is_called(const struct function *function, const char *text);
// perf's letter in "[k] schedule".
char function_mode_letter(const struct function *function);
