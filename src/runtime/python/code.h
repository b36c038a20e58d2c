// The names and lines of a process's code objects, remembered by address.
//
// A code object never changes, but it may be freed, and another be made at its address, even with
// its strings where the old ones were. So nothing is trusted from one stop of the process to the
// next: what is saved is reading an object twice in one stack, and decoding the same lines again.
#pragma once

#include "base/containers/map.h"
#include "base/containers/string_pool.h"
#include "runtime/python/layout.h"
#include "runtime/python/lines.h"

struct python_code {
    uint64_t address;
    const char *file, *name;
    uint32_t first_line;
    python_line_vec lines;

    // code.c's own.
    uint64_t table_hash;
    uint64_t read_at_stop;
};

struct python_codes {
    const struct python_layout *layout;
    uint64_t code_type; // the address of PyCode_Type, once it was seen
    uint64_t stop;      // the caller adds 1 whenever the process may have run
    struct map by_address;
    struct string_pool names;
};

void python_codes_init(struct python_codes *codes, const struct python_layout *layout);
void python_codes_deinit(struct python_codes *codes);

// NULL if there is no code object at the address. Valid until the next call.
const struct python_code *python_code_at(struct python_codes *codes,
                                         const struct remote_memory *memory, uint64_t address);
