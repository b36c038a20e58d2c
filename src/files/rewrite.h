// Turns the records of a copy stream into those of the copy, with ordinary callchains in place of
// registers and copied stacks.
//
//     rewrite = rewrite_create(reader_header(reader), true);
//     TRY(writer_open_fd(fd, name, options, rewrite_header(rewrite), &writer));
//     while (copy_stream_next(stream, &copied) == READ_RECORD)
//         if (rewrite_record(rewrite, &copied, &record))
//             rewrite_write(&record, writer);
//     rewrite_update_header(rewrite);
//     TRY(writer_finish(writer));
#pragma once

#include "perfdata/write/writer.h"
#include "stream/copy.h"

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

// False if the record has no place in the copy. An unwound sample gets the copy's event, has no
// chunk, and is valid until the next call.
bool rewrite_record(struct rewrite *rewrite, const struct copied_record *copied,
                    struct record *result);
// As writer_copy, for records in time order: the writer itself marks the ends of their rounds.
void rewrite_write(const struct record *record, struct writer *writer);
// The samples that were unwound, by enum stack_end.
const uint64_t *rewrite_stack_ends(const struct rewrite *rewrite);
