// Adds samples up in a profile's entries. A worker does so, a block at a time and in their order,
// while the reading thread fills the next block.
#pragma once

#include "base/containers/map.h"
#include "profile/entry.h"
#include "profile/names.h"
#include "profile/timeline.h"

// A sample on its way to its entry.
struct addition {
    struct entry_key key;
    struct weights weights;
    uint64_t time;
    bool is_wait;
};

enum {
    ADDITIONS_PER_BLOCK = 4096
};

struct stored_detail {
    struct entry_detail detail;
};

// Where the table's results go.
struct entry_sink {
    entry_vec *entries;
    moment_vec *moments; // this and the next are NULL if they are not wanted
    struct timeline *timeline;
    struct names *names; // is asked for the names of each new entry
    struct workers *workers;
    bool has_branches; // and so for the names of their targets
    bool live;
};

struct entry_table {
    struct entry_sink sink;
    struct map details;       // an entry's `detail` is a position in it, plus 1
    struct addition *filling; // a block
    size_t filled;

    struct task task; // while it runs, the rest is its own
    struct addition *applying;
    size_t to_apply;
    struct hash_index index;
    size_t wanted; // the names of the entries before this were asked for
};

void entry_table_init(struct entry_table *table, struct entry_sink sink);
void entry_table_deinit(struct entry_table *table);

uint32_t entry_table_intern_detail(struct entry_table *table, const struct entry_detail *detail);
const struct entry_detail *entry_table_detail(const struct entry_table *table, uint32_t detail);

// To be filled in place. It counts once entry_table_commit is called.
static inline struct addition *entry_table_next(struct entry_table *table) {
    return &table->filling[table->filled];
}

// For entry_table_commit.
void entry_table_hand_over(struct entry_table *table);

// Unless it is live, the sink's entries, moments and names may be in a worker's hands
// from here until entry_table_settle.
static inline void entry_table_commit(struct entry_table *table) {
    if (++table->filled == ADDITIONS_PER_BLOCK)
        entry_table_hand_over(table);
}

// Brings the entries up to date, and asks for their names.
void entry_table_settle(struct entry_table *table);
// After entries were dropped or their keys changed. The first `named` ones have their names.
void entry_table_reindex(struct entry_table *table, size_t named);
