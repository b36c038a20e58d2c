#include "stream/address_cache.h"

#include <limits.h>

#include "binary/describe.h"
#include "binary/rules.h"

enum {
    LOCATION_SLOTS = 1 << LOCATION_CACHE_BITS,
    MOST_KNOWN_ANSWERS = 1 << 17
};

struct used_function_map {
    struct function_map_key key;
    struct function_map *map;
};

// What the unwinder asks about an address.
struct question {
    enum {
        ASK_RULE,
        ASK_DERIVED_RULE,
        ASK_SITE,
        ASK_STARTS_THREAD
    } kind;
    enum rule_basis basis;
    bool is_return;
};

struct answer {
    const struct unwind_rule *rule;
    uint8_t code; // an enum stack_end, an enum return_site or a truth value
};

// Kept by module, for the sake of the next process that maps it.
struct known_answer {
    struct answer_key {
        struct module *module;
        uint64_t offset, question;
    } key;
    struct answer answer;
};

struct hit {
    const struct module *module;
};

void address_cache_init(struct address_cache *cache, struct workspace *workspace) {
    *cache = (struct address_cache){.workspace = workspace,
                                    .hits = MAP_OF(struct hit, module),
                                    .function_maps = MAP_OF(struct used_function_map, key),
                                    .answers = MAP_OF(struct known_answer, key),
                                    .rules = NEW_ARRAY(struct cached_rule, 1 << RULE_CACHE_BITS)};
}

void address_cache_deinit(struct address_cache *cache) {
    map_deinit(&cache->hits);
    free(cache->locations);
    map_deinit(&cache->function_maps);
    free(cache->rules);
    map_deinit(&cache->answers);
}

bool address_cache_refresh(struct address_cache *cache) {
    if (cache->locations && cache->generation == cache->workspace->stacks_generation)
        return false;
    cache->generation = cache->workspace->stacks_generation;
    free(cache->locations);
    cache->locations = NEW_ARRAY(struct cached_location, LOCATION_SLOTS);
    return true;
}

bool address_cache_has_hit(const struct address_cache *cache, const struct module *module) {
    return map_find(&cache->hits, &module);
}

static void note_hit(struct address_cache *cache, struct module *module) {
    if (module == cache->last_hit)
        return;
    cache->last_hit = module;
    bool added;
    map_upsert(&cache->hits, &module, &added);
    if (added && cache->new_hits)
        vec_push(cache->new_hits, module);
}

void address_cache_touch(struct address_cache *cache, const struct address_scope *scope,
                         uint64_t address) {
    const struct mapping *mapping = space_find(scope->space, address);
    if (mapping)
        note_hit(cache, mapping->module);
}

static uint64_t offset_in(const struct mapping *mapping, uint64_t address) {
    return address - mapping->start + mapping->offset;
}

static uint64_t tag_in(const struct address_scope *scope, const struct mapping *mapping) {
    bool in_file = !mapping_is_anonymous(mapping) && !module_is_jit(mapping->module);
    return in_file ? scope->tag : scope->anonymous_tag;
}

static uint32_t locate_function(struct address_cache *cache, const struct address_scope *scope,
                                const struct mapping *mapping, uint64_t address) {
    struct function_map_key key = function_map_key_of(mapping, scope->cpumode);
    struct used_function_map *used = map_upsert(&cache->function_maps, &key, NULL);
    if (!used->map)
        used->map = function_maps_get(cache->functions, key);
    // A recent mapping lets an address stand for its distance within a grain.
    if (!space_has_jit_loads(scope->space) && mapping->start % FUNCTION_GRAIN == 0)
        *address_cache_recent(cache, scope->tag, address) =
            (struct recent_mapping){tag_in(scope, mapping), mapping->start, key.size, used->map};
    return function_map_look_up(used->map, cache->workspace->stacks, address - mapping->start);
}

