// A module's unwind rules: from its CFI, from Go's table, from a jitdump, or from its machine code.
#pragma once

#include "binary/module.h"
#include "unwind/unwind.h"

// As the members of rule_source, for an offset in the module. A rule lives as long as the module.
// Each call does the work anew: callers keep a cache of their own in front of these.
const struct unwind_rule *module_unwind_rule(struct module *module, uint64_t offset,
                                             enum stack_end *why_not);
const struct unwind_rule *module_derived_rule(struct module *module, uint64_t offset,
                                              bool is_return, enum rule_basis basis);
enum return_site module_return_site(struct module *module, uint64_t offset);

// Whether the offset is in main, or in a function with which the C library starts a thread.
bool module_starts_thread(struct module *module, uint64_t offset);
