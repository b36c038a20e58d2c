// Spells stacks as paths of function ids, and keeps each path once.
#pragma once

#include "profile/entry.h"
#include "profile/names.h"

// Set `paths`, and leave the rest zero.
struct path_table {
    path_vec *paths;
    struct arena arena;
    struct hash_index index;
};

// Forgets all paths. The table can be used again.
void path_table_clear(struct path_table *table);

// Gives each entry from `first` on its path. Their names must have been resolved.
void paths_assign(struct path_table *table, const struct names *names, struct workers *workers,
                  entry_vec *entries, size_t first);
