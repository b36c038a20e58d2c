// Loads what naming will need while samples are still being read: each module from its first hit
// on.
#pragma once

#include "base/containers/map.h"
#include "process/catalog.h"

struct preparation {
    struct workers *workers;
    unsigned detail; // as for module_describe
    pthread_mutex_t lock;
    struct map started;
};

void preparation_init(struct preparation *preparation, struct workers *workers, unsigned detail);
// Waits for all that was started, and forgets it. The preparation can be used again.
void preparation_finish(struct preparation *preparation);
// Any worker may call it.
void preparation_add(struct preparation *preparation, const module_vec *modules);
