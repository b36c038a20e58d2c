#include "stream/address_cache.h"

#include "binary/describe.h"
#include "binary/rules.h"

enum {
    LOCATION_SLOTS = 1 << LOCATOR_CACHE_BITS,
    FUNCTION_SLOTS = 1 << 15,
    FUNCTION_GRAIN_BITS = 9, // offsets that differ only in these share two slots
    MOST_KNOWN_RULES = 1 << 17
};

struct cached_function {
    const struct module *module;
    uint64_t start, end;
    uint32_t cpumode, location;
};

// Kept by module, for the sake of the next process that maps it.
struct known_rule {
    struct rule_key {
        struct module *module;
        uint64_t offset;
    } key;
    const struct unwind_rule *rule;
    enum stack_end why_not;
};

struct hit {
    const struct module *module;
};

void locator_init(struct locator *locator, struct session *session, bool interns) {
    *locator = (struct locator){.session = session,
                                .interns = interns,
                                .hits = MAP_OF(struct hit, module),
                                .known_rules = MAP_OF(struct known_rule, key),
                                .rules = NEW_ARRAY(struct cached_rule, 1 << RULE_CACHE_BITS)};
}

void locator_deinit(struct locator *locator) {
    map_deinit(&locator->hits);
    free(locator->locations);
    free(locator->functions);
    free(locator->rules);
    map_deinit(&locator->known_rules);
}

bool locator_refresh(struct locator *locator) {
    if (locator->locations && locator->generation == locator->session->stacks_generation)
        return false;
    locator->generation = locator->session->stacks_generation;
    free(locator->locations);
    locator->locations = NEW_ARRAY(struct cached_location, LOCATION_SLOTS);
    free(locator->functions);
    locator->functions =
        NEW_ARRAY(struct cached_function, locator->by_function ? FUNCTION_SLOTS : 0);
    return true;
}

bool locator_has_hit(const struct locator *locator, const struct module *module) {
    return map_find(&locator->hits, &module);
}

static void note_hit(struct locator *locator, struct module *module) {
    if (module == locator->last_hit)
        return;
    locator->last_hit = module;
    bool added;
    map_upsert(&locator->hits, &module, &added);
    if (added && locator->new_hits)
        vec_push(locator->new_hits, module);
}

static uint64_t offset_in(const struct mapping *mapping, uint64_t address) {
    return address - mapping->start + mapping->offset;
}

// A compiler is sampled at 170,000 addresses, but in 11,000 functions, which fit into a cache.
static uint32_t locate_function(struct locator *locator, struct location location) {
    uint64_t hash = hash_u64((uintptr_t)location.module + (location.offset >> FUNCTION_GRAIN_BITS));
    struct cached_function *slots = &locator->functions[hash % (FUNCTION_SLOTS / 2) * 2];
    for (struct cached_function *slot = slots; slot < slots + 2; slot++)
        if (slot->module == location.module && slot->cpumode == location.cpumode &&
            location.offset >= slot->start && location.offset < slot->end)
            return slot->location;
    struct cached_function found = {.module = location.module, .cpumode = location.cpumode};
    if (!module_function_span(location.module, location.offset, &found.start, &found.end))
        return stacks_intern_location(locator->session->stacks, &location);
    location.offset = found.start;
    found.location = stacks_intern_location(locator->session->stacks, &location);
    slots[1] = slots[0];
    slots[0] = found;
    return found.location;
}

uint32_t locator_look_up(struct locator *locator, const struct scope *scope, uint64_t address,
                         bool is_return) {
    // A call that never returns may be the last instruction of its mapping.
    const struct mapping *mapping = space_find(scope->space, address - is_return);
    if (mapping)
        note_hit(locator, mapping->module);
    if (!locator->interns)
        return 0;
    struct location location = {.module = mapping ? mapping->module : locator->session->unknown,
                                .offset = mapping ? offset_in(mapping, address) : address,
                                .kind = is_return ? LOCATION_RETURN : LOCATION_EXACT,
                                .cpumode = scope->cpumode};
    if (locator->by_function && mapping && !is_return)
        return locate_function(locator, location);
    return stacks_intern_location(locator->session->stacks, &location);
}

static struct known_rule find_rule(struct locator *locator, const struct scope *scope,
                                   uint64_t address) {
    const struct mapping *mapping = space_find(scope->space, address);
    if (!mapping)
        return (struct known_rule){.why_not = STACK_NO_MAPPING};
    if (locator->known_rules.count == MOST_KNOWN_RULES)
        map_deinit(&locator->known_rules);
    struct rule_key key = {mapping->module, offset_in(mapping, address)};
    bool added;
    struct known_rule *known = map_upsert(&locator->known_rules, &key, &added);
    if (added)
        known->rule = module_unwind_rule(key.module, key.offset, &known->why_not);
    return *known;
}

const struct unwind_rule *locator_look_up_rule(struct locator *locator, const struct scope *scope,
                                               uint64_t address, enum stack_end *why_not) {
    struct known_rule found = find_rule(locator, scope, address);
    if (found.rule)
        *locator_rule_slot(locator, scope, address) =
            (struct cached_rule){address, scope->tag, found.rule};
    else
        *why_not = found.why_not;
    return found.rule;
}
