// Prints the parts of a long text on all workers, and writes them in their order.
#pragma once

#include "base/output.h"
#include "base/threads/workers.h"

// `print` may get `out` itself, or an output in memory. Only a few parts exist at once, and a
// failed write ends it.
void parallel_print(struct workers *workers, size_t count,
                    void (*print)(void *context, size_t index, struct output *text), void *context,
                    struct output *out);
