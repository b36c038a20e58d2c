#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/commands/data.h"
#include "files/convert.h"

struct inject_arguments {
    struct analysis analysis;
    struct convert_options convert;
};

extern const struct command inject_command;

static struct error *inject(struct inject_arguments *arguments) {
    struct analysis *analysis = &arguments->analysis;
    const char *path = arguments->convert.path;
    if (!analysis->options.inputs.count)
        vec_push(&analysis->options.inputs, "-");
    const char *input = analysis->options.inputs.items[0];
    if (str_equal(input, "-") && isatty(STDIN_FILENO))
        return error_new("name the recording with -i, or pipe one in");
    if (str_equal(path, "-") && isatty(STDOUT_FILENO))
        return error_new("standard output is a terminal; name the copy with -o, or pipe it on");
    if (file_is_same(path, input))
        return error_new("%s is the input; choose another name for the copy", path);
    TRY(analysis_open_one(analysis, &inject_command));
    struct convert_outcome outcome;
    return convert_recording(analysis->workspace, analysis->inputs.items[0], &arguments->convert,
                             &outcome);
}

static int run(int argc, char **argv) {
    struct inject_arguments arguments = {.convert.path = "-"};
    struct error *error = options_parse(&inject_command, &argc, &argv, &arguments);
    if (!error)
        error = inject(&arguments);
    analysis_deinit(&arguments.analysis);
    return exit_status(error);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct inject_arguments, member, value, help)

static const struct option_spec inject_specs[] = {
    SPEC('i', "input", LIST, analysis.options.inputs, "FILE",
         "the recording to read (default: standard input)"),
    SPEC('o', "output", PATH, convert.path, "FILE", "the copy to write (default: standard output)"),
    SPEC('b', "build-ids", FLAG, convert.add_build_ids, NULL,
         "add the build ids that the recording lacks, from the binaries on this machine"),
    SPEC(0, "buildid-all", FLAG, convert.add_build_ids, NULL, NULL),
    SPEC('B', "mmap2-buildids", FLAG, convert.add_build_ids, NULL, NULL),
    SPEC(0, "mmap2-buildid-all", FLAG, convert.add_build_ids, NULL, NULL),
    SPEC(0, "convert-callchain", FLAG, convert.unwind, NULL,
         "unwind copied stacks, and keep only the callchains"),
    SPEC('f', "force", FLAG, analysis.options.force, NULL, "read files that another user owns"),
    {0},
};

const struct command inject_command = {
    .name = "inject",
    .summary = "copy a recording, for scripts that expect perf inject",
    .example = "assay inject --jit -i perf.data -o perf.jit.data",
    .details = "assay reads a JIT's jitdump file whenever it reads the recording, so --jit has "
               "nothing to add: keep the jit-PID.dump file, and the copy has the JIT's names. It "
               "writes no jitted-*.so files, which perf would need for those names.",
    .groups = (const struct option_group[]){{"Options", inject_specs, 0}, {0}},
    .accepted = PERF_OPTIONS({"-j --jit", "jitdump files are read with the recording"},
                             {"-k= --vmlinux= --ignore-vmlinux --unwind-style= -v --verbose",
                              "they do not change the copy"}),
    .refused = PERF_OPTIONS({"--itrace --strip", NEEDS_HARDWARE_TRACE},
                            {"--guest-data --guestmount --vm-time-correlation", NEEDS_GUESTS},
                            {"-s --sched-stat", "record with --off-cpu to see where threads slept"},
                            {"--aslr --known-build-ids", "a copy keeps its mappings as they are"}),
    .run = run,
};
