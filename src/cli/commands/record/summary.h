// What record says on standard error.
#pragma once

#include "record/recorder.h"

// One line in record's brackets.
PRINTF_LIKE(1, 2) void announce(const char *format, ...);
// The last words: what was written, what is missing from it and why, and what would help.
void announce_outcome(const struct recorder_options *options,
                      const struct recorder_outcome *outcome);
