// Makes the counter values in samples (-R, :S) start from zero in each rotated file. Otherwise a
// thread's first sample in a file would seem to weigh all that was counted in the files before.
#pragma once

#include "perfdata/record.h"

struct counter_rebase;

struct counter_rebase *counter_rebase_create(void);
void counter_rebase_destroy(struct counter_rebase *counter_rebase);
DEFINE_AUTO(counter_rebase);

// Takes every record, in time order. Returns its bytes, or a changed copy that lasts until the
// next call.
const uint8_t *counter_rebase_apply(struct counter_rebase *counter_rebase,
                                    const struct record *record);
// What has been counted so far becomes the new zero.
void counter_rebase_reset(struct counter_rebase *counter_rebase);
