#include "cli/commands/report.h"

#include "analysis/event_choice.h"
#include "analysis/quality.h"
#include "base/text.h"
#include "cli/commands/data.h"
#include "view/browser/browser.h"
#include "view/data/header_text.h"
#include "view/report/tasks.h"
#include "view/script/dump.h"

void report_job_deinit(struct report_job *job) {
    analysis_deinit(&job->analysis);
    vec_free(&job->arguments.metrics);
    vec_free(&job->report.table.fields);
    vec_free(&job->report.events);
    metrics_deinit(&job->report.metrics);
}

// What only the table can show asks for the table.
static bool wants_browser(const struct report_arguments *arguments) {
    bool needs_table = arguments->json || arguments->separator || arguments->fields ||
                       arguments->header || arguments->show_info || arguments->metrics.count ||
                       arguments->quiet || arguments->colour || arguments->show_period ||
                       arguments->show_modes || arguments->widths || arguments->hierarchy ||
                       arguments->observer.tracks_tasks;
    return !needs_table && (arguments->tui || !arguments->stdio) && browser_is_possible();
}

static uint32_t first_event_to_browse(const struct profile *profile,
                                      const struct report_options *report) {
    for (uint32_t event = 0; report->grouping != GROUPS_ALL_IN_ONE && event < profile->events.count;
         event++)
        if (profile->events.items[event].kept.samples && report_shows_event(profile, report, event))
            return report->grouping == GROUPS_NONE ? event
                                                   : profile->events.items[event].group_leader;
    return report->events.count ? report->events.items[0] : 0;
}

static struct error *browse(struct report_job *job) {
    const struct report_options *report = &job->report;
    const struct profile *profile = job->analysis.profile;
    job->code.annotate.no_inline = job->analysis.options.no_inline;
    struct browser_options options = {
        .rows = report_rows_options(profile, report, first_event_to_browse(profile, report)),
        .direction = report->table.graph.direction,
        .weighting = report->table.weighting,
        .percent_limit = report->table.percent_limit,
        .show_time = report->table.show_time,
        .show_samples = report->table.show_samples,
        .annotate = job->code.annotate,
        .listing = job->code.listing};
    return browser_run(profile, &options);
}

static struct error *choose_metrics(struct report_job *job) {
    AUTO_VEC string_vec names = profile_event_names(job->analysis.profile);
    VEC_EACH (text, &job->arguments.metrics)
        TRY(metrics_add(&job->report.metrics, *text, &names));
    // A script that names its columns gets those alone.
    if (!job->report.table.fields.count && job->report.table.weighting == WEIGH_BY_PERIOD &&
        !job->arguments.hierarchy && !(job->analysis.profile->options.dimensions & BY_BRANCH))
        metrics_add_usual(&job->report.metrics, &names);
    return NULL;
}

static struct error *print_tasks(const struct analysis *analysis, struct input *input,
                                 bool with_mappings, struct output *out) {
    CLEANUP(tasks_deinit) struct tasks tasks = tasks_empty(with_mappings);
    AUTO(stream) *stream =
        stream_create(analysis->workspace, input->reader,
                      &(struct stream_options){.stacks = STACKS_NONE, .other_records = true});
    for (const struct stream_item *item; (item = stream_next(stream));)
        tasks_apply(&tasks, item);
    TRY(stream_finish(stream));
    tasks_print_tree(&tasks, out);
    return NULL;
}

static void print_profile(const struct report_job *job, struct output *out) {
    const struct analysis *analysis = &job->analysis;
    const struct report_arguments *arguments = &job->arguments;
    (arguments->json ? report_print_json : report_print)(analysis->profile, &job->report, out);
    bool raw = arguments->pretty && str_equal(arguments->pretty, "raw");
    if (arguments->observer.tracks_tasks &&
        !tasks_print_counts(observer_tasks(analysis->observer), raw, out))
        notes_add(analysis->notes, "the recording has no counts by thread; record with -s");
}

static bool prints_header(const struct report_arguments *arguments) {
    return arguments->header || arguments->header_only || arguments->show_info;
}

static struct error *print_parts(const struct report_job *job, struct output *out) {
    const struct analysis *analysis = &job->analysis;
    const struct report_arguments *arguments = &job->arguments;
    VEC_EACH (input, &analysis->inputs) {
        if (prints_header(arguments))
            header_text_print((*input)->reader, arguments->show_info, out);
        if (arguments->dump && !arguments->header_only)
            TRY((arguments->unsorted ? dump_print_unsorted : dump_print)(analysis->workspace,
                                                                         *input, out));
        else if ((arguments->tasks || arguments->mmaps) && !arguments->header_only)
            TRY(print_tasks(analysis, *input, arguments->mmaps, out));
    }
    if (analysis->profile)
        print_profile(job, out);
    return NULL;
}

static struct error *print(const struct report_job *job) {
    struct paged_output paged;
    paged_output_open(&paged);
    struct error *error = print_parts(job, &paged.out);
    return error_first(error, paged_output_close(&paged));
}

static struct error *print_record_counts(struct report_job *job) {
    AUTO_OUTPUT struct output out = console_stdout();
    TRY(print_parts(job, &out));
    TRY(output_flush(&out));
    return print_statistics(&job->analysis, job->arguments.json);
}

