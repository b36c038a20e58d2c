#include "base/containers/sort.h"

#include <assert.h>

#include "base/cursor.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    FEW = 48 // items, for which counting digits is not worth it
};

// Items are copied word by word, which for a few words is quicker than a call.
static inline void copy_item(uint8_t *to, const uint8_t *from, size_t size) {
    memcpy(to, from, 2 * sizeof(uint64_t));
    if (size > 2 * sizeof(uint64_t))
        memcpy(to + 2 * sizeof(uint64_t), from + 2 * sizeof(uint64_t), sizeof(uint64_t));
}

static void sort_by_digit(const uint8_t *from, uint8_t *to, size_t count, size_t size,
                          unsigned shift) {
    const uint8_t *end = from + count * size;
    size_t next[DIGITS + 1] = {0};
    for (const uint8_t *item = from; item < end; item += size)
        next[(load_u64(item) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (const uint8_t *item = from; item < end; item += size)
        copy_item(to + next[(load_u64(item) >> shift) % DIGITS]++ * size, item, size);
}

static void sort_few(uint8_t *items, size_t count, size_t size) {
    uint8_t held[3 * sizeof(uint64_t)];
    for (uint8_t *next = items + size; next < items + count * size; next += size) {
        uint8_t *place = next;
        copy_item(held, next, size);
        for (; place > items && load_u64(place - size) > load_u64(held); place -= size)
            copy_item(place, place - size, size);
        copy_item(place, held, size);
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
    if (count <= FEW) {
        sort_few(items, count, size);
        return;
    }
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
