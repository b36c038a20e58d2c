// One worker's memory of which location, and which unwind rule, an address has.
#pragma once

#include "base/containers/map.h"
#include "process/catalog.h"
#include "stream/chains/untouched_pages.h"
#include "stream/function_map.h"
#include "stream/workspace.h"

enum {
    LOCATION_CACHE_BITS = 15,
    RULE_CACHE_BITS = 14,
    RECENT_MAPPINGS = 256
};

struct cached_location {
    uint64_t address;
    uint64_t tag_and_id; // 0 if unused
};

struct cached_rule {
    uint64_t address, tag;
    const struct unwind_rule *rule;
};

struct recent_mapping {
    uint64_t tag, start, size;
    struct function_map *functions;
};

struct address_cache {
    struct workspace *workspace;
    struct function_maps *functions; // NULL unless stream_options.by_function; not owned
    module_vec *new_hits;            // gets each module at its first hit; may be NULL
    struct map hits;
    struct untouched_pages untouched; // for unwind_sample

    // address_cache.c's own.
    uint32_t generation;
    const struct module *last_hit;
    struct cached_location *locations;
    struct map function_maps;
    struct recent_mapping recent[RECENT_MAPPINGS];
    struct cached_rule *rules;
    struct map answers;
};

// Where addresses are looked up: in one space, on one side of the kernel's boundary. What is known
// of an address in a file is kept under `tag`, and so outlasts changes to anonymous memory.
struct address_scope {
    const struct space *space;
    uint8_t cpumode;
    uint64_t tag, anonymous_tag;
};

// Above a location's id and its kind. Inverted, so that no tag is that of an unused slot.
static inline uint64_t address_tag(uint32_t version, bool anonymous, uint8_t cpumode) {
    return ~((uint64_t)version << 4 | (uint64_t)anonymous << 3 | cpumode) << (LOCATION_ID_BITS + 1);
}

static inline struct address_scope address_scope_of(const struct space *space, uint8_t cpumode) {
    return (struct address_scope){space, cpumode,
                                  address_tag(space_files_version(space), false, cpumode),
                                  address_tag(space_version(space), true, cpumode)};
}

static inline bool address_scope_has(const struct address_scope *scope, uint64_t tag) {
    return (tag == scope->tag) | (tag == scope->anonymous_tag);
}

void address_cache_init(struct address_cache *cache, struct workspace *workspace);
void address_cache_deinit(struct address_cache *cache);
// Call it before each run of lookups. True if the workspace's stacks were replaced since.
bool address_cache_refresh(struct address_cache *cache);

bool address_cache_has_hit(const struct address_cache *cache, const struct module *module);

// Only notes the module that holds the address as hit.
void address_cache_touch(struct address_cache *cache, const struct address_scope *scope,
                         uint64_t address);
// For address_cache_find: what its slot is to hold.
uint64_t address_cache_look_up(struct address_cache *cache, const struct address_scope *scope,
                               uint64_t address, bool is_return);

static inline struct cached_location *address_cache_slot(const struct address_cache *cache,
                                                         uint64_t tag, uint64_t address) {
    uint64_t mixed = (address + (tag >> 8)) * HASH_MULTIPLIER;
    return &cache->locations[mixed >> (64 - LOCATION_CACHE_BITS)];
}

static inline uint32_t address_cache_find(struct address_cache *cache,
                                          const struct address_scope *scope, uint64_t address,
                                          bool is_return) {
    const uint64_t id_mask = (UINT64_C(1) << LOCATION_ID_BITS) - 1;
    uint64_t kind = (uint64_t)is_return << LOCATION_ID_BITS;
    struct cached_location *slot = address_cache_slot(cache, scope->tag | kind, address);
    bool is_known =
        (slot->address == address) & address_scope_has(scope, (slot->tag_and_id & ~id_mask) ^ kind);
    if (__builtin_expect(!is_known, 0))
        *slot = (struct cached_location){address,
                                         address_cache_look_up(cache, scope, address, is_return)};
    return (uint32_t)(slot->tag_and_id & id_mask);
}

static inline struct recent_mapping *address_cache_recent(struct address_cache *cache, uint64_t tag,
                                                          uint64_t address) {
    return &cache->recent[hash_u64(tag + (address >> 24)) % RECENT_MAPPINGS];
}

// Where the address's function is noted, or NULL unless that is known at once.
static inline function_entry *address_cache_function_entry(struct address_cache *cache,
                                                           const struct address_scope *scope,
                                                           uint64_t address) {
    const struct recent_mapping *recent = address_cache_recent(cache, scope->tag, address);
    return address_scope_has(scope, recent->tag) && address - recent->start < recent->size
               ? function_map_entry(recent->functions, address - recent->start)
               : NULL;
}

// Sampled addresses are too many for the cache, so their function's entry is tried first.
static inline uint32_t address_cache_find_sampled(struct address_cache *cache,
                                                  const struct address_scope *scope,
                                                  uint64_t address) {
    uint32_t location =
        function_entry_read(address_cache_function_entry(cache, scope, address), address);
    return location != NO_LOCATION ? location : address_cache_find(cache, scope, address, false);
}

// Returns address_cache_function_entry.
static inline function_entry *address_cache_prefetch_sampled(struct address_cache *cache,
                                                             const struct address_scope *scope,
                                                             uint64_t address) {
    function_entry *entry = address_cache_function_entry(cache, scope, address);
    prefetch(entry ? (void *)entry : address_cache_slot(cache, scope->tag, address));
    return entry;
}

const struct unwind_rule *address_cache_look_up_rule(struct address_cache *cache,
                                                     const struct address_scope *scope,
                                                     uint64_t address, enum stack_end *why_not);

static inline struct cached_rule *address_cache_rule_slot(const struct address_cache *cache,
                                                          const struct address_scope *scope,
                                                          uint64_t address) {
    uint64_t mixed = (address + (scope->tag >> 8)) * HASH_MULTIPLIER;
    return &cache->rules[mixed >> (64 - RULE_CACHE_BITS)];
}

// As the other members of rule_source, and module_starts_thread.
const struct unwind_rule *address_cache_derived_rule(struct address_cache *cache,
                                                     const struct address_scope *scope,
                                                     uint64_t address, bool is_return,
                                                     enum rule_basis basis);
enum return_site address_cache_site(struct address_cache *cache, const struct address_scope *scope,
                                    uint64_t address);
bool address_cache_starts_thread(struct address_cache *cache, const struct address_scope *scope,
                                 uint64_t address);

// As rule_source.find.
static inline const struct unwind_rule *address_cache_rule(struct address_cache *cache,
                                                           const struct address_scope *scope,
                                                           uint64_t address,
                                                           enum stack_end *why_not) {
    const struct cached_rule *slot = address_cache_rule_slot(cache, scope, address);
    return __builtin_expect(slot->address == address && slot->tag == scope->tag, 1)
               ? slot->rule
               : address_cache_look_up_rule(cache, scope, address, why_not);
}
