// The sequencer: gives each record all that depends on earlier ones.
#pragma once

#include "stream/batch.h"

struct sequencer;

struct sequencer *sequencer_create(struct workspace *workspace, const struct header *header,
                                   const struct stream_options *options);
void sequencer_destroy(struct sequencer *sequencer);

// Takes records in time order, and adds the items that each one completes.
void sequencer_add(struct sequencer *sequencer, const struct record *record, struct batch *batch);
// Adds the samples that were still held back, and ends the waits that are open.
void sequencer_end(struct sequencer *sequencer, struct batch *batch);

MUST_USE struct error *sequencer_check_limits(const struct sequencer *sequencer);
const struct tally *sequencer_tally(const struct sequencer *sequencer);
struct event_totals *sequencer_totals(struct sequencer *sequencer, const struct event *event);
const module_vec *sequencer_modules(const struct sequencer *sequencer);
// Notes the records that could not be used. `damaged_chains` is what the workers found.
void sequencer_note_skipped(const struct sequencer *sequencer, uint64_t damaged_chains);
// See machine_forget. False, with nothing done, while samples are held back.
bool sequencer_forget(struct sequencer *sequencer, struct map *used);
