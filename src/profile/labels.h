// The names that people see. A label is as short as it can be while no other function of its module
// has the same: the plain name, else the signature, else that and the address. So a label may grow
// when another function is added, and is final once all locations have their names. The order in
// which they are added does not matter.
#pragma once

#include "base/threads/shared_set.h"
#include "profile/function.h"

// All zeroes, but for `texts`, is an empty set.
struct labels {
    struct shared_set *texts; // not owned
    struct shared_set claims;
};

void labels_deinit(struct labels *labels);

// On any thread. Sets the label and the aliases of a new function, which must not move.
void labels_add(struct labels *labels, struct function *function);
