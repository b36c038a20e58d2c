// The recordings in a folder, found by what they hold and not by their names.
#pragma once

#include "perfdata/read/reader.h"

struct listed_recording {
    char *name;
    int64_t modified;
    uint64_t samples, bytes;
    owned_string_vec command_line;
    bool truncated;
};

struct inventory {
    VEC(struct listed_recording) recordings; // by name
};

#define AUTO_INVENTORY CLEANUP(inventory_deinit)

// A recording that cannot be read is left out, with a note. `force` is as for input_open.
MUST_USE struct error *inventory_take(const char *folder, bool force, struct notes *notes,
                                      struct inventory *inventory);
void inventory_deinit(struct inventory *inventory);
