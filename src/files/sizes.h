// Charges every byte of a recording to a record type, a sample field or a part of the header.
#pragma once

#include "files/sample_sizes.h"
#include "perfdata/read/reader.h"

struct size_part {
    char *name;
    const char *option; // of `record`, or NULL
    uint64_t bytes;
};

struct saving {
    char *change; // "add -z"
    uint64_t bytes;
    bool estimated;
};

struct sizes {
    uint64_t file_bytes;
    uint64_t bytes; // the sum of the parts: the same, with compressed records expanded
    bool compressed;
    uint64_t samples;
    struct sample_sizes of_samples;
    VEC(struct size_part) parts; // largest first
    VEC(struct saving) savings;  // the same; counted before compression
};

#define AUTO_SIZES CLEANUP(sizes_deinit)

// Reads the input to its end. `sizes` starts as all zeroes.
MUST_USE struct error *sizes_measure(struct reader *reader, struct sizes *sizes);
void sizes_deinit(struct sizes *sizes);
