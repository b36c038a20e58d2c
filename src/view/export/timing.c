#include "view/export/timing.h"

enum thread_state entry_state(const struct profile *profile, const struct entry *entry) {
    const struct location *leaf =
        stacks_location(profile->workspace->stacks, entry->key.stack->locations[0]);
    if (leaf->kind != LOCATION_WAIT)
        return THREAD_RUNNING;
    return leaf->offset == WAIT_PREEMPTED ? THREAD_PREEMPTED : THREAD_BLOCKED;
}

uint64_t *recording_starts(const struct profile *profile) {
    uint64_t *starts = NEW_ARRAY(uint64_t, profile->recordings.count);
    memset(starts, 0xff, profile->recordings.count * sizeof *starts);
    VEC_EACH (moment, &profile->moments) {
        uint64_t *start = &starts[moment_entry(profile, moment)->key.recording];
        *start = min_u64(*start, moment->time);
    }
    return starts;
}

uint64_t recording_wall_time(const struct recording *recording, uint64_t time) {
    const struct header *header = recording->header;
    return header->wall_clock_ns ? time - header->sample_clock_ns + header->wall_clock_ns : 0;
}
