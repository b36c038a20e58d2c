// Adds samples up on all workers at once, in any order, and yet gives entries in the order of their
// first samples, so that no result depends on the number of workers.
//
// Each worker has a small table of its own, which takes nearly all samples without a lock. When it
// is full it is emptied into shared tables, of which a key's hash chooses one. Every entry keeps
// the lowest rank of its samples, by which all are sorted in the end. All of a key but its stack
// seldom changes, and is one number here, so that an entry fills just one cache line.
#pragma once

#include "profile/entry.h"

struct entry_counts;

struct entry_counts *entry_counts_create(struct workers *workers);
void entry_counts_destroy(struct entry_counts *counts);
DEFINE_AUTO(entry_counts);

// Only that worker may call these two. The first gives the number for a key without a stack.
uint32_t entry_counts_context(struct entry_counts *counts, size_t worker,
                              const struct entry_key *key);
void entry_counts_add(struct entry_counts *counts, size_t worker, uint32_t context,
                      const struct stack_sample *samples, size_t count);
// Appends all entries. No worker may add any more.
void entry_counts_finish(struct entry_counts *counts, entry_vec *entries);
