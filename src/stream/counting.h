// A worker's part where samples are counted and not delivered: it takes runs apart, has their
// samples resolved a few at a time, and hands them to the stream's counter while they are still in
// this core's cache. The reading thread never sees them.
#pragma once

#include "stream/resolver.h"

struct counting;

// The resolver is not owned.
struct counting *counting_create(struct resolver *resolver, struct sample_counter counter,
                                 size_t worker);
void counting_destroy(struct counting *counting);

// Takes the samples that the counter wants out of the batch, and resolves the items that are left.
void counting_run(struct counting *counting, struct batch *batch);
