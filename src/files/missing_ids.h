// For `inject -b`: reads the build ids that a recording lacks from the binaries on this machine.
#pragma once

#include "base/containers/string_pool.h"
#include "perfdata/record.h"

// All zeroes is empty.
struct missing_ids {
    struct string_pool paths; // that were mapped without an id
    u64_vec inodes;           // for each path; 0 if unknown
};

void missing_ids_deinit(struct missing_ids *missing);
// Takes any record.
void missing_ids_note(struct missing_ids *missing, const struct record *record);
// Lists them in the header, but for files that have been replaced since they were mapped.
void missing_ids_fill_in(const struct missing_ids *missing, struct header *header);
