// One table for each command gives its parsing, help, manual page and completions.
#pragma once

#include "base/containers/vec.h"
#include "base/error.h"

// The kind gives the type of the member that an option sets.
enum option_kind {
    OPTION_FLAG,     // bool; --no-NAME clears it, and an option named no-X also has --X
    OPTION_TOGGLE,   // enum toggle; the same, where the default depends on the input
    OPTION_COUNT,    // unsigned; how often it was given
    OPTION_TEXT,     // const char *
    OPTION_PATH,     // const char *; completed as a file name
    OPTION_LIST,     // string_vec, which the command frees; each use adds one
    OPTION_NUMBER,   // uint64_t
    OPTION_REAL,     // double
    OPTION_OPTIONAL, // const char *; "" when it comes without a value
    OPTION_CALL      // whatever `call` makes of it
};

enum toggle {
    TOGGLE_DEFAULT,
    TOGGLE_OFF,
    TOGGLE_ON
};

struct option_spec {
    char letter;      // or 0
    const char *name; // or NULL
    enum option_kind kind;
    size_t offset;
    const char *value; // what help calls the value, such as FILE; NULL if there is none
    const char *help;  // NULL hides an alias
    struct error *(*call)(void *member, const char *value);
};

#define OPTION(letter_, name_, kind_, type, member, value_, help_)                                 \
    {                                                                                              \
        .letter = (letter_), .name = (name_), .kind = OPTION_##kind_,                              \
        .offset = offsetof(type, member), .value = (value_), .help = (help_)                       \
    }

#define OPTION_CALLING(letter_, name_, call_, type, member, value_, help_)                         \
    {                                                                                              \
        .letter = (letter_), .name = (name_), .kind = OPTION_CALL,                                 \
        .offset = offsetof(type, member), .value = (value_), .help = (help_), .call = (call_)      \
    }

// Commands share a group by embedding its struct. Where a letter or a name stands in two groups,
// the earlier one has it.
struct option_group {
    const char *title;
    const struct option_spec *specs; // ends with {0}
    size_t offset;                   // of the group's struct in the command's
};

struct command {
    const char *name;                         // as typed after "assay": "report", "data size"
    const char *summary;                      // one line, in lower case
    const char *example;                      // whole command lines; help opens with them
    const char *operands;                     // "[--] COMMAND [ARGS...]"; NULL if it takes none
    const char *details;                      // paragraphs for help and the manual, or NULL
    const struct option_group *groups;        // ends with {0}
    const struct command *const *subcommands; // ends with NULL; may be NULL
    // perf's options that are not built, so that the error can say so: "-S --snapshot --aio".
    const char *absent;
    bool options_first; // the first operand ends the options, as it starts a command to run
    // argv[0] is the command's last word. Returns the exit status.
    int (*run)(int argc, char **argv);
};

// Ends with NULL.
extern const struct command *const all_commands[];

// Fills in `values`, which holds the defaults, and leaves only the operands in argc and argv.
// For --help it prints the help and exits.
MUST_USE struct error *options_parse(const struct command *command, int *argc, char ***argv,
                                     void *values);

static inline bool toggle_value(enum toggle toggle, bool fallback) {
    return toggle == TOGGLE_DEFAULT ? fallback : toggle == TOGGLE_ON;
}
