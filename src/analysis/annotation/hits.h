// The addresses in one function that samples and their return addresses fell on.
#pragma once

#include "analysis/annotation/annotation.h"

struct hit {
    uint64_t offset; // in the module; for a return address, the last byte of the call
    struct code_cost cost;
    bool exact; // an instruction is known to start here
};

typedef VEC(struct hit) hit_vec;

// By offset. In a recursion, a sample counts once: for its innermost frame in the function.
hit_vec hits_collect(const struct rows *rows, const struct function *function);

// The function itself, or the heaviest symbol that it was inlined into. NULL if it is no code.
const struct function *enclosing_symbol(const struct rows *rows, const struct function *function);

// The entry is of the rows' first event, and passes their filter.
static inline bool rows_include(const struct rows *rows, const struct entry *entry) {
    const struct rows_options *options = &rows->options;
    return entry->key.event == options->event &&
           (!options->keep || options->keep(options->keep_context, entry));
}

// The innermost position of the function, or the path's depth if it has none.
static inline uint32_t path_position(const struct path *path, const struct function *function) {
    uint32_t at = 0;
    while (at < path->depth && path->functions[at] != function->id)
        at++;
    return at;
}
