// Groups a profile's entries into the rows of a report.
#pragma once

#include "profile/profile.h"

enum sort_key {
    SORT_COMM,
    SORT_PID,
    SORT_TID,
    SORT_CPU,
    SORT_HOST,
    SORT_DSO,
    SORT_SYMBOL,
    SORT_SRCLINE,
    SORT_SRCFILE,
    SORT_DSO_FROM,
    SORT_DSO_TO,
    SORT_SYMBOL_FROM,
    SORT_SYMBOL_TO,
    SORT_MISPREDICT,
    SORT_DATA_ADDRESS,
    SORT_MEMORY_LEVEL,
    SORT_WEIGHT,
    SORT_KEY_COUNT
};

struct sort_keys {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
};

MUST_USE struct error *sort_key_parse(const char *word, enum sort_key *key);
bool sort_keys_have(const struct sort_keys *keys, enum sort_key key);
// Adds the keys of a list such as "comm,dso,sym" that are not there yet.
MUST_USE struct error *sort_keys_parse(struct sort_keys *keys, const char *list);
// Adds to the options what the keys need.
void sort_keys_prepare(const struct sort_keys *keys, struct profile_options *options);
const char *sort_key_name(enum sort_key key);  // "sym": the JSON member
const char *sort_key_title(enum sort_key key); // "Symbol": the column's heading

struct rows_options {
    struct sort_keys keys;
    uint32_t event;       // the first of those that are shown side by side
    uint32_t event_count; // 1, or more for a group
    bool children;        // callers get rows too, and rows are ordered by their children
    // If set, only the entries for which it holds; `total` is then theirs.
    bool (*keep)(void *context, const struct entry *entry);
    void *keep_context;
};

struct row {
    const char **cells;              // one text for each key; a symbol comes without its [.]
    struct weights *self, *children; // one of each for each event
    const struct function *function; // NULL unless a key is a symbol
    const struct function *branch_target;
    bool only_inlined;         // its function is never a symbol of its own
    const struct entry *entry; // the first that counts for it
    uint32_t id;               // rows.c's own
};

struct rows {
    const struct profile *profile;
    struct rows_options options;
    VEC(struct row) rows;  // heaviest first
    struct weights *total; // for each event: what shares are shares of
    struct rows_index *index;
};

struct rows *rows_create(const struct profile *profile, const struct rows_options *options);
void rows_destroy(struct rows *rows);
DEFINE_AUTO(rows);

// The row with the same cells as one of other rows with the same keys, or NULL.
const struct row *rows_find(struct rows *rows, const struct row *like);

// Shares are of scaled periods, so they stay right when an event was multiplexed.
static inline double weights_percent(const struct weights *part, const struct weights *whole) {
    return whole->scaled ? 100.0 * (double)part->scaled / (double)whole->scaled : 0;
}
