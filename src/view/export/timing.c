#include "view/export/timing.h"

struct wait_reasons wait_reasons_new(const struct profile *profile) {
    return (struct wait_reasons){profile, NEW_ARRAY(uint8_t, profile->paths.count)};
}

void wait_reasons_deinit(struct wait_reasons *reasons) {
    free(reasons->of_path);
}

bool entry_waits(struct wait_reasons *reasons, const struct entry *entry,
                 enum wait_reason *reason) {
    const struct profile *profile = reasons->profile;
    const struct path *path = entry->path;
    if (stacks_location(profile->workspace->stacks, entry->key.stack->locations[0])->kind !=
        LOCATION_WAIT)
        return false;
    uint8_t *known = &reasons->of_path[path->id];
    if (!*known)
        *known = (uint8_t)(1 + wait_site_of((struct call_chain){profile->names, path->functions,
                                                                path->depth})
                                   .reason);
    *reason = (enum wait_reason)(*known - 1);
    return true;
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
