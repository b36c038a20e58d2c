// Recognises the executable or library that holds a CPython interpreter, by the symbols that it
// exports even when stripped.
#pragma once

#include <sys/types.h>

#include "base/containers/map.h"
#include "base/notes.h"
#include "perfdata/record.h"
#include "runtime/python/layout.h"

struct python_binary {
    struct python_file {
        uint32_t major, minor;
        uint64_t inode;
    } file;
    bool is_readable; // it is an interpreter, and its layout is known
    struct python_layout layout;
    // As the file counts addresses.
    uint64_t runtime, loop; // _PyRuntime and _PyEval_EvalFrameDefault
    uint64_t code_shift;    // from an offset in its executable segment to an address
};

#define PYTHON_BINARIES MAP_OF(struct python_binary, file)

// Only files with such a name are looked into: python3.12, libpython3.12.so.1.0.
bool path_suggests_python(const char *path);
// It has mapped such a file.
bool process_suggests_python(pid_t pid);

// Remembers each answer in `known`, a map made by PYTHON_BINARIES. NULL unless the mapping is
// the code of an interpreter that can be read; one that cannot gets a note. Valid until the next
// call.
const struct python_binary *python_binary_of(struct map *known, const struct mmap_record *mapping,
                                             struct notes *notes);
