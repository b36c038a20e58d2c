// The names of JIT code, kept in the recording so that it can be read when /tmp/perf-PID.map is
// gone, or is another process's. The payload of FEATURE_PERF_MAPS is a series of entries: an i32
// pid, a u32 size, a u64 hash of the map's text, and that many bytes of the text as a zstd frame.
#pragma once

#include "base/output.h"
#include "perfdata/header.h"

enum {
    LARGEST_KEPT_PERF_MAP = 256 << 20
};

struct kept_perf_map {
    const uint8_t *frame; // NULL if there is none
    size_t size;
    uint64_t hash;
};

// The text must be within the limit.
void perf_maps_encode(struct output *payload, int32_t pid, const struct output *text);
// Replaces those that the header has.
void perf_maps_store(struct header *header, const struct output *payload);

// The result points into the header.
struct kept_perf_map perf_maps_find(const struct header *header, int32_t pid);
// Fills an empty output. False if the map is damaged.
bool perf_map_expand(struct kept_perf_map map, struct output *text);
