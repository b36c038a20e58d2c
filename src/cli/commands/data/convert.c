// `assay data convert` and `assay data repair`.
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands/data.h"
#include "files/convert.h"
#include "view/data/samples_json.h"

enum {
    HIGHEST_COMPRESSION = 22
};

struct convert_arguments {
    struct analysis analysis;
    struct convert_options convert;
    const char *compression, *json_path;
};

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static struct error *check_destination(const struct convert_arguments *arguments,
                                       const char *path) {
    struct stat status;
    if (str_equal(path, "-") && !arguments->json_path && isatty(STDOUT_FILENO))
        return error_new("standard output is a terminal; pipe the recording on, or name a file");
    if (str_equal(path, "-") || arguments->analysis.options.force)
        return NULL;
    if (is_same_file(path, arguments->analysis.inputs.items[0]->name))
        return error_new("%s is the input; choose another name, or pass -f to replace it", path);
    if (arguments->json_path && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size)
        return error_new("%s exists; pass -f to replace it", path);
    return NULL;
}

static struct error *write_json(struct convert_arguments *arguments) {
    struct analysis *analysis = &arguments->analysis;
    struct input *input = analysis->inputs.items[0];
    const char *path = arguments->json_path;
    AUTO(filter) *filter = NULL;
    TRY(check_destination(arguments, path));
    TRY(filter_create(&analysis->options.filter, &filter));
    TRY(filter_begin_recording(filter, input->path));
    uint64_t samples;
    if (str_equal(path, "-")) {
        AUTO_OUTPUT struct output out = console_stdout();
        TRY(samples_print_json(analysis->workspace, input, filter, &out, &samples));
        return output_flush(&out);
    }
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, path, 0666));
    TRY(samples_print_json(analysis->workspace, input, filter, &file.out, &samples));
    TRY(staged_file_commit(&file));
    notes_add(analysis->notes, "wrote %s (%" PRIu64 " samples)", path, samples);
    return NULL;
}

static struct error *write_recording(struct convert_arguments *arguments) {
    struct analysis *analysis = &arguments->analysis;
    struct convert_options *options = &arguments->convert;
    uint64_t level = arguments->compression != NULL;
    if (level && *arguments->compression &&
        (!parse_u64(arguments->compression, &level) || level > HIGHEST_COMPRESSION))
        return error_new("-z takes a level from 1 to %d", HIGHEST_COMPRESSION);
    options->writer.compression = (int)level;
    TRY(check_destination(arguments, options->path));
    struct convert_outcome outcome;
    TRY(convert_recording(analysis->workspace, analysis->inputs.items[0], options, &outcome));
    notes_add(analysis->notes, "wrote %.3f MB to %s (%" PRIu64 " samples)",
              (double)outcome.bytes / (1 << 20),
              str_equal(options->path, "-") ? "standard output" : options->path, outcome.samples);
    return NULL;
}

static struct error *convert(struct convert_arguments *arguments) {
    const struct convert_options *options = &arguments->convert;
    if (arguments->json_path && (options->path || options->writer.pipe || arguments->compression))
        return error_new("--to-json names its own output, and goes without -o, -z and --pipe");
    if (!arguments->json_path && !options->path)
        return error_new("name the output with -o FILE or --to-json FILE");
    if (!arguments->json_path && arguments->analysis.options.filter.time)
        return error_new("--time goes only with --to-json");
    TRY(analysis_open_one(&arguments->analysis, &data_convert_command));
    return arguments->json_path ? write_json(arguments) : write_recording(arguments);
}

static struct error *repair(struct convert_arguments *arguments) {
    TRY(analysis_open_one(&arguments->analysis, &data_repair_command));
    const char *input = arguments->analysis.inputs.items[0]->name;
    AUTO_FREE char *beside = str_format("%s.repaired", str_equal(input, "-") ? "perf.data" : input);
    if (!arguments->convert.path)
        arguments->convert.path = beside;
    arguments->convert.repair = true;
    return write_recording(arguments);
}

static int run_with(const struct command *command,
                    struct error *(*work)(struct convert_arguments *), int argc, char **argv) {
    struct convert_arguments arguments = {0};
    struct error *error = options_parse(command, &argc, &argv, &arguments);
    if (!error)
        error = work(&arguments);
    analysis_deinit(&arguments.analysis);
    return exit_status(error);
}

static int run_convert(int argc, char **argv) {
    return run_with(&data_convert_command, convert, argc, argv);
}

static int run_repair(int argc, char **argv) {
    return run_with(&data_repair_command, repair, argc, argv);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct convert_arguments, member, value, help)

static const struct option_spec output_options[] = {
    SPEC('o', "output", PATH, convert.path, "FILE", "the recording to write; - for a pipe"),
    SPEC('z', "compression-level", OPTIONAL, compression, "N",
         "compress with zstd, at level N (1)"),
    SPEC(0, "pipe", FLAG, convert.writer.pipe, NULL, "write the pipe format, also to a file"),
    {0},
};

static const struct option_spec convert_options[] = {
    SPEC(0, "unwind", FLAG, convert.unwind, NULL, "turn copied stacks into callchains"),
    SPEC(0, "to-json", PATH, json_path, "FILE", "write every sample as JSON, as perf does"),
    SPEC(0, "time", TEXT, analysis.options.filter.time, "SPAN", "with --to-json: only START,STOP"),
    SPEC(0, "symfs", PATH, analysis.options.search.symfs, "DIR",
         "look for binaries under this folder"),
    {0},
};

const struct command data_convert_command = {
    .name = "data convert",
    .summary = "compress, unwind or convert a recording",
    .example = "assay data convert -z -o small.data\n"
               "assay data convert --unwind -o unwound.data\n"
               "assay data convert --to-json samples.json",
    .details = "The input may be a file, a pipe or a directory, compressed or not. The output\n"
               "appears whole or not at all, and is not compressed unless -z is given.",
    .groups =
        (const struct option_group[]){
            {"Output", output_options, 0},
            {"Changes", convert_options, 0},
            {"Input", input_options, offsetof(struct convert_arguments, analysis.options)},
            {0},
        },
    .accepted = PERF_OPTIONS({"-v --verbose", "what was written is always reported"}),
    .refused = PERF_OPTIONS({"--to-ctf --tod --all", "assay does not write CTF; use --to-json"}),
    .run = run_convert,
};

const struct command data_repair_command = {
    .name = "data repair",
    .summary = "make a file that perf accepts from a cut or damaged recording",
    .example = "assay data repair -i perf.data -o whole.data",
    .details =
        "Keeps every whole record before the cut or the damage. Without -o, the copy is named\n"
        "like the input, with .repaired added. assay itself needs no repair to read a file.",
    .groups =
        (const struct option_group[]){
            {"Output", output_options, 0},
            {"Input", input_options, offsetof(struct convert_arguments, analysis.options)},
            {0},
        },
    .run = run_repair,
};
