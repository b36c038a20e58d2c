#include "base/containers/map.h"

#include "base/containers/vec.h"
#include "base/cursor.h"

// Most keys are a few words, for which calling the general hash and memcmp costs more than the
// search.
static inline uint64_t hash_key(const struct map *map, const uint8_t *key) {
    if (map->key_size % sizeof(uint64_t))
        return map->key_size == sizeof(uint32_t) ? hash_u64(load_u32(key))
                                                 : hash_bytes(key, map->key_size);
    uint64_t hash = 0;
    for (size_t at = 0; at < map->key_size; at += sizeof hash)
        hash = hash_u64(hash ^ load_u64(key + at));
    return hash;
}

static inline bool same_key(const struct map *map, const uint8_t *a, const uint8_t *b) {
    if (map->key_size % sizeof(uint64_t))
        return map->key_size == sizeof(uint32_t) ? load_u32(a) == load_u32(b)
                                                 : memcmp(a, b, map->key_size) == 0;
    uint64_t difference = 0;
    for (size_t at = 0; at < map->key_size; at += sizeof difference)
        difference |= load_u64(a + at) ^ load_u64(b + at);
    return !difference;
}

static inline void *find_hashed(const struct map *map, const void *key, uint64_t hash) {
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&map->index, &probe)) {
        void *item = map_at(map, probe.position);
        if (same_key(map, item, key))
            return item;
    }
    return NULL;
}

void *map_find(const struct map *map, const void *key) {
    return find_hashed(map, key, hash_key(map, key));
}

void *map_upsert(struct map *map, const void *key, bool *added) {
    uint64_t hash = hash_key(map, key);
    void *item = find_hashed(map, key, hash);
    if (added)
        *added = !item;
    if (item)
        return item;
    if (map->count == map->capacity)
        map->items = vec_grow(map->items, &map->capacity, map->count + 1, map->item_size);
    hash_index_add(&map->index, hash, map->count);
    item = memset(map_at(map, map->count++), 0, map->item_size);
    return memcpy(item, key, map->key_size);
}

void map_remove(struct map *map, const void *key) {
    uint64_t hash = hash_key(map, key);
    void *item = find_hashed(map, key, hash);
    if (!item)
        return;
    hash_index_remove(&map->index, hash, map_position(map, item));
    void *last = map_at(map, --map->count);
    if (item == last)
        return;
    uint64_t last_hash = hash_key(map, last);
    hash_index_remove(&map->index, last_hash, map->count);
    hash_index_add(&map->index, last_hash, map_position(map, item));
    memcpy(item, last, map->item_size);
}

void map_deinit(struct map *map) {
    free(map->items);
    hash_index_deinit(&map->index);
    *map = (struct map){.item_size = map->item_size, .key_size = map->key_size};
}
