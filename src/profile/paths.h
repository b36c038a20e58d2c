// Spells stacks as paths of function ids, and keeps each path once. Workers find the paths, which
// are then numbered in the order of the entries.
#pragma once

#include "base/threads/shared_set.h"
#include "profile/entry.h"
#include "profile/names.h"

// Set the first two members, and leave the rest zero.
struct path_table {
    path_vec *paths;
    struct workers *workers;
    struct shared_set known;
    struct speller *spellers; // one for each worker
};

// Forgets all paths. The table can be used again.
void path_table_clear(struct path_table *table);

// Gives each entry from `first` on its path. Their names must have been resolved.
void paths_assign(struct path_table *table, const struct names *names, entry_vec *entries,
                  size_t first);
// The same for all entries at once, in half the memory: each stack is freed as its path is made,
// and an entry keeps only its sampled location. No one else may have stacks in that table.
void paths_replace_stacks(struct path_table *table, const struct names *names,
                          struct stacks *stacks, entry_vec *entries);
