#include "unwind/known_rules.h"

#include "base/containers/hash.h"

enum {
    FEWEST_SLOTS = 1 << 7,
    MOST_SLOTS = 1 << 19,
    GROWTH = 4
};

struct rule_slot {
    uint64_t address;
    _Atomic(const struct unwind_rule *) rule; // NULL while the slot is free
};

// At most half full.
struct rule_slots {
    struct rule_slots *older;
    size_t count;
    struct rule_slot slots[];
};

void known_rules_deinit(struct known_rules *known) {
    for (struct rule_slots *table = known->newest, *older; table; table = older) {
        older = table->older;
        free(table);
    }
}

// Returns the address's rule; or NULL, and then `*found` is the free slot for it.
static const struct unwind_rule *probe(struct rule_slots *table, uint64_t address,
                                       struct rule_slot **found) {
    for (uint64_t at = hash_u64(address);; at++) {
        struct rule_slot *slot = *found = &table->slots[at & (table->count - 1)];
        const struct unwind_rule *rule = atomic_load_explicit(&slot->rule, memory_order_acquire);
        if (!rule || slot->address == address)
            return rule;
    }
}

const struct unwind_rule *known_rules_find(const struct known_rules *known, uint64_t address) {
    struct rule_slots *table = known->newest;
    struct rule_slot *slot;
    return table ? probe(table, address, &slot) : NULL;
}

// False if it was there.
static bool place(struct rule_slots *table, uint64_t address, const struct unwind_rule *rule) {
    struct rule_slot *slot;
    if (probe(table, address, &slot))
        return false;
    slot->address = address;
    atomic_store_explicit(&slot->rule, rule, memory_order_release);
    return true;
}

static struct rule_slots *grown(struct rule_slots *old) {
    size_t count = old ? old->count * GROWTH : FEWEST_SLOTS;
    struct rule_slots *table = mem_lines(sizeof *table + count * sizeof *table->slots);
    table->older = old;
    table->count = count;
    for (size_t i = 0; old && i < old->count; i++) {
        const struct unwind_rule *rule = old->slots[i].rule;
        if (rule)
            place(table, old->slots[i].address, rule);
    }
    return table;
}

void known_rules_add(struct known_rules *known, uint64_t address, const struct unwind_rule *rule) {
    struct rule_slots *table = known->newest;
    if (known->count == MOST_SLOTS / 2)
        return;
    if (!table || known->count == table->count / 2)
        known->newest = table = grown(table);
    known->count += place(table, address, rule);
}
