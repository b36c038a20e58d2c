// Which header features a recording has, and what they say.
#pragma once

#include "base/output.h"
#include "perfdata/read/reader.h"

void features_print(const struct reader *reader, struct output *out);
void features_print_json(const struct reader *reader, struct output *out);
