// What entries say under each sort key. Those that say the same get the same number.
#pragma once

#include "analysis/sites.h"

// A key is either of a whole entry, such as comm, or of one frame, such as sym. A row is a pair of
// numbers: its context, for all keys of the first kind, and its site, for all of the second.
struct cells;

// The sites must be of the same keys, and outlive the cells.
struct cells *cells_create(const struct profile *profile, const struct sort_keys *keys,
                           struct sites *sites);
void cells_destroy(struct cells *cells);

uint32_t cells_context(struct cells *cells, const struct entry *entry);

// The start of the entry's step of time, on its recording's clock.
uint64_t cells_time(const struct profile *profile, const struct entry *entry);

// One text for each key. They live as long as `cells`.
void cells_texts(const struct cells *cells, uint32_t context, uint32_t site, const char **texts);
