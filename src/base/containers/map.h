// A hash map of structs that begin with their key. Keys are compared as bytes, so they must have
// no padding. Items lie side by side in the order of insertion, which keeps output repeatable.
#pragma once

#include "base/containers/hash.h"

struct map {
    void *items;
    size_t count, capacity;
    size_t item_size, key_size;
    struct hash_index index;
};

// An empty map of `type`, whose first member is `key`.
#define MAP_OF(type, key)                                                                          \
    ((struct map){.item_size = sizeof(type), .key_size = sizeof(__typeof__(((type *)0)->key))})

#define MAP_EACH(type, item, map)                                                                  \
    for (__typeof__(type) *(item) = (map)->items;                                                  \
         (item) && (item) < (type *)(map)->items + (map)->count; (item)++)

// Pointers to items last until the next insertion or removal.
void *map_find(const struct map *map, const void *key);
// Finds the item or adds one that is zero but for its key. `added` may be NULL.
void *map_upsert(struct map *map, const void *key, bool *added);
// The last item takes the place of the removed one.
void map_remove(struct map *map, const void *key);
// Leaves an empty map of the same type.
void map_deinit(struct map *map);

static inline void *map_at(const struct map *map, size_t position) {
    return (char *)map->items + position * map->item_size;
}

static inline uint32_t map_position(const struct map *map, const void *item) {
    return (uint32_t)((size_t)((const char *)item - (const char *)map->items) / map->item_size);
}
