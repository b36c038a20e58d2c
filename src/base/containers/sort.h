// Sorts by a number first, in linear time, and compares only the items whose numbers are equal.
#pragma once

#include "base/memory.h"

struct keyed {
    uint64_t key;
    union {
        const void *item;
        uint64_t number;
    };
};

// For items of two or three 64-bit words. Lowest first; equal keys keep their order.
void sort_by_first_word(void *items, size_t count, size_t size);

static inline void sort_keyed(struct keyed *items, size_t count) {
    sort_by_first_word(items, count, sizeof *items);
}

// Orders each stretch of equal keys. `compare` gets two `struct keyed`.
void sort_ties(struct keyed *items, size_t count,
               int (*compare)(const void *left, const void *right, void *context), void *context);
