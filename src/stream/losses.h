// Tells the user what is missing from a recording, and how to record it next time.
#pragma once

#include "base/notes.h"
#include "perfdata/tally.h"

// The option that makes the recording's events sample less often: "a lower -F" or "a larger -c".
const char *slower_sampling_advice(const struct header *header);
// Lost records, throttling, and records that cannot be decoded.
void note_losses(struct notes *notes, const struct tally *tally, const struct header *header);
