// The binaries that a recording mentions. Their ids come from the recording alone.
#pragma once

#include "files/input.h"
#include "stream/stream.h"

struct listed_binary {
    const char *path;
    struct build_id id;
};

typedef VEC(struct listed_binary) listed_binary_vec;

// Each reads the whole input, and the caller frees the array.

// The modules that a sample or a frame fell in.
MUST_USE struct error *recording_hit_modules(struct workspace *workspace, struct input *input,
                                             module_vec *hit);
// Each pair of a path and an id once. They live as long as the workspace and the input.
MUST_USE struct error *recording_binaries(struct workspace *workspace, struct input *input,
                                          bool only_hit, listed_binary_vec *binaries);
