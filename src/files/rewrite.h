// Copies a stream of `verbatim` items to a writer, with ordinary callchains in place of registers
// and copied stacks.
//
//     rewrite = rewrite_create(reader_header(reader), true);
//     TRY(writer_open(path, options, rewrite_header(rewrite), &writer));
//     while ((item = stream_next(stream)))
//         rewrite_item(rewrite, item, writer);
//     rewrite_update_header(rewrite);
//     TRY(writer_finish(writer));
#pragma once

#include "perfdata/write/writer.h"
#include "stream/stream.h"

// Its samples have user registers and a copy of the stack.
bool event_copies_stacks(const struct event *event);

struct rewrite;

// Without `unwind`, every record is copied as it is. The source must outlive the rewrite.
struct rewrite *rewrite_create(const struct header *source, bool unwind);
void rewrite_destroy(struct rewrite *rewrite);
DEFINE_AUTO(rewrite);

// The header of the copy. It lives as long as the rewrite, and the caller may add build ids.
struct header *rewrite_header(struct rewrite *rewrite);
// Takes over the events, names and build ids that a pipe has delivered since.
void rewrite_update_header(struct rewrite *rewrite);

void rewrite_item(struct rewrite *rewrite, const struct stream_item *item, struct writer *writer);
// The samples that were unwound, by enum stack_end.
const uint64_t *rewrite_stack_ends(const struct rewrite *rewrite);
