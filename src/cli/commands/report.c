#include "cli/options/report.h"
#include "cli/commands/data.h"
#include "view/browser/browser.h"
#include "view/data/header_text.h"
#include "view/script/dump.h"

struct values {
    struct analysis analysis;
    struct report_arguments arguments;
    struct report_options report;
};

static void values_deinit(struct values *values) {
    analysis_deinit(&values->analysis);
    vec_free(&values->arguments.metrics);
    vec_free(&values->report.table.fields);
    metrics_deinit(&values->report.metrics);
}

// What only the table can show asks for the table.
static bool wants_browser(const struct report_arguments *arguments) {
    bool needs_table = arguments->stdio || arguments->json || arguments->separator ||
                       arguments->fields || arguments->header || arguments->metrics.count ||
                       arguments->quiet || arguments->colour || arguments->percentage ||
                       arguments->show_period;
    return !needs_table && browser_is_possible();
}

static struct error *browse(const struct values *values) {
    const struct report_options *report = &values->report;
    const struct profile *profile = values->analysis.profile;
    uint32_t first = profile->events.items[profile->entries.items[0].key.event].group_leader;
    for (uint32_t event = first; event--;)
        if (profile->events.items[event].kept.samples || report->grouping == GROUPS_ALL_IN_ONE)
            first = profile->events.items[event].group_leader;
    return browser_run(
        profile, &(struct browser_options){.rows = report_rows_options(profile, report, first),
                                           .direction = report->table.graph.direction,
                                           .percent_limit = report->table.percent_limit,
                                           .show_time = report->table.show_time,
                                           .show_samples = report->table.show_samples});
}

static struct error *choose_metrics(struct values *values) {
    AUTO_VEC string_vec names = profile_event_names(values->analysis.profile);
    VEC_EACH (text, &values->arguments.metrics)
        TRY(metrics_add(&values->report.metrics, *text, &names));
    // A script that names its columns gets those alone.
    if (!values->report.table.fields.count &&
        !(values->analysis.profile->options.dimensions & BY_BRANCH))
        metrics_add_usual(&values->report.metrics, &names);
    return NULL;
}

static void print_headers(const struct analysis *analysis, struct output *out) {
    VEC_EACH (input, &analysis->inputs)
        header_text_print((*input)->reader, false, out);
}

static struct error *print(struct values *values) {
    const struct analysis *analysis = &values->analysis;
    const struct report_arguments *arguments = &values->arguments;
    struct error *error = NULL;
    struct paged_output paged;
    paged_output_open(&paged);
    if ((arguments->header || arguments->header_only) && !arguments->json)
        print_headers(analysis, &paged.out);
    for (size_t i = 0; arguments->dump && !error && i < analysis->inputs.count; i++)
        error = dump_print(analysis->workspace, analysis->inputs.items[i], &paged.out);
    if (analysis->profile)
        (arguments->json ? report_print_json : report_print)(analysis->profile, &values->report,
                                                             &paged.out);
    return error_first(error, paged_output_close(&paged));
}

static struct error *report(struct values *values) {
    struct analysis *analysis = &values->analysis;
    const struct report_arguments *arguments = &values->arguments;
    if (arguments->json && (arguments->header || arguments->header_only || arguments->dump))
        return error_new("--json is for the table; 'assay data features --json' gives the header");
    bool in_browser = wants_browser(arguments);
    if (arguments->tui && !in_browser)
        return error_new("--tui needs a terminal, and no option that is for the printed table");
    TRY(analysis_open(analysis));
    if (arguments->stats)
        return print_statistics(analysis, arguments->json);
    if (arguments->header_only || arguments->dump)
        return print(values);

    struct profile_options wanted;
    TRY(report_arguments_apply(arguments, analysis, &values->report, &wanted));
    wanted.functions_only = !in_browser;
    if (in_browser) {
        wanted.dimensions |= BY_PID | BY_TID;
        wanted.stacks = STACKS_FULL;
    }
    TRY(analysis_read(analysis, wanted));
    TRY(choose_metrics(values));
    const char *why_empty = report_why_empty(analysis->profile);
    if (why_empty)
        notes_add(analysis->notes, "%s", why_empty);
    return in_browser && !why_empty ? browse(values) : print(values);
}

extern const struct command report_command;

static int run(int argc, char **argv) {
    CLEANUP(values_deinit) struct values values = {0};
    struct error *error = options_parse(&report_command, &argc, &argv, &values);
    return exit_status(error ? error : report(&values));
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went",
    .example = "assay report\n"
               "assay report --stdio --no-children -g none --show-time-info\n"
               "assay report --sort dso,srcline --json",
    .details =
        "The sort keys are comm, pid, tid, cpu, host, dso, sym, srcline and srcfile; for branches\n"
        "dso_from, dso_to, symbol_from, symbol_to and mispredict; and for memory accesses daddr,\n"
        "mem and weight. Several -i are merged into one report.",
    .groups =
        (const struct option_group[]){
            {"Table", report_shape_options, offsetof(struct values, arguments)},
            {"Output", report_output_options, offsetof(struct values, arguments)},
            ANALYSIS_OPTION_GROUPS(struct values, analysis.options),
            {0}},
    .absent =
        "-H --hierarchy -I --show-info -M --disassembler-style -m --modules -p --parent -T "
        "--threads "
        "-U --hide-unresolved -v --verbose -w --column-widths -x --exclude-other --addr2line "
        "--addr2line-style --asm-raw --branch-history --demangle-kernel --disable-order "
        "--full-source-path --group-sort-idx --gtk --ignore-callees --ignore-vmlinux --itrace "
        "--latency "
        "--mmaps --ns --objdump --parallelism --percent-type --prefix --prefix-strip --pretty "
        "--raw-trace --samples --show-cpu-utilization --show-on-off-events --show-ref-call-graph "
        "--skip-empty --socket-filter --source --stitch-lbr --switch-off --switch-on "
        "--symbol-filter --tasks --time-quantum --total-cycles --unwind-style",
    .run = run,
};
