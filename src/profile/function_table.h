// The functions of a profile, each once. Workers add them in any order; then one thread numbers
// them in an order of its choice, so that ids are the same in every run.
#pragma once

#include "base/containers/map.h"
#include "base/threads/workers.h"
#include "profile/function.h"

struct function_table;

struct function_table *function_table_create(void);
void function_table_destroy(struct function_table *table);

// On any thread. It takes the name, module, kind, cpumode, start and size from `like`; the last two
// from the call with the lowest `rank`, of those before the function was numbered. A name that
// `is_the_modules` is one that the module gave, which may know how it was mangled.
const struct function *function_table_add(struct function_table *table, struct function like,
                                          bool is_the_modules, uint64_t rank);
// Its id: the next one, if it has none yet.
uint32_t function_table_number(struct function_table *table, const struct function *function);
// Gives labels and aliases to those that were numbered since the last call. `workers` may be NULL.
void function_table_label(struct function_table *table, struct workers *workers);

uint32_t function_table_count(const struct function_table *table);
const struct function *function_table_at(const struct function_table *table, uint32_t id);
// A MODULE_SET of all that the functions are in, in the order of their ids.
const struct map *function_table_modules(const struct function_table *table);
