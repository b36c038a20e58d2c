// A growable array of any type. All zeroes is an empty one.
#pragma once

#include <string.h>

#include "base/memory.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(const char *) string_vec;

// `items` is the first member, so any VEC can be freed at the end of its scope.
#define AUTO_VEC AUTO_FREE

#define vec_reserve(vec, wanted)                                                                   \
    ((wanted) > (vec)->capacity                                                                    \
         ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity, wanted,                  \
                                          sizeof(__typeof__(*(vec)->items))))                      \
         : (void)0)

// The value may be a compound literal, commas and all, but must not refer into the array.
#define vec_push(vec, ...)                                                                         \
    (vec_reserve(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count] = (__VA_ARGS__)),       \
     (void)(vec)->count++)

// Sets the count. New items are zeroed.
#define vec_resize(vec, wanted)                                                                    \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        vec_reserve(vec, wanted_);                                                                 \
        if (wanted_ > (vec)->count)                                                                \
            memset((vec)->items + (vec)->count, 0,                                                 \
                   (wanted_ - (vec)->count) * sizeof(__typeof__(*(vec)->items)));                  \
        (vec)->count = wanted_;                                                                    \
    } while (0)

// Gives back the room for more items, of an array that is complete and long-lived.
#define vec_trim(vec)                                                                              \
    ((vec)->capacity > (vec)->count                                                                \
         ? (void)((vec)->items = mem_resize((vec)->items, (vec)->capacity = (vec)->count,          \
                                            sizeof(__typeof__(*(vec)->items))))                    \
         : (void)0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((vec)->items), (void)memset(vec, 0, sizeof *(vec)))

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1                                                                              \
         ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare)           \
         : (void)0)

// `item` points at each item in turn.
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *(item) = (vec)->items;                                         \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t wanted,
                                                size_t item_size);
