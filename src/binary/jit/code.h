// What a JIT has said about its code, in a perf map or a jitdump file.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/map.h"
#include "base/output.h"
#include "binary/jit/jitdump.h"
#include "binary/symbols/symbols.h"

struct jit_line {
    uint64_t distance; // from the start of the function
    const char *file;
    uint32_t line;
};

// What a jitdump has besides the symbol, at the same position.
struct jit_body {
    const uint8_t *code;
    struct bytes eh_frame;
    size_t first_line, line_count;
};

// All zeroes is empty. The parsers take a file piece by piece, as it grows.
struct jit_code {
    struct symbol_table table; // not indexed by the parsers
    struct arena arena;        // names and machine code
    range_vec reused;          // see perf_map_find_reused

    // From a jitdump only.
    VEC(struct jit_body) bodies;
    VEC(struct jit_load) loads;
    VEC(struct jit_line) lines;
    struct map by_index;
    size_t unclaimed_lines;          // at the end of `lines`: they belong to the next load
    struct bytes unclaimed_eh_frame; // so does this
    uint64_t next_offset, line_bias;
    uint16_t machine;
    bool has_header, swap, time_in_cycles;
};

// Both return how many bytes are done with. The rest is to be given again, with what follows it.
// Lines that make no sense are skipped and added to `bad_lines`. The text is changed.
size_t perf_map_parse(struct jit_code *code, struct output *text, size_t *bad_lines);
// A JIT frees code and puts other code there, but a perf map does not say when. This sets `reused`
// to the addresses that have more than one name, ready for ranges_find.
void perf_map_find_reused(struct jit_code *code);
// `damaged` is set if nothing more can be read.
size_t jitdump_parse(struct jit_code *code, struct bytes bytes, bool *damaged);

// The source line at an offset in the symbol, or NULL.
const struct jit_line *jit_code_line(const struct jit_code *code, const struct symbol *symbol,
                                     uint64_t offset);
void jit_code_deinit(struct jit_code *code);
