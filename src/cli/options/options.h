// One table for each command gives its parsing, help, manual page and completions.
//
// Behaviour follows from what help calls an option's value, so the two cannot disagree:
//
//     LIST, KEYS, PID,...   a TEXT whose repeats add up: -p 1 -p 2 is -p 1,2
//     PATTERN               a TEXT whose repeats are alternatives, joined by |
//     FILE...               a LIST that also takes the words after it, as the shell expands a
//                           pattern, unless the command has operands
//
// As in perf, every long option has a --no- form, which restores its default. That of a CALL
// fails if there is anything to restore.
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

// Options of perf that set nothing here, and why. Each word of `spellings` is one option; it ends
// in = if it takes a value, and in [=] if it may: "-r= --realtime= --aio[=] --tail-synthesize".
// Their --no- forms are accepted, unless they are listed themselves.
struct perf_options {
    const char *spellings;
    const char *reason; // a clause in lower case
};

#define PERF_OPTIONS(...) ((const struct perf_options[]){__VA_ARGS__, {0}})

// The usual reasons to refuse an option.
#define NEEDS_HARDWARE_TRACE "it needs a hardware trace, such as Intel PT, to be decoded"
#define NEEDS_GUESTS "it is for profiling virtual machines from their host"
#define NEEDS_BPF "it needs BPF"
#define NEEDS_DATA_TYPES "it is part of data-type profiling"
#define NEEDS_PLUG_IN "it needs an embedded script engine or a plug-in"
#define NEEDS_VENDOR_METRICS "it needs the CPU vendors' metric tables"
#define NEEDS_SPECIAL_HARDWARE "it needs uncore or model-specific hardware"
#define NEEDS_KERNEL_SETTING "it would change a kernel setting"

struct command {
    const char *name;                         // as typed after "assay": "report", "data size"
    const char *summary;                      // one line, in lower case
    const char *example;                      // whole command lines; help opens with them
    const char *operands;                     // "[--] COMMAND [ARGS...]"; NULL if it takes none
    const char *details;                      // paragraphs for help and the manual, or NULL
    const struct option_group *groups;        // ends with {0}
    const struct command *const *subcommands; // ends with NULL; may be NULL
    const struct perf_options *accepted;      // they only tune what assay does anyway; or NULL
    const struct perf_options *refused;       // the error gives the reason; or NULL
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

// Where the operands begin in a command line of a command with `options_first`; -1 if one of its
// options is unknown. Nothing is stored or printed.
int options_first_operand(const struct command *command, int argc, char **argv);

static inline bool toggle_value(enum toggle toggle, bool fallback) {
    return toggle == TOGGLE_DEFAULT ? fallback : toggle == TOGGLE_ON;
}
