// Remembers the threads and mappings that are alive, so that a recording can be cut into pieces
// that each open alone. /proc could not tell: it is ahead of the records, and knows no ancestry.
#pragma once

#include "perfdata/write/encode.h"

struct ledger;

struct ledger *ledger_create(void);
void ledger_destroy(struct ledger *ledger);
DEFINE_AUTO(ledger);

// Takes every record, in time order.
void ledger_add(struct ledger *ledger, const struct record *record);
// Appends records that bring a new reader up to date. `attr` is that of the first event.
void ledger_restate(const struct ledger *ledger, const struct perf_event_attr *attr,
                    struct output *out);
// Appends a switch for each thread that waits: away from the CPU to begin a piece, back to end one.
void ledger_restate_waits(const struct ledger *ledger, uint64_t time, bool away,
                          struct output *out);
