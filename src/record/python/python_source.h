// Adds Python frames to a source of perf events. A tracer visits the threads of each Python process
// among the target and its descendants (source/ptrace/visit.h), and their samples are spliced into
// perf's (splice.h). All other processes are never touched.
#pragma once

#include "record/source/source.h"

// Whether the command, or a process of -p or -t, looks like Python.
bool target_is_python(const struct source_setup *setup);

// Takes over a source that was opened but not started. Returns that very one if the options or the
// target rule out Python frames.
struct sample_source *python_source_wrap(const struct source_setup *setup,
                                         struct sample_source *inner);
