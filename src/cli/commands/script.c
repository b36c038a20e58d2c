#include "view/script/script.h"
#include "cli/options/analysis.h"
#include "view/data/header_text.h"
#include "view/script/dump.h"

struct script_command_options {
    struct analysis analysis;
    struct script_options script;
    bool header, header_only, show_info, dump;
};

static struct error *print_inputs(const struct script_command_options *options,
                                  struct filter *filter, struct output *out) {
    struct workspace *workspace = options->analysis.workspace;
    VEC_EACH (input, &options->analysis.inputs) {
        if (options->header || options->header_only)
            header_text_print((*input)->reader, options->show_info, out);
        if (options->header_only)
            continue;
        TRY(options->dump ? dump_print(workspace, *input, out)
                          : script_print(workspace, *input, filter, &options->script, out));
    }
    return NULL;
}

static struct error *run_script(struct script_command_options *options) {
    const struct analysis_options *shared = &options->analysis.options;
    if (options->script.since_start && options->script.since_previous)
        return error_new("choose one of --reltime and --deltatime");
    options->script.no_inline = shared->no_inline;
    options->script.filters_stacks = filter_needs_stacks(&shared->filter);
    options->script.most_frames = (uint32_t)min_u64(shared->max_stack, UINT32_MAX);
    AUTO(filter) *filter = NULL;
    TRY(filter_create(&shared->filter, &filter));
    TRY(analysis_open(&options->analysis));
    struct paged_output paged;
    paged_output_open(&paged);
    struct error *error = print_inputs(options, filter, &paged.out);
    return error_first(error, paged_output_close(&paged));
}

extern const struct command script_command;

static int run(int argc, char **argv) {
    struct script_command_options options = {0};
    struct error *error = options_parse(&script_command, &argc, &argv, &options);
    if (!error)
        error = run_script(&options);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

static struct error *choose_fields(void *choice, const char *value) {
    return field_choice_parse(choice, value);
}

#define SWITCH(letter, name, member, help)                                                         \
    OPTION(letter, name, FLAG, struct script_command_options, member, NULL, help)

static const struct option_spec layout_options[] = {
    OPTION_CALLING('F', "fields", choose_fields, struct script_command_options, script.fields,
                   "LIST", "what to print; +FIELD adds and -FIELD removes"),
    SWITCH('G', "hide-call-graph", script.hide_stacks, "print only the sampled address"),
    SWITCH(0, "ns", script.nanoseconds, "print times to the nanosecond"),
    SWITCH(0, "reltime", script.since_start, "count times from the first line"),
    SWITCH(0, "deltatime", script.since_previous, "count times from the line before"),
    SWITCH(0, "full-source-path", script.full_source_paths, "print srcline with its folder"),
    SWITCH(0, "header", header, "start with what the recording says about itself"),
    SWITCH(0, "header-only", header_only, "print only that"),
    SWITCH('I', "show-info", show_info, "add the machine's topology to it"),
    SWITCH('D', "dump-raw-trace", dump, "print every record's bytes and fields instead"),
    {0},
};

static const struct option_spec record_options[] = {
    SWITCH(0, "show-mmap-events", script.shown.mmap, "mappings"),
    SWITCH(0, "show-task-events", script.shown.task, "forks, names and exits"),
    SWITCH(0, "show-switch-events", script.shown.switches, "context switches"),
    SWITCH(0, "show-lost-events", script.shown.lost, "losses"),
    SWITCH(0, "show-namespace-events", script.shown.namespaces, "namespaces"),
    SWITCH(0, "show-cgroup-events", script.shown.cgroup, "cgroups"),
    SWITCH(0, "show-bpf-events", script.shown.bpf, "loads of BPF programs"),
    SWITCH(0, "show-round-events", script.shown.round, "the ends of the recorder's rounds"),
    {0},
};

static const struct option_group groups[] = {
    {"Layout", layout_options, 0},
    {"Other records to print", record_options, 0},
    ANALYSIS_OPTION_GROUPS(struct script_command_options, analysis.options),
    {0},
};

const struct command script_command = {
    .name = "script",
    .summary = "print every sample as text, as perf script does",
    .example = "assay script\n"
               "assay script -F comm,tid,time,ip,sym --no-inline",
    .details = "Fields: comm, pid, tid, cpu, misc, tod, time, period, event, trace, addr,\n"
               "data_src, weight, ins_lat, retire_lat, cgroup, ip, sym, symoff, dso, dsoff,\n"
               "srcline, iregs, uregs, brstack, brstacksym, brstackoff, phys_addr,\n"
               "data_page_size, code_page_size.\n"
               "\n"
               "A list that starts with hw:, sw:, trace:, raw: or break: is for that type of\n"
               "event alone.",
    .groups = groups,
    .absent = "-a --all-cpus --debug-mode -g --gen-script -L --Latency -l --list "
              "-s --script -v --verbose --addr-range --addr2line --call-ret-trace --call-trace "
              "--demangle-kernel --dlarg --dlfilter --dump-unsorted-raw-trace --graph-function "
              "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux "
              "--insn-trace --itrace --list-dlfilters --max-blocks --merge-callchains "
              "--per-event-dump --show-kernel-path --show-on-off-events --show-text-poke-events "
              "--stitch-lbr --stop-bt --switch-off --switch-on --unwind-style --xed",
    .run = run,
};