static struct error *check_outputs(const struct report_arguments *arguments) {
    bool tasks = arguments->tasks || arguments->mmaps;
    if (arguments->json && prints_header(arguments))
        return error_new("--json prints no header; 'assay data features --json' gives it");
    if (arguments->json &&
        (arguments->dump || tasks || arguments->hierarchy || arguments->observer.tracks_tasks))
        return error_new("--json cannot be combined with -D, --tasks, --mmaps, --hierarchy or -T");
    if (arguments->dump + tasks + arguments->stats > 1)
        return error_new("choose one of -D, --tasks and --stats");
    if (arguments->unsorted && !arguments->dump)
        return error_new("--disable-order is for -D; samples can be named only in time order");
    if (arguments->pretty && !str_equal(arguments->pretty, "raw") &&
        !str_equal(arguments->pretty, "normal"))
        return error_new("--pretty takes normal or raw, not '%s'", arguments->pretty);
    if (arguments->tui && !wants_browser(arguments))
        return error_new("--tui needs a terminal, and no option that is for the printed table");
    return NULL;
}

struct error *report_job_run(struct report_job *job) {
    struct analysis *analysis = &job->analysis;
    const struct report_arguments *arguments = &job->arguments;
    TRY(check_outputs(arguments));
    TRY(analysis_open(analysis));
    if (arguments->stats && !arguments->header_only)
        return print_record_counts(job);
    if (arguments->header_only || arguments->dump || arguments->tasks || arguments->mmaps)
        return print(job);

    bool in_browser = wants_browser(arguments);
    struct profile_options wanted;
    TRY(report_arguments_apply(arguments, analysis, &job->report, &wanted));
    wanted.functions_only = !in_browser && !sort_keys_have(&job->report.keys, SORT_SYMBOL_OFFSET);
    wanted.without_time = !in_browser && !arguments->json && !job->report.table.show_time &&
                          job->report.table.weighting != WEIGH_BY_LATENCY;
    if (in_browser) {
        wanted.dimensions |= BY_PID | BY_TID;
        wanted.stacks = STACKS_FULL;
        analysis->shows_no_names = false;
    }
    TRY(analysis_read(analysis, wanted));
    if (arguments->events)
        TRY(profile_choose_events(analysis->profile, arguments->events, &job->report.events));
    TRY(choose_metrics(job));
    const struct sort_keys *keys = &job->report.keys;
    if (sort_keys_have(keys, SORT_ARGUMENTS) ||
        (sort_keys_have(keys, SORT_PID) && !arguments->json && !arguments->quiet))
        profile_note_namesakes(analysis->profile);
    const char *why_empty = report_why_empty(analysis->profile);
    if (why_empty)
        notes_add(analysis->notes, "%s", why_empty);
    return in_browser && !why_empty ? browse(job) : print(job);
}

struct values {
    struct report_job job;
};

extern const struct command report_command;

static int run(int argc, char **argv) {
    struct values values = {0};
    struct error *error = options_parse(&report_command, &argc, &argv, &values);
    int status = exit_status(error ? error : report_job_run(&values.job));
    report_job_deinit(&values.job);
    return status;
}

const struct perf_options report_accepted_options[] = {
    {"--addr2line= --addr2line-style= --objdump= --unwind-style=",
     "assay reads line tables, disassembles and unwinds by itself"},
    {"-m --modules --demangle-kernel",
     "the symbols of kernel modules are always loaded, and always demangled"},
    {"--ignore-vmlinux", "kernel symbols come from kallsyms, unless -k names a vmlinux"},
    {"--show-ref-call-graph", "each event that was recorded with stacks shows its call graphs"},
    {0},
};

const struct perf_options report_refused_options[] = {
    {"--itrace", NEEDS_HARDWARE_TRACE},
    {"--branch-history --stitch-lbr --total-cycles", NEEDS_SPECIAL_HARDWARE},
    {"--gtk", NEEDS_PLUG_IN},
    {"--samples", "a profile keeps no single samples; 'assay script --time' prints them"},
    {0},
};

const struct command report_command = {
    .name = "report",
    .summary = "show which functions a recording's samples fell in",
    .example = "assay report\n"
               "assay report --stdio --no-children -g none --show-time-info\n"
               "assay report --focus parse --sort dso,srcline --json",
    .details = "Several recordings after -i are merged into one report. The sort keys:\n"
               "\n"
               "  who       comm, comm_nodigit, pid, tid, args, cgroup, host\n"
               "  where     dso, sym, symoff, addr, srcline, srcfile, parent, symbol_size, "
               "dso_size, code_page_size\n"
               "  when      time, parallelism, cpu, socket\n"
               "  branches  dso_from, dso_to, symbol_from, symbol_to, mispredict, cycles, abort, "
               "in_tx\n"
               "  memory    daddr, dso_daddr, dcacheline, phys_daddr, data_page_size, op, mem, "
               "snoop, tlb, locked, blocked, weight, ins_lat, p_stage_cyc\n"
               "  tracing   trace, or a tracepoint's FIELD or EVENT.FIELD",
    .groups = (const struct option_group[]){REPORT_OPTION_GROUPS(struct values, job), {0}},
    .accepted = report_accepted_options,
    .refused = report_refused_options,
    .run = run,
};
