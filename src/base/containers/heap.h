// A binary heap in a VEC, whose first item comes before all others.
#pragma once

#include "base/containers/vec.h"

// Defines the type NAME, and NAME_push, NAME_replace_first and NAME_pop. `is_before` takes two
// items. NOLINTBEGIN(bugprone-macro-parentheses): `name` is a type
#define DEFINE_HEAP(name, type, is_before)                                                         \
    typedef VEC(type) name;                                                                        \
                                                                                                   \
    static inline void name##_push(name *heap, type item) {                                        \
        size_t at = heap->count;                                                                   \
        vec_push(heap, item);                                                                      \
        for (; at && is_before(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2)                \
            heap->items[at] = heap->items[(at - 1) / 2];                                           \
        heap->items[at] = item;                                                                    \
    }                                                                                              \
                                                                                                   \
    static inline void name##_replace_first(name *heap, type item) {                               \
        type *items = heap->items;                                                                 \
        size_t at = 0, count = heap->count;                                                        \
        for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {                    \
            child += child + 1 < count && is_before(items[child + 1], items[child]);               \
            if (!is_before(items[child], item))                                                    \
                break;                                                                             \
            items[at] = items[child];                                                              \
        }                                                                                          \
        items[at] = item;                                                                          \
    }                                                                                              \
                                                                                                   \
    static inline void name##_pop(name *heap) {                                                    \
        heap->count--;                                                                             \
        name##_replace_first(heap, heap->items[heap->count]);                                      \
    }
// NOLINTEND(bugprone-macro-parentheses)
