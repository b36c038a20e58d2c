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
// See stream_locate.
uint32_t resolver_locate(struct resolver *resolver, const struct stream_item *item,
                         uint64_t address);
bool resolver_has_hit(const struct resolver *resolver, const struct module *module);
