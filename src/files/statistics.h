// What is in a recording: its records by type, and each event's totals. No binary is opened.
#pragma once

#include "files/input.h"
#include "stream/stream.h"
#include "stream/unsampled.h"

struct event_statistics {
    struct event_totals totals;
    struct unsampled unsampled;
    const char *why_no_ratio; // NULL if the next three are set
    double sampling_ratio;    // in percent
    double rate;              // samples for each CPU and second
    uint64_t frequency;       // the rate that was asked for
    double busy_cpus;         // that the chosen tasks kept busy; negative where that is not known
};

// It points into the input's header.
struct statistics {
    const struct input *input;
    struct tally tally;
    VEC(struct event_statistics) events;
    uint64_t samples, duration_ns;
    uint32_t cpus; // that were recorded, or else online; 0 if unknown
};

#define AUTO_STATISTICS CLEANUP(statistics_deinit)

// Reads the input to its end.
MUST_USE struct error *statistics_gather(struct workspace *workspace, struct input *input,
                                         struct statistics *statistics);
void statistics_deinit(struct statistics *statistics);
