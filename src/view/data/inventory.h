// What `assay data ls` prints.
#pragma once

#include "base/output.h"
#include "files/inventory.h"

void inventory_print(const struct inventory *inventory, struct output *out);
void inventory_print_json(const struct inventory *inventory, struct output *out);
