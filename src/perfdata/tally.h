// Counts what a recording holds and what it lost, from its records alone.
#pragma once

#include "base/containers/map.h"
#include "perfdata/record.h"

// All zeroes is an empty tally.
struct tally {
    uint64_t records[RECORD_TYPE_COUNT]; // by type
    uint64_t unknown_records;
    uint64_t first_time, last_time; // of samples and waits; both 0 if none had a time
    uint64_t throttles, throttled_ns;
    uint64_t lost_in_rings;    // by LOST records
    uint64_t lost_at_exit;     // the same drops, as the recorder read them when it ended
    uint64_t lost_in_hardware; // by the PMU's driver, or as assay's recorder counted them
    // The parts of the first two that are known to have been no samples.
    uint64_t side_band_in_rings, side_band_at_exit;
    uint64_t filtered;    // samples that a BPF filter dropped on purpose
    struct map throttled; // tally_add's own; the functions below work on a copy without it
};

// Takes records in time order.
void tally_add(struct tally *tally, const struct record *record);
void tally_deinit(struct tally *tally);

// Widens the recording's span to hold this time. 0 is no time.
static inline void tally_add_time(struct tally *tally, uint64_t time) {
    if (time && (!tally->first_time || time < tally->first_time))
        tally->first_time = time;
    tally->last_time = max_u64(tally->last_time, time);
}

// Samples and other records that were dropped, each counted once.
uint64_t tally_lost(const struct tally *tally);
// Those of them that were mappings, names, forks, exits or switches. perf's recordings tell this
// only if they have a dummy event.
uint64_t tally_lost_side_band(const struct tally *tally);
static inline uint64_t tally_lost_samples(const struct tally *tally) {
    return tally_lost(tally) - tally_lost_side_band(tally);
}
// The recording has a hardware trace, such as Intel PT, which is not decoded.
bool tally_has_hardware_trace(const struct tally *tally);
uint64_t tally_total(const struct tally *tally);
// The CPUs that the event's samples are divided by, or 0 if the recording does not say.
uint32_t tally_cpus(const struct header *header, const struct event *event);
// The samples a second that were asked for, or 0 with a fixed period.
uint64_t tally_frequency(const struct header *header, const struct event *event);
// Why tally_sampling_ratio has no answer, such as "a fixed period"; NULL if it has one.
const char *tally_why_no_ratio(const struct tally *tally, const struct header *header,
                               const struct event *event, uint64_t samples);
// 100 x (samples / CPUs / seconds) / requested frequency. False where that has no meaning.
bool tally_sampling_ratio(const struct tally *tally, const struct header *header,
                          const struct event *event, uint64_t samples, double *percent);
