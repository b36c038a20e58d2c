// A location by name: its function, its inline frames and their lines.
#pragma once

#include "binary/describe.h"
#include "profile/function.h"
#include "stream/stacks.h"

struct frame {
    const struct function *function;
    const char *file; // NULL if unknown
    uint32_t line;
};

struct place {
    const struct frame *frames; // innermost first; all but the last are inlined
    uint32_t frame_count;
    bool is_reused;         // as in struct description
    uint64_t link_address;  // the location's, as the ELF file counts
    uint64_t symbol_offset; // the location's distance from the start of its symbol
};

static inline const struct function *place_symbol(const struct place *place) {
    return place->frames[place->frame_count - 1].function;
}

// Gives the function that is to stand for `like`. Its name lives as long as its module if
// `is_the_modules`, and otherwise only during the call.
struct function_keeper {
    const struct function *(*keep)(void *context, struct function like, bool is_the_modules);
    void *context;
};

// For a location that is no code.
const struct description *marker_description(void);
// The place has room for the description's frames.
void place_fill(struct place *place, const struct location *location,
                const struct description *description, struct function_keeper keeper);

// For any thread. The functions are in the arena too: they have no id, label or other spelling,
// and do not compare as pointers. `detail` is a set of enum name_detail.
struct place place_alone(const struct location *location, unsigned detail, struct arena *arena);
