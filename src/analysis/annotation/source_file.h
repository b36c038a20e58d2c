// The text of a source file that debug info names.
#pragma once

#include <time.h>

#include "base/containers/vec.h"

// As in objdump: absolute paths lose `strip` leading folders and gain `prefix`, which may be NULL.
struct source_search {
    const char *prefix;
    uint64_t strip;
};

struct source_file {
    char *contents; // NULL if it cannot be read
    string_vec lines;
    time_t modified;
};

struct source_file source_file_read(const char *path, const struct source_search *search);
void source_file_deinit(struct source_file *file);

// Counts from 1. Tabs are expanded. NULL if there is no such line.
const char *source_file_line(const struct source_file *file, uint32_t number);
