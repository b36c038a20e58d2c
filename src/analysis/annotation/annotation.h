// One function's samples, by instruction and by source line. A sample counts as `self` where it was
// taken, and as `calls` on the call instruction of each function that was on its stack.
#pragma once

#include "analysis/annotation/disassembler.h"
#include "analysis/annotation/source_file.h"
#include "analysis/rows.h"

#define NO_INDEX UINT32_MAX

struct annotate_options {
    bool intel_syntax, no_inline;
    struct source_search sources;
};

struct code_cost {
    struct weights self;
    struct weights calls; // of what was called from here
};

struct annotated_file {
    const char *path;
    struct source_file source;
};

struct annotated_line {
    uint32_t file, number;
    const char *inlined; // the function that it belongs to, if that was inlined here; else NULL
    struct code_cost cost;
};

struct instruction {
    uint64_t offset, address; // in the module, and the ELF virtual address
    struct code_cost cost;
    const char *text; // NULL where there is no disassembly
    const uint8_t *bytes;
    uint32_t size;
    uint32_t line;                     // in annotation.lines, or NO_INDEX
    const struct source_frame *frames; // innermost first
    uint32_t frame_count;
    enum flow flow;
    bool has_target, is_target;
    uint64_t target;           // an address
    uint64_t slot, slot_since; // see struct decoded
    uint32_t target_index;     // NO_INDEX unless it jumps within the function
    const char *target_name;   // of a target outside the function, or NULL
};

// It refers to nothing in the profile, so it outlasts the decay of a live one.
struct annotation {
    const char *name; // the function's label, for people
    const char *sym;  // its name as perf spells it, for programs
    const char *module, *event;
    struct code_cost cost;
    struct weights event_total;
    bool interpreted;  // its instructions stand for lines, and their addresses mean nothing
    bool disassembled; // if not, there is an instruction for each address hit
    VEC(struct instruction) instructions; // by address
    VEC(struct annotated_line) lines;     // by file and number
    VEC(struct annotated_file) files;     // the function's own first
    string_vec remarks;                   // what is missing or doubtful, and how to mend it
    struct string_pool strings;
    struct arena arena;
};

// Takes the event and the filter from `rows`. The function must be a symbol: see enclosing_symbol.
struct annotation *annotation_create(const struct rows *rows, const struct function *function,
                                     const struct annotate_options *options);
// An empty one of the same function, which a live profile has forgotten.
struct annotation *annotation_without_samples(const struct annotation *earlier);
void annotation_destroy(struct annotation *annotation);
DEFINE_AUTO(annotation);

// The line's text, or NULL.
const char *annotation_source(const struct annotation *annotation,
                              const struct annotated_line *line);

static inline uint64_t code_cost_sum(const struct code_cost *cost) {
    return cost->self.scaled + cost->calls.scaled;
}

static inline bool code_cost_any(const struct code_cost *cost) {
    return cost->self.samples || cost->calls.samples || code_cost_sum(cost);
}

static inline void code_cost_add(struct code_cost *sum, const struct code_cost *more) {
    weights_add(&sum->self, &more->self);
    weights_add(&sum->calls, &more->calls);
}
