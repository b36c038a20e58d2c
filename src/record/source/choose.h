// Opens the source that --sampler asks for: by default perf events, or ptrace where the kernel
// denies those.
#pragma once

#include "record/source/source.h"

MUST_USE struct error *sample_source_open(const struct source_setup *setup,
                                          struct sample_source **source);
