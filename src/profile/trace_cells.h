// Tells tracepoint samples apart by their text or their fields, for `report --sort`. Each distinct
// tuple of values gets a number, which an entry of the profile can hold.
#pragma once

#include "profile/trace_printer.h"

// A sort key is "trace", for the whole text; a field such as "prev_comm"; or a field of one event,
// as in "sched:sched_switch.prev_comm" or "switch.prev_comm". With "/raw" after it, the print
// format is ignored. Whether the header has such a key.
bool trace_key_exists(const struct header *header, const char *key);

struct trace_cells;

struct trace_cells *trace_cells_create(string_vec keys, bool all_raw);
void trace_cells_destroy(struct trace_cells *cells);
DEFINE_AUTO(trace_cells);

// For the thread that reads. Numbers are given in the order of first appearance.
uint32_t trace_cells_number(struct trace_cells *cells, struct trace_printer *printer,
                            const struct stream_item *sample);
// The value of the key at this index in `keys`: "N/A" where the sample has none. It lives as long
// as `cells`, and equal texts are equal pointers.
const char *trace_cells_text(const struct trace_cells *cells, uint32_t number, size_t key);
