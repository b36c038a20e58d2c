// One worker's memory of which location, and which unwind rule, an address has.
#pragma once

#include "base/containers/map.h"
#include "process/catalog.h"
#include "stream/workspace.h"

enum {
    LOCATOR_CACHE_BITS = 16,
    RULE_CACHE_BITS = 15
};

struct cached_location {
    uint64_t address;
    uint64_t tag_and_id; // 0 if unused
};

struct cached_rule {
    uint64_t address, tag;
    const struct unwind_rule *rule;
};

struct locator {
    struct session *session;
    bool interns;         // else every address has location 0, and only hits are noted
    bool by_function;     // see stream_options
    module_vec *new_hits; // gets each module at its first hit; may be NULL
    struct map hits;

    // locator.c's own.
    uint32_t generation;
    const struct module *last_hit;
    struct cached_location *locations;
    struct cached_function *functions;
    struct cached_rule *rules;
    struct map known_rules;
};

// Where addresses are looked up: in one space, on one side of the kernel's boundary.
struct scope {
    const struct space *space;
    uint8_t cpumode;
    uint64_t tag;
};

static inline struct scope scope_of(const struct space *space, uint8_t cpumode) {
    // Above a location's id and its kind. Inverted, so that no tag is that of an unused slot.
    uint64_t tag = ~((uint64_t)space_version(space) << 3 | cpumode) << (LOCATION_ID_BITS + 1);
    return (struct scope){space, cpumode, tag};
}

void locator_init(struct locator *locator, struct session *session, bool interns);
void locator_deinit(struct locator *locator);
// Call it before each run of lookups. True if the session's stacks were replaced since.
bool locator_refresh(struct locator *locator);

bool locator_has_hit(const struct locator *locator, const struct module *module);

uint32_t locator_look_up(struct locator *locator, const struct scope *scope, uint64_t address,
                         bool is_return);

static inline struct cached_location *locator_slot(const struct locator *locator, uint64_t tag,
                                                   uint64_t address) {
    uint64_t mixed = (address + (tag >> 8)) * HASH_MULTIPLIER;
    return &locator->locations[mixed >> (64 - LOCATOR_CACHE_BITS)];
}

static inline uint32_t locator_find(struct locator *locator, const struct scope *scope,
                                    uint64_t address, bool is_return) {
    const uint64_t id_mask = (UINT64_C(1) << LOCATION_ID_BITS) - 1;
    uint64_t tag = scope->tag | (uint64_t)is_return << LOCATION_ID_BITS;
    struct cached_location *slot = locator_slot(locator, tag, address);
    if (__builtin_expect(slot->address != address || (slot->tag_and_id & ~id_mask) != tag, 0))
        *slot = (struct cached_location){address,
                                         tag | locator_look_up(locator, scope, address, is_return)};
    return (uint32_t)(slot->tag_and_id & id_mask);
}

const struct unwind_rule *locator_look_up_rule(struct locator *locator, const struct scope *scope,
                                               uint64_t address, enum stack_end *why_not);

static inline struct cached_rule *locator_rule_slot(const struct locator *locator,
                                                    const struct scope *scope, uint64_t address) {
    uint64_t mixed = (address + (scope->tag >> 8)) * HASH_MULTIPLIER;
    return &locator->rules[mixed >> (64 - RULE_CACHE_BITS)];
}

// As rule_source.find.
static inline const struct unwind_rule *locator_rule(struct locator *locator,
                                                     const struct scope *scope, uint64_t address,
                                                     enum stack_end *why_not) {
    const struct cached_rule *slot = locator_rule_slot(locator, scope, address);
    return __builtin_expect(slot->address == address && slot->tag == scope->tag, 1)
               ? slot->rule
               : locator_look_up_rule(locator, scope, address, why_not);
}