uint64_t address_cache_look_up(struct address_cache *cache, const struct address_scope *scope,
                               uint64_t address, bool is_return) {
    // A call that never returns may be the last instruction of its mapping.
    const struct mapping *mapping = space_find(scope->space, address - is_return);
    if (mapping)
        note_hit(cache, mapping->module);
    struct location location = {.module = mapping ? mapping->module : cache->workspace->unknown,
                                .offset = mapping ? offset_in(mapping, address) : address,
                                .kind = is_return ? LOCATION_RETURN : LOCATION_EXACT,
                                .cpumode = scope->cpumode};
    uint32_t id = cache->functions && mapping && module_has_function_spans(mapping->module)
                      ? locate_function(cache, scope, mapping, address - is_return)
                      : NO_LOCATION;
    if (id == NO_LOCATION)
        id = stacks_intern_location(cache->workspace->stacks, &location);
    return tag_in(scope, mapping) | (uint64_t)is_return << LOCATION_ID_BITS | id;
}

static uint64_t number_of(struct question question) {
    return question.kind << 3 | question.basis << 1 | question.is_return;
}

static struct answer ask_module(struct module *module, uint64_t offset, struct question question) {
    enum stack_end why_not = STACK_COMPLETE;
    const struct unwind_rule *rule = NULL;
    switch (question.kind) {
    case ASK_RULE:
        rule = module_unwind_rule(module, offset, &why_not);
        break;
    case ASK_DERIVED_RULE:
        rule = module_derived_rule(module, offset, question.is_return, question.basis);
        break;
    case ASK_SITE:
        return (struct answer){.code = (uint8_t)module_return_site(module, offset)};
    case ASK_STARTS_THREAD:
        return (struct answer){.code = module_starts_thread(module, offset)};
    }
    return (struct answer){rule, rule ? 0 : (uint8_t)why_not};
}

// A file remembers the rules that its tables gave, for all workers. Other answers are kept here.
static struct answer recall(struct address_cache *cache, struct module *module, uint64_t offset,
                            struct question question) {
    struct answer_key key = {module, offset, number_of(question)};
    const struct known_answer *known = map_find(&cache->answers, &key);
    if (known)
        return known->answer;
    struct answer answer = ask_module(module, offset, question);
    if (question.kind == ASK_RULE && answer.rule && !module_is_jit(module))
        return answer;
    if (cache->answers.count == MOST_KNOWN_ANSWERS)
        map_deinit(&cache->answers);
    return ((struct known_answer *)map_upsert(&cache->answers, &key, NULL))->answer = answer;
}

// The slot's tag has room for the question and the code. Both are 0 only for a rule that was found,
// which is what address_cache_rule looks for.
static struct answer ask(struct address_cache *cache, const struct address_scope *scope,
                         uint64_t address, struct question question, uint8_t if_unmapped) {
    uint64_t number = number_of(question), asked = number << CHAR_BIT;
    struct cached_rule *slot = address_cache_rule_slot(cache, scope, address + (number << 48));
    if (slot->address == address &&
        address_scope_has(scope, (slot->tag & ~(uint64_t)UINT8_MAX) ^ asked))
        return (struct answer){slot->rule, (uint8_t)slot->tag};

    const struct mapping *mapping = space_find(scope->space, address - question.is_return);
    if (!mapping)
        return (struct answer){.code = if_unmapped};
    struct answer answer = recall(cache, mapping->module, offset_in(mapping, address), question);
    *slot =
        (struct cached_rule){address, tag_in(scope, mapping) | asked | answer.code, answer.rule};
    return answer;
}

const struct unwind_rule *address_cache_look_up_rule(struct address_cache *cache,
                                                     const struct address_scope *scope,
                                                     uint64_t address, enum stack_end *why_not) {
    struct answer answer =
        ask(cache, scope, address, (struct question){.kind = ASK_RULE}, STACK_NO_MAPPING);
    if (!answer.rule)
        *why_not = answer.code;
    return answer.rule;
}

const struct unwind_rule *address_cache_derived_rule(struct address_cache *cache,
                                                     const struct address_scope *scope,
                                                     uint64_t address, bool is_return,
                                                     enum rule_basis basis) {
    return ask(cache, scope, address, (struct question){ASK_DERIVED_RULE, basis, is_return}, 0)
        .rule;
}

enum return_site address_cache_site(struct address_cache *cache, const struct address_scope *scope,
                                    uint64_t address) {
    struct question question = {.kind = ASK_SITE, .is_return = true};
    return ask(cache, scope, address, question, SITE_NO_CODE).code;
}

bool address_cache_starts_thread(struct address_cache *cache, const struct address_scope *scope,
                                 uint64_t address) {
    return ask(cache, scope, address, (struct question){.kind = ASK_STARTS_THREAD}, false).code;
}
