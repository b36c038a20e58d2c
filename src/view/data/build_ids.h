// Lists of binaries by build id.
#pragma once

#include "base/output.h"
#include "files/binaries.h"

// "ID PATH" lines, with 40 zeros for a missing id. A NULL path is left out.
void build_ids_print(const listed_binary_vec *binaries, bool as_json, struct output *out);
