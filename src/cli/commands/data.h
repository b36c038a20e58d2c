// The parts of `assay data` that other files use.
#pragma once

#include "cli/options/analysis.h"

extern const struct command data_stat_command, data_convert_command, data_repair_command;

// Opens the one input that `command` takes.
MUST_USE struct error *analysis_open_one(struct analysis *analysis, const struct command *command);
// What `data stat` prints, for each input of an analysis that is open.
MUST_USE struct error *print_statistics(struct analysis *analysis, bool as_json);
// What `data size` prints, on standard error.
MUST_USE struct error *announce_sizes(const char *path);
