// The text of --help.
#pragma once

#include "base/output.h"
#include "cli/options/options.h"

#define HELP_SUMMARY "a sampling profiler for Linux"
#define HELP_USAGE "assay [--no-pager] [--buildid-dir DIR] COMMAND [OPTIONS]"
#define HELP_EXAMPLE "assay record -g ./program\nassay report\nassay export -o profile.html"

void help_print(const struct command *command, struct output *out);
void help_print_overview(struct output *out);

// "size" of "data size".
const char *command_word(const struct command *command);

// "-r, --realtime, --aio". The caller frees it.
char *perf_options_names(const struct perf_options *options);

// Steps over one paragraph of a command's details, and returns a copy for the caller to free. One
// with an indented line is a table, and keeps its layout.
char *next_paragraph(const char **text, bool *is_table);

typedef VEC(const struct command *) command_vec;

// Every command that help lists, each followed by its subcommands.
command_vec listed_commands(void);

// An option as one command has it.
struct listed_option {
    const struct option_spec *spec;
    const char *group;
    char letter; // 0 if it has none, or another option has taken it
};

typedef VEC(struct listed_option) listed_option_vec;

listed_option_vec listed_options(const struct command *command);
