// The functions of one source file of an interpreted language: a MODULE_SCRIPT. There is no file to
// read, as the recording's mappings bring the names (see perfdata/script_frames.h). An offset in
// the module is SCRIPT_FUNCTION_SPAN times the function's number, plus the place of a line.
#pragma once

#include "base/containers/string_pool.h"
#include "binary/describe.h"

// All zeroes has no functions.
struct script {
    pthread_mutex_t lock;
    struct string_pool functions;
};

void script_deinit(struct script *script);

// The source file in the path of a script mapping, which the caller frees; NULL for any other path.
char *script_file_of(const char *mapping_path);
// Adds the function that the mapping names, unless it is known. Returns its offset in the module.
uint64_t script_add_function(struct script *script, const char *mapping_path);

// As module_describe. Lines cost nothing here, so they are always given.
void script_describe(struct script *script, const char *file, const uint64_t *offsets, size_t count,
                     struct arena *arena, struct description *descriptions);
