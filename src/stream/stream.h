// A recording as a stream of samples in time order, each with its thread, weights and stack. Every
// analysis reads this: the profile, `script` and the public API.
//
// An item is not the same as a record. A sample that holds several counters gives an item for
// each, a wait is one item that comes when the wait ends, and a sample whose user frames the kernel
// deferred comes once they have arrived. To see the records as they are, use stream/copy.h.
#pragma once

#include "perfdata/read/reader.h"
#include "perfdata/sample.h"
#include "perfdata/tally.h"
#include "process/catalog.h"
#include "stream/item.h"
#include "stream/workspace.h"

struct stream;

struct stream *stream_create(struct workspace *workspace, struct reader *reader,
                             const struct stream_options *options);
void stream_destroy(struct stream *stream);
DEFINE_AUTO(stream);

// NULL at the end; then call stream_finish. The item is valid until the next call.
const struct stream_item *stream_next(struct stream *stream);
// For the latest item, which must be an ITEM_TEXT.
void stream_print_text(const struct stream *stream, struct output *out);
// Adds notes on what was lost or left undecoded, and returns the reader's failure if it had one.
MUST_USE struct error *stream_finish(struct stream *stream);

// The location of any other address of a sample, such as a branch's end or a data address.
uint32_t stream_locate(struct stream *stream, const struct stream_item *item, uint64_t address);

// These run ahead of the items until the end is reached.
const struct tally *stream_tally(const struct stream *stream);
const struct event_totals *stream_totals(struct stream *stream, const struct event *event);

// Every module that was mapped so far, in the order of first appearance.
const module_vec *stream_modules(const struct stream *stream);
// Those of them that a sample, a frame or a branch fell in, in the same order; the caller frees
// the array. Call it after the end. It is empty with STACKS_NONE.
module_vec stream_hit_modules(struct stream *stream);
// Frees the modules that no running process maps; those in the MODULE_SET only shrink. Call it
// right after ITEM_IDLE. stream_hit_modules then starts afresh.
void stream_release_modules(struct stream *stream, struct map *kept);
