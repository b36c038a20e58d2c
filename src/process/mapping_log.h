// Mappings that are often added and seldom looked for, as a value. Adding one only appends it; most
// processes end before theirs are ever put in order.
#pragma once

#include "base/containers/map.h"
#include "process/mapping_tree.h"

// All zeroes is empty. As with trees, one thread changes logs and any may search them.
struct mapping_log {
    struct log_block *newest;
    uint32_t in_newest; // the entries after so many belong to a copy
    uint32_t length;
    struct mapping_tree *sorted; // all that came before
};

// For a copy of the struct.
void mapping_log_retain(const struct mapping_log *log);
void mapping_log_release(const struct mapping_log *log);

void mapping_log_add(struct mapping_log *log, const struct mapped_part *added);
// Moves all entries into `sorted`.
void mapping_log_sort(struct mapping_log *log);
// The latest mapping that holds the address, or NULL. Later ones may cover other parts of it.
const struct mapping *mapping_log_find(const struct mapping_log *log, uint64_t address);
// Adds the modules of all entries, even covered ones, to a MODULE_SET.
void mapping_log_add_modules(const struct mapping_log *log, struct map *set);
