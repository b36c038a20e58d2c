// The weights of a profile's entries over time, in memory that does not grow with every sample.
//
// Time is cut into equal steps, and each entry has one cell for each step in which it has samples.
// The length of a recording is not known beforehand, so the step starts small, and is multiplied by
// 5 and by 2 in turn whenever there are too many steps or cells. An old step thus lies inside one
// new step, and the cells of an entry always add up to exactly its weights.
#pragma once

#include "base/containers/map.h"
#include "base/containers/vec.h"

struct timeline_weights {
    uint64_t samples, scaled, time_ns; // as in struct weights
};

struct timeline_cell {
    struct timeline_key {
        uint64_t step; // its time on the recording's clock, over step_ns
        uint32_t entry;
        uint32_t more_steps; // that a wait covers whole; its weights are spread evenly over all
    } key;
    struct timeline_weights weights;
};

// Times on a recording's clock; both are included. `first` is above `last` while it has no sample.
struct timeline_extent {
    uint64_t first, last;
};

struct timeline {
    uint64_t step_ns;
    struct map cells;                    // of struct timeline_cell
    VEC(struct timeline_extent) extents; // by recording
};

struct timeline *timeline_create(void);
void timeline_destroy(struct timeline *timeline);
DEFINE_AUTO(timeline);

// A wait lasts for its time_ns from `time` on. Any other sample is an instant.
void timeline_add(struct timeline *timeline, uint32_t recording, uint32_t entry, uint64_t time,
                  bool is_wait, struct timeline_weights weights);
// After entries were dropped. `position_after` holds each one's new index + 1, or 0 if it is gone.
void timeline_renumber(struct timeline *timeline, const uint32_t *position_after);

// Of the longest recording; at least 1.
uint64_t timeline_step_count(const struct timeline *timeline);
