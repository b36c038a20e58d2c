// The build ids that the kernel leaves out of its records: the vdso's, those of files whose first
// page was not in memory, and before Linux 5.12 all of them.
#pragma once

#include "perfdata/record.h"

// Of the very file that a running process has mapped, even if it was deleted or replaced since.
struct build_id build_id_of_mapping(const struct mmap_record *mapping);
// Puts the id into each MMAP2 that lacks it. The bytes are whole records of `event`.
void add_missing_build_ids(uint8_t *records, size_t size, const struct event *event);
