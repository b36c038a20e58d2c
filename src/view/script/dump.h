// The raw dump of `report -D`: every record's bytes, and what they say.
#pragma once

#include "base/output.h"
#include "files/input.h"
#include "stream/workspace.h"

// Reads the whole input, or stops at a failed write, which it leaves for output_flush to report.
MUST_USE struct error *dump_print(struct workspace *workspace, struct input *input,
                                  struct output *out);
// The same in the order in which the records are stored, not that of their times.
MUST_USE struct error *dump_print_unsorted(struct workspace *workspace, struct input *input,
                                           struct output *out);
