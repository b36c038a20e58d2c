// A worker's part in printing a stream: it replaces the samples of a batch with their text, so that
// the reading thread only has to write that.
#pragma once

#include "stream/batch.h"

// The batch must have been resolved.
void printing_run(struct sample_printer printer, struct batch *batch, size_t worker);
