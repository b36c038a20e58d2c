// The names that people see. A label is as short as it can be while no other function of its module
// has the same: the plain name, else the signature, else that and the address. So a label may grow
// when another function is added, and is final once all locations have their names.
#pragma once

#include "base/containers/string_pool.h"
#include "profile/function.h"

// All zeroes, but for `texts` and `arena`, is an empty set.
struct labels {
    struct string_pool *texts;
    struct arena *arena;
    struct map claims;
};

// Sets the label and the aliases of a new function, which must not move.
void labels_add(struct labels *labels, struct function *function);
void labels_deinit(struct labels *labels);
