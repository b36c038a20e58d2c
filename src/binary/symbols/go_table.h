// Finds the function table of a Go program, .gopclntab, and the address that it counts from.
#pragma once

#include "binary/image.h"
#include "unwind/go.h"

// Empty if the image has none.
struct section go_table_section(const struct image *image);
// Where Go's own code starts, which follows C's in a program that uses cgo; or 0. The table says so
// itself only before Go 1.26.
uint64_t go_text_start(const struct image *image);
