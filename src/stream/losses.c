#include "stream/losses.h"

#include <inttypes.h>

#include "base/clock.h"

const char *slower_sampling_advice(const struct header *header) {
    VEC_EACH (event, &header->events)
        if ((*event)->attr.freq && !event_is_dummy(*event))
            return "a lower -F";
    return "a larger -c";
}

void note_losses(struct notes *notes, const struct tally *tally, const struct header *header) {
    const char *slower = slower_sampling_advice(header);
    if (tally_lost_samples(tally))
        notes_add(notes, "the kernel dropped %" PRIu64 " %s; record with a larger -m or %s",
                  tally_lost_samples(tally),
                  tally_lost_samples(tally) == tally->lost_in_hardware ? "samples" : "records",
                  slower);
    if (tally_lost_side_band(tally))
        notes_add(notes,
                  "the kernel dropped %" PRIu64 " records of mappings, names, forks and exits, so "
                  "some names and stacks may be wrong or missing",
                  tally_lost_side_band(tally));
    if (tally->throttles)
        notes_add(notes, "the kernel throttled sampling, for %.3f s in all; record with %s",
                  (double)tally->throttled_ns / NS_PER_SECOND, slower);
    if (tally->unknown_records)
        notes_add(notes, "%" PRIu64 " records of unknown types were skipped",
                  tally->unknown_records);
    if (tally_has_hardware_trace(tally))
        notes_add(notes, "the recording holds a hardware trace, which is not decoded; 'perf inject "
                         "--itrace' turns it into samples");
}
