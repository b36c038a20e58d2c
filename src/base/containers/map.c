#include "base/containers/map.h"

#include "base/containers/vec.h"

static void *find_hashed(const struct map *map, const void *key, uint64_t hash) {
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&map->index, &probe)) {
        void *item = map_at(map, probe.position);
        if (memcmp(item, key, map->key_size) == 0)
            return item;
    }
    return NULL;
}

void *map_find(const struct map *map, const void *key) {
    return find_hashed(map, key, hash_bytes(key, map->key_size));
}

void *map_upsert(struct map *map, const void *key, bool *added) {
    uint64_t hash = hash_bytes(key, map->key_size);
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
    uint64_t hash = hash_bytes(key, map->key_size);
    void *item = find_hashed(map, key, hash);
    if (!item)
        return;
    hash_index_remove(&map->index, hash, map_position(map, item));
    void *last = map_at(map, --map->count);
    if (item == last)
        return;
    uint64_t last_hash = hash_bytes(last, map->key_size);
    hash_index_remove(&map->index, last_hash, map->count);
    hash_index_add(&map->index, last_hash, map_position(map, item));
    memcpy(item, last, map->item_size);
}

void map_deinit(struct map *map) {
    free(map->items);
    hash_index_deinit(&map->index);
    *map = (struct map){.item_size = map->item_size, .key_size = map->key_size};
}
