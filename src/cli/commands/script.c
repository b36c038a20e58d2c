#include "view/script/script.h"

#include <errno.h>

#include "base/text.h"
#include "cli/options/analysis.h"
#include "view/data/header_text.h"
#include "view/script/dump.h"

struct script_command_options {
    struct analysis analysis;
    struct script_options script;
    bool header, header_only, show_info, dump, dump_unsorted, kernel_path;
};

static struct error *print_inputs(const struct script_command_options *options,
                                  struct filter *filter, struct output *out) {
    struct workspace *workspace = options->analysis.workspace;
    VEC_EACH (input, &options->analysis.inputs) {
        if (options->header || options->header_only)
            header_text_print((*input)->reader, options->show_info, out);
        if (options->header_only)
            continue;
        TRY(options->dump_unsorted ? dump_print_unsorted(workspace, *input, out)
            : options->dump        ? dump_print(workspace, *input, out)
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
    options->script.kernel_path = options->kernel_path ? shared->search.vmlinux : NULL;
    options->script.speaks_as_perf = str_equal(program_invocation_short_name, "perf");
    struct filter_options filters = shared->filter;
    if (filters.symbols && symbols_have_address(filters.symbols))
        options->script.selection.symbols = TAKE(filters.symbols);
    else if (options->script.selection.address_range)
        return error_new("--addr-range needs an address in -S, such as -S 0x401000");
    AUTO(filter) *filter = NULL;
    TRY(filter_create(&filters, &filter));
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

#define VALUE(name, kind, member, value, help)                                                     \
    OPTION(0, name, kind, struct script_command_options, script.member, value, help)

static const struct option_spec layout_options[] = {
    OPTION_CALLING('F', "fields", choose_fields, struct script_command_options, script.fields,
                   "LIST", "the fields to print; +FIELD and -FIELD change the defaults"),
    SWITCH('G', "hide-call-graph", script.hide_stacks,
           "print the sampled address without its stack"),
    VALUE("stop-bt", TEXT, last_frames, "LIST", "end each stack at the first of these functions"),
    SWITCH(0, "ns", script.nanoseconds, "print times to the nanosecond"),
    SWITCH(0, "reltime", script.since_start, "print times relative to the first line"),
    SWITCH(0, "deltatime", script.since_previous, "print times relative to the line before"),
    SWITCH('L', "Latency", script.narrow, "print thread names and CPUs in narrow columns"),
    SWITCH(0, "full-source-path", script.full_source_paths, "print srcline with its whole path"),
    SWITCH(0, "show-kernel-path", kernel_path, "print the path of --vmlinux for [kernel.kallsyms]"),
    SWITCH(0, "per-event-dump", script.per_event_files,
           "write each event's samples to a file of its own, INPUT.EVENT.dump"),
    SWITCH(0, "header", header, "start with the file's header: host, CPU, command and events"),
    SWITCH(0, "header-only", header_only, "print only the header"),
    SWITCH('I', "show-info", show_info, "add the CPU and NUMA topology to the header"),
    SWITCH('D', "dump-raw-trace", dump, "print every record's bytes and fields instead"),
    SWITCH(0, "dump-unsorted-raw-trace", dump_unsorted, "the same in file order, not time order"),
    SWITCH(0, "debug-mode", script.checks_order, "print only how many samples are out of order"),
    {0},
};

static const struct option_spec selection_options[] = {
    VALUE("switch-on", TEXT, selection.on_event, "EVENT",
          "print nothing until a sample of this event"),
    VALUE("switch-off", TEXT, selection.off_event, "EVENT",
          "print nothing after a sample of this event, until the next --switch-on"),
    SWITCH(0, "show-on-off-events", script.selection.shows_on_off, "also print those two samples"),
    VALUE("addr-range", NUMBER, selection.address_range, "BYTES",
          "let each hexadecimal address in -S stand for this many bytes"),
    {0},
};

static const struct option_spec record_options[] = {
    SWITCH(0, "show-mmap-events", script.shown.mmap, "memory mappings"),
    SWITCH(0, "show-task-events", script.shown.task, "forks, execs, new names and exits"),
    SWITCH(0, "show-switch-events", script.shown.switches, "context switches"),
    SWITCH(0, "show-lost-events", script.shown.lost, "counts of lost records"),
    SWITCH(0, "show-namespace-events", script.shown.namespaces, "namespaces"),
    SWITCH(0, "show-cgroup-events", script.shown.cgroup, "cgroups"),
    SWITCH(0, "show-bpf-events", script.shown.bpf, "loads of BPF programs"),
    SWITCH(0, "show-text-poke-events", script.shown.text_poke, "changes to the kernel's code"),
    SWITCH(0, "show-round-events", script.shown.round,
           "the end of each of the recorder's passes over its ring buffers"),
    {0},
};

static const struct option_group groups[] = {
    {"Layout", layout_options, 0},
    {"Other records to print", record_options, 0},
    ANALYSIS_OPTION_GROUPS(struct script_command_options, analysis.options),
    {"Further filters", selection_options, 0},
    {0},
};

const struct command script_command = {
    .name = "script",
    .summary = "print every sample as text, as perf script does",
    .example = "assay script\n"
               "assay script -F comm,tid,time,ip,sym --no-inline",
    .details = "Fields: comm, pid, tid, cpu, misc, tod, time, period, event, trace, addr, "
               "data_src, weight, ins_lat, retire_lat, cgroup, ip, sym, symoff, dso, dsoff, "
               "srcline, iregs, uregs, brstack, brstacksym, brstackoff, phys_addr, "
               "data_page_size, code_page_size.\n"
               "\n"
               "A list that starts with hw:, sw:, trace:, raw: or break: applies only to events "
               "of that type.",
    .groups = groups,
    .accepted = PERF_OPTIONS(
        {"--addr2line= --unwind-style=", "assay reads line tables and unwinds stacks itself"},
        {"--demangle-kernel", "assay demangles the kernel's symbols like any others"},
        {"--merge-callchains", "assay always joins deferred user frames to their sample"},
        {"-v --verbose", "it only adds perf's own debugging messages"}),
    .refused = PERF_OPTIONS(
        {"-a --all-cpus -g --gen-script -l --list -s --script --dlarg --dlfilter --list-dlfilters",
         NEEDS_PLUG_IN},
        {"--call-ret-trace --call-trace --graph-function --insn-trace --itrace --max-blocks --xed",
         NEEDS_HARDWARE_TRACE},
        {"--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux", NEEDS_GUESTS},
        {"--stitch-lbr", NEEDS_SPECIAL_HARDWARE},
        {"--no-merge-callchains",
         "deferred user frames are always joined to their sample; -D shows them apart"}),
    .run = run,
};
