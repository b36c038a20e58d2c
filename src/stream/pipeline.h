// Spreads the work on a recording over all cores, without changing its order.
//
// The reading thread fills a ring of batches a little ahead, workers resolve them, and the reading
// thread takes them back in the order in which it filled them. So no result depends on the number
// of workers. A batch belongs to one thread at a time: to a worker from the end of `fill` until
// `resolve` returns, and to the reading thread otherwise.
#pragma once

#include "perfdata/read/reader.h"
#include "stream/batch.h"

enum fill_result {
    FILL_MORE,
    FILL_ROUND_OVER, // live input: deliver what there is before reading on
    FILL_IDLE,       // live input has nothing more just now
    FILL_ENDED
};

struct pipeline_stages {
    // Adds items to an empty batch, until batch_is_full or the input pauses.
    enum fill_result (*fill)(void *context, struct batch *batch);
    // On any worker; NULL if there is nothing to do.
    void (*resolve)(void *context, struct batch *batch, size_t worker);
    void *context;
};

struct pipeline;

struct pipeline *pipeline_create(struct workers *workers, struct pipeline_stages stages);
void pipeline_destroy(struct pipeline *pipeline);

// Clears the batch that it gave before. With READ_RECORD there is a new one, which may be empty.
enum read_result pipeline_next(struct pipeline *pipeline, struct batch **batch);
// Returns once no worker has a batch.
void pipeline_wait(struct pipeline *pipeline);
