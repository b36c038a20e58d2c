// Every sample with its named callchain, in the JSON of `perf data convert --to-json`.
#pragma once

#include "base/output.h"
#include "files/input.h"
#include "profile/filter.h"

// Reads the whole input, or stops at a failed write, which it leaves for output_flush to report.
MUST_USE struct error *samples_print_json(struct workspace *workspace, struct input *input,
                                          const struct filter *filter, struct output *out,
                                          uint64_t *samples);
