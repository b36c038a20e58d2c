// The source of samples that perf_event_open provides. Its thread does nothing but empty the
// kernel's ring buffers, so a slow reader costs memory before it costs samples.
#pragma once

#include "record/source/source.h"

// Even when it fails, it may have added events to setup->sampling and changed their attrs.
MUST_USE struct error *perf_source_open(const struct source_setup *setup,
                                        struct sample_source **source);
