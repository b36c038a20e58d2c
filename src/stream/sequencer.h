// The serial pass: gives each record all that depends on earlier ones.
#pragma once

#include "stream/batch.h"

struct serial;

struct serial *serial_create(struct session *session, const struct header *header,
                             const struct stream_options *options);
void serial_destroy(struct serial *serial);

// Takes records in time order, and adds the items that each one completes.
void serial_add(struct serial *serial, const struct record *record, struct batch *batch);
// Adds the samples that were still held back, and ends the waits that are open.
void serial_end(struct serial *serial, struct batch *batch);

MUST_USE struct error *serial_check_limits(const struct serial *serial);
const struct tally *serial_tally(const struct serial *serial);
struct event_totals *serial_totals(struct serial *serial, const struct event *event);
const module_vec *serial_modules(const struct serial *serial);
// Notes the records that could not be used. `damaged_chains` is what the workers found.
void serial_note_skipped(const struct serial *serial, uint64_t damaged_chains);
// See machine_forget. False, with nothing done, while samples are held back.
bool serial_forget(struct serial *serial, struct map *used);
