// Where the bytes of a recording lie, apart from what its records say.
#pragma once

#include "base/containers/vec.h"

enum container {
    CONTAINER_FILE,
    CONTAINER_PIPE,
    CONTAINER_DIRECTORY
};

enum region_kind {
    REGION_HEADER,
    REGION_ATTRS,
    REGION_IDS,
    REGION_EVENT_TYPES,
    REGION_RECORDS,
    REGION_FEATURE_TABLE,
    REGION_FEATURE
};

// Lies within the file, but in a damaged one may overlap others.
struct region {
    uint64_t offset, size;
    enum region_kind kind;
    uint32_t feature;
};

struct layout {
    enum container container;
    VEC(struct region) regions; // of the file that has the header
    uint64_t file_bytes;        // of all files
    int64_t modified;           // in seconds since 1970, or 0 for a stream
    uint64_t compressed_records, compressed_bytes;
};

static inline const char *container_name(enum container container) {
    return container == CONTAINER_FILE   ? "file"
           : container == CONTAINER_PIPE ? "pipe"
                                         : "directory";
}

// All zeroes in a pipe, whose records simply follow its header.
static inline struct region layout_records(const struct layout *layout) {
    VEC_EACH (region, &layout->regions)
        if (region->kind == REGION_RECORDS)
            return *region;
    return (struct region){0};
}
