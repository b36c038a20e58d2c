// When a sample was taken, and what its thread was doing.
#pragma once

#include "analysis/waits/reason.h"
#include "profile/profile.h"

// Remembers why the threads of a profile's paths waited.
struct wait_reasons {
    const struct profile *profile;
    uint8_t *of_path; // 1 + an enum wait_reason; 0 until it is known
};

struct wait_reasons wait_reasons_new(const struct profile *profile);
void wait_reasons_deinit(struct wait_reasons *reasons);
// False if the entry's thread was running.
bool entry_waits(struct wait_reasons *reasons, const struct entry *entry, enum wait_reason *reason);

static inline const struct entry *moment_entry(const struct profile *profile,
                                               const struct moment *moment) {
    return &profile->entries.items[moment->entry];
}

// The time of each recording's first moment, for the caller to free.
uint64_t *recording_starts(const struct profile *profile);

// Nanoseconds since 1970 of a time on the recording's clock, or 0 if the recording does not tell.
uint64_t recording_wall_time(const struct recording *recording, uint64_t time);
