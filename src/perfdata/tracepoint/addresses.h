// The kernel's extensions of %p that print the bytes pointed at: IP, socket and MAC addresses, and
// UUIDs. Documentation/core-api/printk-formats.rst in its source describes them.
#pragma once

#include "base/cursor.h"
#include "base/output.h"

// `extension` is what follows %p, such as "I6c". False, with nothing printed, if it is none of
// these or the bytes are too few.
bool address_print(const char *extension, struct cursor bytes, struct output *out);
