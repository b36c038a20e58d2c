// The tracepoint samples of one stream as text, with kernel addresses named. What cannot be
// printed is explained in the workspace's notes. For the thread that reads the stream.
#pragma once

#include "perfdata/tracepoint/text.h"
#include "stream/stream.h"

struct trace_printer;

// The stream must outlive it, and must not have STACKS_NONE.
struct trace_printer *trace_printer_create(struct workspace *workspace, struct stream *stream,
                                           const struct header *header);
void trace_printer_destroy(struct trace_printer *printer);
DEFINE_AUTO(trace_printer);

// The whole text of a sample, or with `field` only that field's value; "" if it has none. The
// result is valid until the next call, and is not escaped. `raw` ignores the print format.
const char *trace_printer_text(struct trace_printer *printer, const struct stream_item *item,
                               const char *field, bool raw);
