// What `assay data size` prints.
#pragma once

#include "base/output.h"
#include "files/sizes.h"

void sizes_print(const struct sizes *sizes, const char *name, struct output *out);
void sizes_print_json(const struct sizes *sizes, struct output *out);
