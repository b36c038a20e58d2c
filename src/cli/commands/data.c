#include <unistd.h>

#include "base/text.h"
#include "cli/commands/data.h"
#include "cli/help/help.h"
#include "view/data/features.h"
#include "view/data/inventory.h"
#include "view/data/sizes.h"
#include "view/data/statistics.h"

struct data_options {
    struct analysis analysis;
    bool json;
    bool stat, features; // of `data` itself
    const char *operand;
};

struct error *analysis_open_one(struct analysis *analysis, const struct command *command) {
    if (analysis->options.inputs.count > 1)
        return error_new("%s takes one input at a time", command->name);
    return analysis_open(analysis);
}

struct error *print_statistics(struct analysis *analysis, bool as_json) {
    AUTO_OUTPUT struct output out = console_stdout();
    VEC_EACH (input, &analysis->inputs) {
        AUTO_STATISTICS struct statistics statistics = {0};
        TRY(statistics_gather(analysis->workspace, *input, &statistics));
        output_str(&out, input == analysis->inputs.items || as_json ? "" : "\n");
        (as_json ? statistics_print_json : statistics_print)(&statistics, &out);
        TRY(output_flush(&out));
    }
    return NULL;
}

struct error *announce_sizes(const char *path) {
    AUTO(reader) *reader = NULL;
    AUTO_SIZES struct sizes sizes = {0};
    TRY(reader_open(path, NULL, &reader));
    TRY(sizes_measure(reader, &sizes));
    AUTO_OUTPUT struct output out = output_to_fd(STDERR_FILENO, "standard error");
    sizes_print(&sizes, path, &out);
    return output_flush(&out);
}

static const struct command size_command, features_command, ls_command;
extern const struct command data_command;

static struct error *show_statistics(struct data_options *options) {
    TRY(analysis_open(&options->analysis));
    return print_statistics(&options->analysis, options->json);
}

static struct error *show_sizes(struct data_options *options) {
    TRY(analysis_open_one(&options->analysis, &size_command));
    struct input *input = options->analysis.inputs.items[0];
    AUTO_SIZES struct sizes sizes = {0};
    TRY(sizes_measure(input->reader, &sizes));
    AUTO_OUTPUT struct output out = console_stdout();
    if (options->json)
        sizes_print_json(&sizes, &out);
    else
        sizes_print(&sizes, input->name, &out);
    return output_flush(&out);
}

static struct error *show_features(struct data_options *options) {
    TRY(analysis_open_one(&options->analysis, &features_command));
    AUTO_OUTPUT struct output out = console_stdout();
    (options->json ? features_print_json
                   : features_print)(options->analysis.inputs.items[0]->reader, &out);
    return output_flush(&out);
}

static struct error *show_folder(struct data_options *options) {
    const char *folder = options->operand ? options->operand : ".";
    struct notes *notes = options->analysis.notes = notes_create();
    AUTO_INVENTORY struct inventory inventory = {0};
    TRY(inventory_take(folder, options->analysis.options.force, notes, &inventory));
    if (!inventory.recordings.count)
        notes_add(notes, "%s holds no recording that you can read", folder);
    AUTO_OUTPUT struct output out = console_stdout();
    (options->json ? inventory_print_json : inventory_print)(&inventory, &out);
    return output_flush(&out);
}

static struct error *show_chosen(struct data_options *options) {
    if (options->operand) {
        struct suggestion nearest = {.typed = options->operand};
        for (const struct command *const *each = data_command.subcommands; *each; each++)
            suggestion_offer(&nearest, command_word(*each));
        return suggestion_error(&nearest, "data command", "see 'assay data --help'");
    }
    if (options->stat == options->features)
        return error_new("choose one of stat, size, features, ls, convert and repair; see "
                         "'assay data --help'");
    return options->stat ? show_statistics(options) : show_features(options);
}

static int run_with(const struct command *command, struct error *(*show)(struct data_options *),
                    int argc, char **argv) {
    struct data_options options = {0};
    struct error *error = options_parse(command, &argc, &argv, &options);
    if (!error && argc > 1 && command == &ls_command)
        error = error_new("data ls takes one folder at a time");
    if (!error) {
        options.operand = argc ? argv[0] : NULL;
        error = show(&options);
    }
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

static int run_stat(int argc, char **argv) {
    return run_with(&data_stat_command, show_statistics, argc, argv);
}

static int run_size(int argc, char **argv) {
    return run_with(&size_command, show_sizes, argc, argv);
}

static int run_features(int argc, char **argv) {
    return run_with(&features_command, show_features, argc, argv);
}

static int run_ls(int argc, char **argv) {
    return run_with(&ls_command, show_folder, argc, argv);
}

static int run_data(int argc, char **argv) {
    return run_with(&data_command, show_chosen, argc, argv);
}

#define SWITCH(letter, name, member, help)                                                         \
    OPTION(letter, name, FLAG, struct data_options, member, NULL, help)

static const struct option_spec output_options[] = {
    SWITCH(0, "json", json, "print JSON"),
    {0},
};

static const struct option_spec ls_options[] = {
    SWITCH('f', "force", analysis.options.force, "read files that another user owns"),
    {0},
};

static const struct option_spec choice_options[] = {
    SWITCH(0, "stat", stat, "the same as 'assay data stat'"),
    SWITCH(0, "features", features, "the same as 'assay data features'"),
    {0},
};

static const struct option_group groups[] = {
    {"Input", input_options, offsetof(struct data_options, analysis.options)},
    {"Output", output_options, 0},
    {0},
};

const struct command data_stat_command = {
    .name = "data stat",
    .summary = "count a recording's records, samples and losses",
    .example = "assay data stat\n"
               "assay data stat -i perf.data --json",
    .details =
        "The sampling ratio is 100 x (samples / CPUs / seconds) / requested frequency. A low\n"
        "one means that the machine was mostly idle, or the event multiplexed.",
    .groups = groups,
    .run = run_stat,
};

static const struct command size_command = {
    .name = "data size",
    .summary = "show why a recording is so big",
    .example = "assay data size",
    .details =
        "Attributes every byte to a record type, a sample field or a header feature, and ends\n"
        "with the change of options that would save most.",
    .groups = groups,
    .run = run_size,
};

static const struct command features_command = {
    .name = "data features",
    .summary = "show a recording's header, and which features it has",
    .example = "assay data features",
    .groups = groups,
    .run = run_features,
};

static const struct command ls_command = {
    .name = "data ls",
    .summary = "list the recordings in a folder",
    .example = "assay data ls",
    .operands = "[FOLDER]",
    .groups =
        (const struct option_group[]){{"Input", ls_options, 0}, {"Output", output_options, 0}, {0}},
    .run = run_ls,
};

const struct command data_command = {
    .name = "data",
    .summary = "describe, convert or repair a recording",
    .example = "assay data stat\n"
               "assay data size\n"
               "assay data convert -z -o small.data",
    .operands = "COMMAND",
    .groups =
        (const struct option_group[]){
            {"Shorthands", choice_options, 0},
            {"Input", input_options, offsetof(struct data_options, analysis.options)},
            {"Output", output_options, 0},
            {0},
        },
    .subcommands =
        (const struct command *const[]){&data_stat_command, &size_command, &features_command,
                                        &ls_command, &data_convert_command, &data_repair_command,
                                        NULL},
    .run = run_data,
};
