// Charges the bytes of samples to their fields.
#pragma once

#include "perfdata/sample.h"

enum {
    SAMPLE_FIELD_COUNT = 25, // one for each bit of sample_type
    STACK_SIZE_STEP = 1024
};

struct sample_field {
    const char *name;
    const char *option; // of `record`, which adds the field; NULL if it is always there
};

extern const struct sample_field sample_fields[SAMPLE_FIELD_COUNT];

// All zeroes is no samples.
struct sample_sizes {
    uint64_t fields[SAMPLE_FIELD_COUNT];
    uint64_t headers;
    uint64_t unparsed; // damaged samples, and what follows the last known field
    uint64_t stack_copies, stack_bytes, stack_bytes_used;
    uint64_t copies_by_use[(UINT16_MAX + 1) / STACK_SIZE_STEP + 1]; // in steps, rounded up
};

void sample_sizes_add(struct sample_sizes *sizes, const struct record *record);
// The size of stack copy that would have sufficed for 99% of them.
uint64_t sample_sizes_enough_stack(const struct sample_sizes *sizes);
