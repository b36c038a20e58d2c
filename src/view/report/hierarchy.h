// report --hierarchy: a level for each sort key, with the rows that make up a row indented under
// it.
#pragma once

#include "view/report/table.h"

// `rows` are the last level. Call graphs stand under those.
void report_hierarchy_print(const struct rows *rows, const struct table_options *options,
                            struct output *out);
