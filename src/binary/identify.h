// Reads build ids. Where there is none, the id is all zeroes.
#pragma once

#include "base/build_id.h"
#include "base/error.h"

struct image;

// Fails if the path is not an ELF file.
MUST_USE struct error *build_id_of_file(const char *path, struct build_id *id);

struct build_id build_id_of_running_kernel(void);
// `name` as /proc/modules has it.
struct build_id build_id_of_kernel_module(const char *name);
// Of the vdso that the running kernel gives to programs like this one.
struct build_id build_id_of_vdso(void);

// A copy of that vdso, or NULL.
struct image *image_of_vdso(void);
// The vdso of a running 32-bit process, from its memory; or NULL.
struct image *image_of_process(int32_t pid, uint64_t start, uint64_t end);
