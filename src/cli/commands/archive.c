#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/options/analysis.h"
#include "files/archive.h"
#include "view/json.h"

struct archive_options {
    struct analysis analysis;
    const char *output;
    bool all, json;
};

static struct error *print_json(const char *output, const struct archive_summary *summary) {
    AUTO_OUTPUT struct output out = console_stdout();
    struct json json = {.out = &out};
    json_object(&json, NULL);
    json_string(&json, "output", output);
    json_u64(&json, "files", summary->files);
    json_u64(&json, "bytes", summary->bytes);
    json_strings(&json, "missing", summary->missing.items, summary->missing.count);
    json_strings(&json, "left_out", summary->unfit.items, summary->unfit.count);
    json_end_object(&json);
    json_finish(&json);
    return output_flush(&out);
}

static void tell(const char *output, bool all, const struct archive_summary *summary) {
    VEC_EACH (what, &summary->missing)
        console_say("not found: %s", *what);
    VEC_EACH (what, &summary->unfit)
        console_say("left out, as no build id was recorded (--all includes such files): %s", *what);
    if (!str_equal(output, "-"))
        console_say("wrote %" PRIu64 " files (%.1f MB unpacked) to %s; on another machine, %s",
                    summary->files, (double)summary->bytes / 1e6, output,
                    all ? "open it with -i" : "unpack it into ~/.debug with tar");
}

static char *default_output(const char *input, bool all) {
    size_t length = strlen(input);
    while (length > 1 && input[length - 1] == '/')
        length--;
    return str_format("%.*s.tar.%s", (int)length, input, all ? "zst" : "bz2");
}

static struct error *check_output(const struct archive_options *options, const char *output,
                                  const char *input) {
    struct stat written, read;
    if (str_equal(output, "-") && (options->json || isatty(STDOUT_FILENO)))
        return error_new("an archive cannot share standard output with %s; name a file with -o",
                         options->json ? "--json" : "a terminal");
    if (stat(output, &written) == 0 && stat(input, &read) == 0 && written.st_dev == read.st_dev &&
        written.st_ino == read.st_ino)
        return error_new("%s is the recording itself; name another output", output);
    return NULL;
}

static struct error *run_archive(struct archive_options *options, int argc, char **argv) {
    struct analysis *analysis = &options->analysis;
    for (int i = 0; i < argc; i++)
        vec_push(&analysis->options.inputs, argv[i]);
    if (analysis->options.inputs.count > 1)
        return error_new("archive takes one recording at a time");
    TRY(analysis_open(analysis));
    struct input *input = analysis->inputs.items[0];
    AUTO_FREE char *output =
        options->output
            ? str_copy(options->output)
            : default_output(str_equal(input->name, "-") ? "perf.data" : input->name, options->all);
    TRY(check_output(options, output, input->name));
    CLEANUP(archive_summary_deinit) struct archive_summary summary = {0};
    TRY(archive_write(analysis->workspace, input, output, options->all, &summary));
    if (options->json)
        return print_json(output, &summary);
    tell(output, options->all, &summary);
    return NULL;
}

extern const struct command archive_command;

static int run(int argc, char **argv) {
    struct archive_options options = {0};
    struct error *error = options_parse(&archive_command, &argc, &argv, &options);
    if (!error)
        error = run_archive(&options, argc, argv);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct archive_options, member, value, help)

static const struct option_spec archive_options[] = {
    SPEC(0, "all", FLAG, all, NULL,
         "also pack the recording itself, JIT files, and binaries that have no build id"),
    SPEC('o', "output", PATH, output, "FILE",
         "the archive to write (default: the recording's name with .tar.bz2, or with .tar.zst for "
         "--all)"),
    SPEC(0, "symfs", PATH, analysis.options.search.symfs, "DIR",
         "look for binaries under this directory"),
    SPEC(0, "json", FLAG, json, NULL, "print a summary as JSON"),
    {0},
};

const struct command archive_command = {
    .name = "archive",
    .summary = "pack the binaries of a recording, to read it on another machine",
    .example = "assay archive --all -o run.tar.zst\n"
               "assay report -i run.tar.zst",
    .operands = "[FILE]",
    .details =
        "An archive made with --all is self-contained: pass it to any command with -i. "
        "Without --all it holds only binaries, like that of perf archive; unpack it into ~/.debug "
        "on the other machine.\n"
        "\n"
        "The output's extension chooses the compression: .zst, .bz2, .gz, .xz, or .tar for none.",
    .groups =
        (const struct option_group[]){
            {"Archive", archive_options, 0},
            {"Input", input_options, offsetof(struct archive_options, analysis.options)},
            {0},
        },
    .refused = PERF_OPTIONS(
        {"--unpack", "pass the archive to a command with -i, or unpack it with tar"},
        {"--exclude-buildids", "an archive holds every binary that the recording needs"}),
    .run = run,
};
