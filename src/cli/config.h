// perf's configuration files, /etc/perfconfig and ~/.perfconfig, which have git's INI syntax.
//
// A setting that has a meaning here stands for an option, which is applied before those that the
// user typed. All others are ignored, as they may be meant for perf.
#pragma once

#include "base/containers/string_pool.h"
#include "base/error.h"

struct config_entry {
    const char *name; // "section.key", in lower case
    const char *value;
};

// All zeroes is empty.
struct config {
    VEC(struct config_entry) settings; // each name once, with its last value
    struct string_pool texts;
};

#define AUTO_CONFIG CLEANUP(config_deinit)

enum config_scope {
    CONFIG_ALL, // PERF_CONFIG if that is set; else the system's file, then the user's
    CONFIG_SYSTEM,
    CONFIG_USER
};

void config_deinit(struct config *config);
// A missing file is an empty one. After an error, `config` holds the lines before it.
MUST_USE struct error *config_read(struct config *config, enum config_scope scope);
// NULL if it is not set.
const char *config_value(const struct config *config, const char *name);
// Changes or adds one line of the file, and leaves the others as they are.
MUST_USE struct error *config_write(enum config_scope scope, const char *name, const char *value);

// An option that a setting stands for.
struct configured_option {
    const char *setting;
    const char *name;  // without dashes; it may be one that the command lacks
    const char *value; // NULL for a flag; valid as long as the config
    char after;        // if not 0, it applies only where this option letter was given
};

typedef VEC(struct configured_option) configured_option_vec;

// The caller frees the array.
configured_option_vec config_options(struct config *config, const char *command);
// Those that no option stands for: the build-id cache and the pager. They go into the environment.
void config_set_environment(const struct config *config, const char *command);
