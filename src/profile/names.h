// Gives locations their functions, inline frames and lines, once each. For one thread at a time.
#pragma once

#include "base/containers/map.h"
#include "profile/place.h"

struct names;

// `detail` is a set of enum name_detail.
struct names *names_create(const struct stacks *stacks, unsigned detail, struct workers *workers);
void names_destroy(struct names *names);
DEFINE_AUTO(names);

// Optional, but much faster for many locations: ask for them, then resolve all on the workers.
void names_want(struct names *names, uint32_t location);
void names_want_stack(struct names *names, const struct stack *stack);
// The same for each of many stacks in turn, on the workers.
void names_want_stacks(struct names *names, size_t count,
                       const struct stack *(*stack_at)(const void *context, size_t index),
                       const void *context);
void names_resolve(struct names *names);

// The result lives as long as `names`.
const struct place *names_place(struct names *names, uint32_t location);

// Appends the ids of a stack's functions, innermost first. All its locations must have been
// resolved; any thread may then ask.
void names_append_functions(const struct names *names, const struct stack *stack, u32_vec *ids);

// Whether any place is_reused, and whether that of a resolved location is. Any thread may ask.
bool names_has_reused(const struct names *names);
bool names_is_reused(const struct names *names, uint32_t location);

uint32_t names_function_count(const struct names *names);
const struct function *names_function(const struct names *names, uint32_t id);
// As function_table_modules.
const struct map *names_modules(const struct names *names);
