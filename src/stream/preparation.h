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

// It loads only symbols.
struct preparation preparation_of(struct workers *workers);
// Also debug info from now on, if that pays beside an input of this size; 0 is an unknown size.
void preparation_want_detail(struct preparation *preparation, unsigned detail, uint64_t input_size);
// Waits for all that was started, and forgets it. The preparation can be used again.
void preparation_finish(struct preparation *preparation);
// Any worker may call it.
void preparation_add(struct preparation *preparation, const module_vec *modules);
