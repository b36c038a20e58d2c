#include "binary/identify.h"
#include "cli/options/analysis.h"
#include "view/data/build_ids.h"

struct list_options {
    struct analysis analysis;
    bool with_hits, kernel, json;
};

static struct error *print_list(const listed_binary_vec *binaries, bool as_json) {
    AUTO_OUTPUT struct output out = console_stdout();
    build_ids_print(binaries, as_json, &out);
    return output_flush(&out);
}

static struct error *print_one(struct build_id id, const char *what, bool as_json) {
    if (!id.size)
        return error_new("%s has no build id", what);
    struct listed_binary binary = {as_json ? what : NULL, id};
    return print_list(&(listed_binary_vec){&binary, 1, 1}, as_json);
}

static struct error *run_list(struct list_options *options) {
    struct analysis *analysis = &options->analysis;
    const string_vec *paths = &analysis->options.inputs;
    if (options->kernel)
        return print_one(build_id_of_running_kernel(), "[kernel.kallsyms]", options->json);
    if (paths->count > 1)
        return error_new("buildid-list takes one input at a time");
    struct build_id id;
    if (paths->count && !error_discard(build_id_of_file(paths->items[0], &id)))
        return print_one(id, paths->items[0], options->json);

    TRY(analysis_open(analysis));
    AUTO_VEC listed_binary_vec binaries = {0};
    TRY(recording_binaries(analysis->workspace, analysis->inputs.items[0], options->with_hits,
                           &binaries));
    size_t unidentified = 0;
    VEC_EACH (binary, &binaries)
        unidentified += !binary->id.size;
    if (unidentified)
        notes_add(analysis->notes,
                  "the recording holds no build id for %zu of these: they have none, or it was not "
                  "recorded",
                  unidentified);
    return print_list(&binaries, options->json);
}

extern const struct command buildid_list_command;

static int run(int argc, char **argv) {
    struct list_options options = {0};
    struct error *error = options_parse(&buildid_list_command, &argc, &argv, &options);
    if (!error)
        error = run_list(&options);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

#define SPEC(letter, name, member, help)                                                           \
    OPTION(letter, name, FLAG, struct list_options, member, NULL, help)

static const struct option_spec list_options[] = {
    SPEC('H', "with-hits", with_hits, "list only binaries that contain a sample or a stack frame"),
    SPEC('k', "kernel", kernel, "print the build id of the running kernel"),
    SPEC(0, "json", json, "print JSON"),
    {0},
};

const struct command buildid_list_command = {
    .name = "buildid-list",
    .summary = "list the binaries of a recording by build id",
    .example = "assay buildid-list --with-hits\n"
               "assay buildid-list -i /bin/ls",
    .details = "Prints the build id and the path of each binary that was mapped. Where the "
               "recording holds no build id for one, it prints 40 zeros.\n"
               "\n"
               "Given an ELF file, it prints that file's build id.",
    .groups =
        (const struct option_group[]){
            {"Listing", list_options, 0},
            {"Input", input_options, offsetof(struct list_options, analysis.options)},
            {0},
        },
    .accepted = PERF_OPTIONS({"-v --verbose", "warnings are always printed"}),
    .refused =
        PERF_OPTIONS({"-m --kernel-maps", "it lists recordings, not the running kernel's modules"}),
    .run = run,
};
