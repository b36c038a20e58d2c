// The tables of report --tasks, --mmaps and -T, in perf's layout.
#pragma once

#include "analysis/tasks.h"
#include "base/output.h"

// As a tree, each task under the one that forked it, with the mappings that were kept.
void tasks_print_tree(const struct tasks *tasks, struct output *out);
// A column for each event, or with `raw` a line. False if the recording has no counts by thread.
bool tasks_print_counts(const struct tasks *tasks, bool raw, struct output *out);
