#include "base/containers/sort.h"

#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count,
                          unsigned shift) {
    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

// A radix sort, which passes over the bytes in which no keys differ.
void sort_keyed(struct keyed *items, size_t count) {
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;
    AUTO_FREE struct keyed *spare = mem_resize(NULL, count, sizeof *spare);
    struct keyed *from = items, *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(from, to, count, shift);
        from = to;
        to = from == items ? spare : items;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
}

void sort_ties(struct keyed *items, size_t count,
               int (*compare)(const void *left, const void *right, void *context), void *context) {
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && items[end].key == items[start].key)
            end++;
        if (end - start > 1)
            qsort_r(items + start, end - start, sizeof *items, compare, context);
    }
}
