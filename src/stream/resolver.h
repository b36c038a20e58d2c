// A worker's part of the stream: from the addresses in samples to interned stacks.
#pragma once

#include "stream/address_cache.h"
#include "stream/batch.h"
#include "stream/function_map.h"

struct resolver;

struct resolver *resolver_create(struct workspace *workspace, const struct stream_options *options,
                                 uint16_t machine, struct function_maps *functions);
void resolver_destroy(struct resolver *resolver);

void resolver_run(struct resolver *resolver, struct batch *batch);
// Sets the stacks of samples that differ from `like` only in their records, which it overwrites.
// `count` is at most MOST_SAMPLES_AT_ONCE.
void resolver_run_alike(struct resolver *resolver, struct batch *batch, struct pending *like,
                        const uint8_t *const *records, struct stack_sample *samples, size_t count);
// Starts to load what the items soon after this one will need.
void resolver_read_ahead(struct resolver *resolver, const struct pending *pending,
                         const struct pending *last);
// See stream_locate.
uint32_t resolver_locate(struct resolver *resolver, const struct stream_item *item,
                         uint64_t address);
bool resolver_has_hit(const struct resolver *resolver, const struct module *module);
