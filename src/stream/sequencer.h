// The part of a stream that must see the records one by one, in time order. It gives each sample
// all that depends on earlier records: its thread's name and address spaces, and its weights.
// Only the reading thread uses it; workers see nothing of it but the batches that it fills.
#pragma once

#include "perfdata/tally.h"
#include "process/catalog.h"
#include "stream/pipeline.h"
#include "stream/workspace.h"

struct sequencer;

struct sequencer *sequencer_create(struct workspace *workspace, struct reader *reader,
                                   const struct stream_options *options);
void sequencer_destroy(struct sequencer *sequencer);

// Reads on, and adds the items that the records complete. At the end of the input those are also
// the samples that were still held back, and the waits that are open.
enum fill_result sequencer_fill(struct sequencer *sequencer, struct batch *batch);

MUST_USE struct error *sequencer_check_limits(const struct sequencer *sequencer);
const struct tally *sequencer_tally(const struct sequencer *sequencer);
struct event_totals *sequencer_totals(struct sequencer *sequencer, const struct event *event);
const module_vec *sequencer_modules(const struct sequencer *sequencer);
// Notes the records that could not be used. `damaged_chains` is what the workers found.
void sequencer_note_skipped(const struct sequencer *sequencer, uint64_t damaged_chains);
// See machine_forget and machine_add_mapped. False, with nothing done, while samples are held back.
bool sequencer_forget(struct sequencer *sequencer, struct map *used, struct map *mapped);
