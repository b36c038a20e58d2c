#include "stream/function_map.h"

#include "base/containers/arena.h"
#include "base/containers/map.h"
#include "base/threads/workers.h"
#include "binary/describe.h"

enum {
    LARGEST_MAPPED = 256 << 20, // of a mapping; the rest has no entries
    LARGEST_FILLED = 1 << 20    // on either side of an address
};

struct known_map {
    struct function_map_key key;
    struct function_map *map;
};

struct function_maps {
    pthread_mutex_t lock;
    struct map known;
    struct arena arena; // its large blocks get huge pages, and entries are read at random
};

static size_t page_count(struct function_map_key key) {
    return key.size / FUNCTION_PAGE_BYTES + 1;
}

struct function_maps *function_maps_create(void) {
    struct function_maps *maps = NEW(struct function_maps);
    pthread_mutex_init(&maps->lock, NULL);
    maps->known = MAP_OF(struct known_map, key);
    return maps;
}

void function_maps_destroy(struct function_maps *maps) {
    if (!maps)
        return;
    arena_deinit(&maps->arena);
    map_deinit(&maps->known);
    pthread_mutex_destroy(&maps->lock);
    free(maps);
}

struct function_map_key function_map_key_of(const struct mapping *mapping, uint8_t cpumode) {
    return (struct function_map_key){mapping->module, mapping->offset,
                                     min_u64(mapping->end - mapping->start, LARGEST_MAPPED),
                                     cpumode};
}

struct function_map *function_maps_get(struct function_maps *maps, struct function_map_key key) {
    HOLD_LOCK(&maps->lock);
    struct known_map *known = map_upsert(&maps->known, &key, NULL);
    if (!known->map) {
        known->map =
            arena_alloc(&maps->arena, sizeof *known->map + page_count(key) * sizeof(void *));
        known->map->key = key;
        known->map->owner = maps;
    }
    return known->map;
}

static function_entry *entry_to_fill(struct function_map *map, uint64_t distance) {
    function_entry *entry = function_map_entry(map, distance);
    if (entry)
        return entry;
    HOLD_LOCK(&map->owner->lock);
    if (!function_map_entry(map, distance))
        map->pages[distance / FUNCTION_PAGE_BYTES] =
            arena_alloc(&map->owner->arena, FUNCTION_PAGE_ENTRIES * sizeof *entry);
    return function_map_entry(map, distance);
}

// A grain is the function's that holds its first byte.
static void fill(struct function_map *map, uint64_t start, uint64_t end, uint32_t location) {
    for (uint64_t at = round_up(start, FUNCTION_GRAIN); at < end; at += FUNCTION_GRAIN) {
        uint32_t bytes = (uint32_t)min_u64(end - at, FUNCTION_GRAIN);
        atomic_store_explicit(entry_to_fill(map, at), (location + 1) * FUNCTION_GRAIN + bytes - 1,
                              memory_order_release);
    }
}

uint32_t function_map_look_up(struct function_map *map, struct stacks *stacks, uint64_t distance) {
    const struct function_map_key *key = &map->key;
    uint32_t location = function_entry_read(
        distance < key->size ? function_map_entry(map, distance) : NULL, distance);
    uint64_t offset = key->offset + distance, start, end;
    if (location != NO_LOCATION || !module_function_span(key->module, offset, &start, &end))
        return location;
    location = stacks_intern_location(
        stacks, &(struct location){key->module, start, LOCATION_EXACT, (uint32_t)key->cpumode});
    if (distance < key->size)
        fill(map, distance - min_u64(distance, min_u64(offset - start, LARGEST_FILLED)),
             min_u64(distance + min_u64(end - offset, LARGEST_FILLED), key->size), location);
    return location;
}
