// What `assay data stat` prints.
#pragma once

#include "base/output.h"
#include "files/statistics.h"

void statistics_print(const struct statistics *statistics, struct output *out);
void statistics_print_json(const struct statistics *statistics, struct output *out);
