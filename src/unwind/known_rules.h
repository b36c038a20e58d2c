// The rules of a binary's addresses that were met so far, so that no worker runs the CFI again.
//
// Finding takes no lock: a slot is written once, and a table that was outgrown is kept.
#pragma once

#include <stdatomic.h>

#include "unwind/rule.h"

// All zeroes is an empty one.
struct known_rules {
    _Atomic(struct rule_slots *) newest;
    size_t count;
};

void known_rules_deinit(struct known_rules *known);
// Or NULL. Any thread may call it at any time.
const struct unwind_rule *known_rules_find(const struct known_rules *known, uint64_t address);
// One thread at a time. When very many are known, it adds no more.
void known_rules_add(struct known_rules *known, uint64_t address, const struct unwind_rule *rule);
