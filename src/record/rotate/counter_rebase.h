// Makes the counters in samples start from zero in each piece of a recording. Otherwise a thread's
// first sample in a piece would seem to weigh all that was counted in the pieces before.
#pragma once

#include "perfdata/record.h"

struct baseline;

struct baseline *baseline_create(void);
void baseline_destroy(struct baseline *baseline);
DEFINE_AUTO(baseline);

// Takes every record, in time order. Returns its bytes, or a changed copy that lasts until the
// next call.
const uint8_t *baseline_apply(struct baseline *baseline, const struct record *record);
// What has been counted so far becomes the new zero.
void baseline_raise(struct baseline *baseline);
