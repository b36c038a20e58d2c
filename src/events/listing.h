// The events that this machine really offers.
#pragma once

#include "base/notes.h"
#include "target/kernel.h"

// In the order in which they are listed.
enum listing_kind {
    LISTING_HARDWARE,
    LISTING_SOFTWARE,
    LISTING_TOOL,
    LISTING_CACHE,
    LISTING_PMU,
    LISTING_VENDOR,
    LISTING_SYNTAX, // not an event, but a way to write one
    LISTING_TRACEPOINT,
    LISTING_KIND_COUNT
};

// "hw", "sw", "tracepoint" and so on.
const char *listing_kind_word(enum listing_kind kind);

struct listing_entry {
    enum listing_kind kind;
    const char *name, *alias; // the alias may be NULL
    const char *description;  // or NULL
};

// All zeroes is an empty one.
struct listing {
    VEC(struct listing_entry) entries;
    struct string_pool texts;
};

#define AUTO_LISTING CLEANUP(listing_deinit)
void listing_deinit(struct listing *listing);

// Drops the entries that are not of this PMU, such as "cpu", "software", "tracepoint" or "msr".
void listing_keep_pmu(struct listing *listing, const struct kernel *kernel, const char *pmu);

// A pattern is the word for a kind, a glob, or a part of a name; none means everything. `notes`
// tells why a kind that was asked for is missing. Tracepoints are described only `with_fields`.
void listing_fill(struct listing *listing, const struct kernel *kernel, const string_vec *patterns,
                  bool with_fields, struct notes *notes);
