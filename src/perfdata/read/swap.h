// Turns what a big-endian machine wrote into the host's byte order, in place.
#pragma once

#include "perfdata/header.h"

// Takes a stored attr that was filled up or cut to the size of ours.
void swap_attr(struct perf_event_attr *attr);
// The whole record must be there. Fields that reach past its end are left alone.
void swap_record(const struct header *header, uint8_t *bytes);
