// perf's `mem report`: `report --mem-mode`, with a few options of its own.
#include "base/text.h"
#include "cli/commands/report.h"

struct values {
    struct report_job job;
    const char *operations;
    bool physical, page_size;
};

static struct error *parse_operations(const char *list, uint64_t *operations) {
    AUTO_FREE char *copy = str_copy(list ? list : "");
    AUTO_VEC string_vec words = str_split(copy, ",");
    VEC_EACH (word, &words) {
        if (!str_equal(*word, "load") && !str_equal(*word, "store"))
            return error_new("--type takes load, store or both, not '%s'", *word);
        *operations |= **word == 'l' ? PERF_MEM_OP_LOAD : PERF_MEM_OP_STORE;
    }
    return NULL;
}

static struct error *report_accesses(struct values *values) {
    struct report_arguments *arguments = &values->job.arguments;
    TRY(parse_operations(values->operations, &arguments->observer.operations));
    AUTO_FREE char *keys = str_format("%s%s%s", arguments->sort ? arguments->sort : "+",
                                      values->physical ? ",phys_daddr" : "",
                                      values->page_size ? ",data_page_size" : "");
    arguments->sort = keys;
    return report_job_run(&values->job);
}

static const struct command mem_report_command;

static int run_report(int argc, char **argv) {
    struct values values = {.job.arguments = {.memory = true, .show_samples = true}};
    struct error *error = options_parse(&mem_report_command, &argc, &argv, &values);
    int status = exit_status(error ? error : report_accesses(&values));
    report_job_deinit(&values.job);
    return status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct values, member, value, help)

static const struct option_spec access_options[] = {
    SPEC('t', "type", TEXT, operations, "LIST", "only these accesses: load, store (default: all)"),
    SPEC('p', "phys-data", FLAG, physical, NULL, "also sort by physical address"),
    SPEC(0, "data-page-size", FLAG, page_size, NULL, "also sort by the size of the data's page"),
    SPEC('x', "field-separator", TEXT, job.arguments.separator, "TEXT",
         "separate columns with this text, without padding"),
    {0},
};

static const struct command mem_report_command = {
    .name = "mem report",
    .summary = "show which memory accesses cost the most",
    .example = "assay mem report --sort mem,sym",
    .details = "Each sample counts by its weight, which is the latency of the access. It is the "
               "same as 'assay report --mem-mode -n'.",
    .groups = (const struct option_group[]){{"Accesses", access_options, 0},
                                            REPORT_OPTION_GROUPS(struct values, job),
                                            {0}},
    .accepted = report_accepted_options,
    .refused = report_refused_options,
    .run = run_report,
};

extern const struct command mem_command;

static int run(int argc, char **argv) {
    struct error *error = options_parse(&mem_command, &argc, &argv, NULL);
    if (!error && argc && str_equal(argv[0], "record"))
        error = error_new("assay has no 'mem record', as the events differ with the CPU model; "
                          "name one, as in 'assay record -d -W -e cpu/mem-loads,ldlat=30/P'");
    return exit_status(error ? error : error_new("see 'assay mem report --help'"));
}

const struct command mem_command = {
    .name = "mem",
    .summary = "analyse sampled memory accesses",
    .example = "assay mem report",
    .operands = "COMMAND",
    .subcommands = (const struct command *const[]){&mem_report_command, NULL},
    .options_first = true,
    .run = run,
};
