// The values of the sort keys that must be read from each sample, such as its cgroup or its data
// address. Each distinct tuple of them gets a number, the label, which an entry of the profile
// keeps. Texts are made later, once for each label.
#pragma once

#include "analysis/sort_keys.h"

struct sample_keys;

// NULL if none of the keys is of this kind.
struct sample_keys *sample_keys_create(const struct sort_keys *keys);
void sample_keys_destroy(struct sample_keys *keys);

// Before the first item of each recording.
void sample_keys_begin(struct sample_keys *keys, struct workspace *workspace, struct stream *stream,
                       const struct header *header);
// For every record that is no sample.
void sample_keys_apply(struct sample_keys *keys, const struct record *record);
// Never 0.
uint32_t sample_keys_label(struct sample_keys *keys, const struct stream_item *item,
                           const struct sample *sample, uint32_t parallelism);

void sample_keys_write(const struct sample_keys *keys, uint32_t label, enum sort_key key,
                       struct output *out);

// -1 if the recording does not say.
static inline int32_t socket_of_cpu(const struct header *header, int32_t cpu) {
    return (size_t)cpu < header->topology.cpus.count ? header->topology.cpus.items[cpu].socket : -1;
}
