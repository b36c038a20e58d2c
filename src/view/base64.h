#pragma once

#include "base/output.h"

void output_base64(struct output *out, const void *bytes, size_t size);
