#include "base/containers/sort.h"

#include <assert.h>

#include "base/cursor.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

// Items are copied word by word, which for a few words is quicker than a call.
static void sort_by_digit(const uint8_t *from, uint8_t *to, size_t count, size_t size,
                          unsigned shift) {
    const uint8_t *end = from + count * size;
    size_t next[DIGITS + 1] = {0};
    for (const uint8_t *item = from; item < end; item += size)
        next[(load_u64(item) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (const uint8_t *item = from; item < end; item += size) {
        uint8_t *place = to + next[(load_u64(item) >> shift) % DIGITS]++ * size;
        memcpy(place, item, 2 * sizeof(uint64_t));
        if (size > 2 * sizeof(uint64_t))
            memcpy(place + 2 * sizeof(uint64_t), item + 2 * sizeof(uint64_t), sizeof(uint64_t));
    }
}

// A radix sort, which passes over the bytes in which no keys differ.
void sort_by_first_word(void *items, size_t count, size_t size) {
    assert(size == 2 * sizeof(uint64_t) || size == 3 * sizeof(uint64_t));
    uint8_t *from = items;
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        uint64_t before = load_u64(from + (i - 1) * size), key = load_u64(from + i * size);
        varying |= before ^ key;
        sorted &= before <= key;
    }
    if (sorted)
        return;
    AUTO_FREE uint8_t *spare = mem_resize(NULL, count, size);
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        uint8_t *to = from == items ? spare : items;
        sort_by_digit(from, to, count, size, shift);
        from = to;
    }
    if (from != items)
        memcpy(items, from, count * size);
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
