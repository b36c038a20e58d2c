// Manual pages and shell completions, from the same tables as --help.
#pragma once

#include "cli/help/help.h"

// "assay-data-size"; the caller frees it.
char *manual_name(const struct command *command);
void manual_print(const struct command *command, struct output *out);
void manual_print_overview(struct output *out);

void completion_print_bash(struct output *out);
void completion_print_zsh(struct output *out);
