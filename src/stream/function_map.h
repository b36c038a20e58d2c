// Finds the function of an address in two loads, where a profile needs nothing finer.
//
// A compiler is sampled at 170,000 addresses, but in 11,000 functions. A map has an entry for each
// 16 bytes of one mapping, and the first sample in a function fills all of its entries. So symbols
// are searched once for each function, whichever worker and process come to it. Any thread may read
// and fill a map: all that could write to an entry write the same.
#pragma once

#include <stdatomic.h>

#include "process/space.h"
#include "stream/stacks.h"

#define NO_LOCATION UINT32_MAX

enum {
    FUNCTION_GRAIN = 16,
    FUNCTION_PAGE_ENTRIES = 1024,
    FUNCTION_PAGE_BYTES = FUNCTION_GRAIN * FUNCTION_PAGE_ENTRIES
};

// A location plus 1, or 0; and below it, how many bytes of the grain are its function's, less 1.
typedef _Atomic(uint32_t) function_entry;

struct function_map {
    struct function_map_key {
        struct module *module;
        uint64_t offset, size, cpumode;
    } key;
    struct function_maps *owner;
    _Atomic(function_entry *) pages[];
};

struct function_maps;

struct function_maps *function_maps_create(void);
void function_maps_destroy(struct function_maps *maps);

struct function_map_key function_map_key_of(const struct mapping *mapping, uint8_t cpumode);
struct function_map *function_maps_get(struct function_maps *maps, struct function_map_key key);

// `distance` counts from the start of the mapping, and is below key.size. The result may be NULL.
static inline function_entry *function_map_entry(struct function_map *map, uint64_t distance) {
    function_entry *page =
        atomic_load_explicit(&map->pages[distance / FUNCTION_PAGE_BYTES], memory_order_acquire);
    return page ? page + distance % FUNCTION_PAGE_BYTES / FUNCTION_GRAIN : NULL;
}

// The location that stands for the function, if that is known already. `distance` may be off by a
// multiple of the grain.
static inline uint32_t function_entry_read(function_entry *entry, uint64_t distance) {
    uint32_t value = entry ? atomic_load_explicit(entry, memory_order_acquire) : 0;
    return distance % FUNCTION_GRAIN <= value % FUNCTION_GRAIN ? value / FUNCTION_GRAIN - 1
                                                               : NO_LOCATION;
}

// The same for any distance, also beyond key.size, after searching the module's symbols if need be.
uint32_t function_map_look_up(struct function_map *map, struct stacks *stacks, uint64_t distance);
