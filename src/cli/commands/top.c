#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/options/annotate.h"
#include "cli/options/report.h"
#include "cli/options/sampling.h"
#include "view/browser/browser.h"

#define DEFAULT_DELAY 2.0
#define SHORTEST_DELAY 0.05
#define LONGEST_DELAY 86400.0
#define DEFAULT_DECAY 12.5

enum {
    DEFAULT_ENTRIES = 20
};

struct top {
    struct capture_options sampled;
    struct analysis analysis;
    struct report_arguments arguments;
    struct code_options code;
    double delay, decay;
    uint64_t entries, count_filter;
    bool all_cgroups;

    struct capture *capture;
    struct report_options report;
    struct live live;
};

static void top_deinit(struct top *top) {
    live_deinit(&top->live);
    // The reader goes before the capture, and the capture before the notes that it adds to.
    profile_destroy(TAKE(top->analysis.profile));
    VEC_EACH (input, &top->analysis.inputs)
        reader_destroy(TAKE((*input)->reader));
    capture_destroy(top->capture);
    analysis_deinit(&top->analysis);
    event_list_deinit(&top->sampled.sampling.events);
    vec_free(&top->report.table.fields);
}

// What samples must hold for these columns. A word that is no sort key is judged later.
static uint64_t fields_for(const char *columns) {
    AUTO_FREE char *list = str_copy(columns ? columns : "");
    AUTO_VEC string_vec words = str_split(list, ", +");
    struct sort_keys keys = {0};
    VEC_EACH (word, &words)
        error_discard(sort_keys_parse(&keys, *word));
    return sort_keys_sample_type(&keys) | (sort_keys_have(&keys, SORT_CPU) ? PERF_SAMPLE_CPU : 0U);
}

static struct error *settle_options(struct top *top, bool browses) {
    if (top->delay < SHORTEST_DELAY || top->delay > LONGEST_DELAY)
        return error_new("--delay takes from %g to %g seconds", SHORTEST_DELAY, LONGEST_DELAY);
    if (top->decay < 0 || top->decay > 100)
        return error_new("--decay takes a percentage from 0 to 100");
    if (top->arguments.tui && !browses)
        return error_new("--tui needs a terminal, and no option that is for the printed table");
    if (top->live.hide_kernel && top->live.hide_user)
        return error_new("-K and -U together would hide everything");
    // A count of samples that have faded would mean nothing.
    if ((top->arguments.show_samples || top->count_filter) && top->decay > 0)
        top->live.zero = true;
    top->live.interval_ns = (uint64_t)(top->delay * NS_PER_SECOND);
    top->live.keep = 1 - top->decay / 100;
    top->sampled.command_output = browses ? WORKLOAD_OUTPUT_NONE : WORKLOAD_OUTPUT_SHARED;
    top->sampled.sampling.stacks_for_scripts = true;
    top->code.annotate.no_inline = top->analysis.options.no_inline;
    top->sampled.sampling.fields |= fields_for(top->arguments.sort) |
                                    fields_for(top->arguments.fields) |
                                    (top->all_cgroups ? PERF_SAMPLE_CGROUP : 0U);
    return NULL;
}

static void pause_capture(void *context, bool paused) {
    struct top *top = context;
    struct error *error = capture_enable(top->capture, NULL, !paused);
    if (error)
        notes_add(top->analysis.notes, "%s", error->message);
    error_free(error);
}

static struct error *start(struct top *top, bool browses) {
    struct analysis *analysis = &top->analysis;
    analysis->options.search.live = true;
    analysis->options.search.force = analysis->options.force;
    analysis->notes = notes_create();
    TRY(capture_create(&top->sampled, analysis->notes, &top->capture));
    analysis->options.search.held = capture_held_files(top->capture);
    analysis->workspace =
        workspace_create(&analysis->options.search, analysis->options.jobs, analysis->notes);
    TRY(capture_start(top->capture));
    struct input *input = NEW(struct input);
    input->name = str_copy("Live");
    vec_push(&analysis->inputs, input);
    TRY(reader_open_live(capture_source(top->capture), analysis->notes, &input->reader));

    struct profile_options wanted;
    TRY(report_arguments_apply(&top->arguments, analysis, &top->report, &wanted));
    if (browses)
        wanted.dimensions |= BY_PID | BY_TID;
    if (browses || top->report.children)
        wanted.stacks = STACKS_FULL;
    analysis->workspace->frame_view = analysis->options.frames;
    analysis->options.no_inline |= top->sampled.sampling.call_graph.mode == CALL_GRAPH_NONE;
    TRY(analysis_create_profile(analysis, wanted));
    top->live.profile = analysis->profile;
    top->live.pause = pause_capture;
    top->live.context = top;
    live_start(&top->live, input);
    return NULL;
}

static struct error *browse(struct top *top) {
    const struct table_options *table = &top->report.table;
    struct browser_options options = {
        .rows = report_rows_options(top->analysis.profile, &top->report, 0),
        .direction = table->graph.direction,
        .percent_limit = table->percent_limit,
        .show_samples = table->show_samples,
        .annotate = top->code.annotate,
        .listing = top->code.listing,
        .live = &top->live};
    return browser_run(top->analysis.profile, &options);
}

static size_t rows_to_print(const struct top *top, const struct rows *rows) {
    size_t most = top->entries ? top->entries : SIZE_MAX, count = 0;
    while (top->count_filter && count < rows->rows.count) {
        const struct row *row = &rows->rows.items[count];
        if ((rows->options.children ? row->children : row->self)->samples <= top->count_filter)
            return min_u64(count, most);
        count++;
    }
    return most;
}

static struct error *print_table(struct top *top, struct output *out) {
    const struct profile *profile = top->analysis.profile;
    console_print_notes(top->analysis.notes);
    output_str(out, "# assay top: ");
    live_describe(&top->live, out);
    output_char(out, '\n');
    for (uint32_t event = 0; event < profile->events.count;) {
        struct rows_options options = report_rows_options(profile, &top->report, event);
        AUTO(rows) *rows = rows_create(profile, &options);
        output_str(out, "# Event:");
        for (uint32_t i = 0; i < rows->options.event_count; i++) {
            output_char(out, ' ');
            output_text(out, profile->events.items[event++].name);
        }
        output_char(out, '\n');
        top->report.table.most_rows = rows_to_print(top, rows);
        if (top->report.table.most_rows || !rows->rows.count)
            report_table_print(rows, NULL, &top->report.table, out);
        output_char(out, '\n');
    }
    return output_flush(out);
}

// The first signal to end still gets the table of what was sampled until then.
static struct error *print_tables(struct top *top) {
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGINT);
    sigaddset(&ending, SIGTERM);
    sigaddset(&ending, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &ending, NULL);
    AUTO_OUTPUT struct output out = console_stdout();
    while (!top->live.ended) {
        if (sigtimedwait(&ending, NULL, &(struct timespec){0}) > 0)
            capture_stop(top->capture);
        if (live_gather(&top->live)) {
            live_refresh(&top->live);
            TRY(print_table(top, &out));
        }
    }
    return NULL;
}

static struct error *watch(struct top *top) {
    const struct report_arguments *arguments = &top->arguments;
    bool needs_table = arguments->stdio || arguments->hierarchy || arguments->widths ||
                       arguments->fields || arguments->show_period || top->count_filter;
    bool browses = !needs_table && browser_is_possible();
    TRY(settle_options(top, browses));
    TRY(start(top, browses));
    TRY(browses ? browse(top) : print_tables(top));
    return top->live.ended ? stream_finish(top->live.stream) : NULL;
}

extern const struct command top_command;

static int run(int argc, char **argv) {
    CLEANUP(top_deinit)
    struct top top = {.delay = DEFAULT_DELAY, .decay = DEFAULT_DECAY, .entries = DEFAULT_ENTRIES};
    struct error *error = options_parse(&top_command, &argc, &argv, &top);
    top.sampled.command = argc ? argv : NULL;
    return exit_status(error ? error : watch(&top));
}

// As in perf, how to record comes first, then how to print: "dwarf,16384,fractal,1".
static struct error *set_call_graph(void *member, const char *text) {
    struct top *top = member;
    struct call_graph *call_graph = &top->sampled.sampling.call_graph;
    const char *rest = text + strcspn(text, ",");
    if (*rest && rest[1] && strspn(rest + 1, "0123456789") == strcspn(rest + 1, ","))
        rest += 1 + strcspn(rest + 1, ",");
    AUTO_FREE char *recording = str_copy_n(text, (size_t)(rest - text));
    struct error *error = call_graph_parse(recording, call_graph);
    top->arguments.call_graph = error ? text : *rest ? rest + 1 : NULL;
    if (!error || error_discard(graph_options_parse(&(struct graph_options){0}, text)))
        return error;
    error_free(error);
    *call_graph = (struct call_graph){.mode = CALL_GRAPH_AUTO};
    return NULL;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct top, member, value, help)

static const struct option_spec view_options[] = {
    SPEC('d', "delay", REAL, delay, "SECONDS", "time between refreshes (default: 2)"),
    SPEC(0, "decay", REAL, decay, "PERCENT",
         "how much older samples fade at each refresh (default: 12.5)"),
    SPEC('z', "zero", FLAG, live.zero, NULL, "show only the samples since the last refresh"),
    SPEC('s', "sort", TEXT, arguments.sort, "KEYS",
         "group samples into rows by these keys, as in report (default: comm,dso,sym)"),
    OPTION_CALLING(0, "call-graph", set_call_graph, struct top, sampled, "MODE",
                   "how to get stacks, as in record; then, after a comma, how to print call "
                   "graphs, as in report -g"),
    SPEC(0, "children", TOGGLE, arguments.children, NULL,
         "also show each function's share including its callees (default: on with -g)"),
    SPEC(0, "group", TOGGLE, arguments.group, NULL, "show all events side by side"),
    SPEC(0, "group-sort-idx", NUMBER, arguments.group_sort_index, "N",
         "order the rows by this event of a group, counted from 0"),
    SPEC('n', "show-nr-samples", FLAG, arguments.show_samples, NULL,
         "add the number of samples; implies -z unless --decay is 0"),
    SPEC(0, "tui", FLAG, arguments.tui, NULL, "open the browser (the default on a terminal)"),
    {0},
};

static const struct option_spec table_options[] = {
    SPEC(0, "stdio", FLAG, arguments.stdio, NULL, "print a table at each refresh"),
    SPEC('E', "entries", NUMBER, entries, "N", "rows in a table, or 0 for all (default: 20)"),
    SPEC('f', "count-filter", NUMBER, count_filter, "N",
         "end the table at the first row with N samples or fewer; implies -z as -n does"),
    SPEC('H', "hierarchy", FLAG, arguments.hierarchy, NULL,
         "nest the rows, one level for each key"),
    SPEC(0, "fields", TEXT, arguments.fields, "KEYS",
         "the columns: overhead, sample, period and any sort key"),
    SPEC(0, "show-total-period", FLAG, arguments.show_period, NULL, "add the sum of the periods"),
    SPEC(0, "raw-trace", FLAG, arguments.raw_trace, NULL,
         "show the fields of tracepoints as they are stored, and not by their print format"),
    SPEC('w', "column-widths", TEXT, arguments.widths, "WIDTHS", "fixed widths, such as 10,0,20"),
    {0},
};

static const struct option_spec top_filter_options[] = {
    SPEC(0, "percent-limit", REAL, arguments.percent_limit, "PERCENT",
         "leave out rows with a smaller share"),
    SPEC('K', "hide_kernel_symbols", FLAG, live.hide_kernel, NULL, "ignore samples in the kernel"),
    SPEC('U', "hide_user_symbols", FLAG, live.hide_user, NULL, "ignore samples in user code"),
    SPEC(0, "comms", TEXT, analysis.options.filter.comms, "LIST", "only threads with these names"),
    SPEC(0, "dsos", TEXT, analysis.options.filter.dsos, "LIST", "only these binaries"),
    SPEC(0, "symbols", TEXT, analysis.options.filter.symbols, "LIST", "only these functions"),
    SPEC(0, "focus", TEXT, analysis.options.filter.focus, "PATTERN",
         "only stacks that pass through a function that matches"),
    SPEC(0, "ignore", TEXT, analysis.options.filter.ignore, "PATTERN",
         "no stacks that pass through a function that matches"),
    SPEC(0, "ignore-callees", TEXT, analysis.options.filter.ignore_callees, "PATTERN",
         "charge the callees of matching functions to those functions"),
    SPEC(0, "percentage", TEXT, arguments.percentage, "HOW",
         "shares are of all samples (absolute), or of those that the filters keep (relative)"),
    SPEC(0, "switch-on", TEXT, arguments.observer.switch_on, "EVENT",
         "count samples only after this event has occurred"),
    SPEC(0, "switch-off", TEXT, arguments.observer.switch_off, "EVENT",
         "count no samples after this event has occurred"),
    SPEC(0, "show-on-off-events", FLAG, arguments.observer.show_switch_events, NULL,
         "also count the samples of those two events"),
    {0},
};

static const struct option_spec other_options[] = {
    SPEC('i', "no-inherit", FLAG, sampled.sampling.no_inherit, NULL,
         "do not follow new threads and children"),
    SPEC(0, "all-cgroups", FLAG, all_cgroups, NULL,
         "record the cgroup of each sample, which --sort cgroup does by itself"),
    SPEC(0, "no-bpf-event", FLAG, sampled.sampling.no_bpf_events, NULL,
         "do not ask for the names of BPF programs"),
    SPEC('r', "realtime", NUMBER, sampled.sampling.realtime_priority, "PRIORITY",
         "empty the ring buffers at this SCHED_FIFO priority"),
    SPEC('v', "verbose", FLAG, analysis.options.verbose, NULL, "show the full paths of binaries"),
    SPEC(0, "force", FLAG, analysis.options.force, NULL, "use JIT maps that another user owns"),
    SPEC(0, "jobs", NUMBER, analysis.options.jobs, "N",
         "threads to use (default: one for each CPU)"),
    {0},
};

static const struct option_group groups[] = {
    {"View", view_options, 0},
    {"Printed tables", table_options, 0},
    {"Filters", top_filter_options, 0},
    CAPTURE_OPTION_GROUPS(struct top, sampled),
    {"Names", naming_options, offsetof(struct top, analysis.options)},
    {"Annotation", code_option_specs, offsetof(struct top, code)},
    {"Other", other_options, 0},
    {0},
};

const struct command top_command = {
    .name = "top",
    .summary = "watch where the time goes, live",
    .example = "assay top\n"
               "assay top -g -p 1234\n"
               "assay top --stdio -d 1 -- ./server",
    .operands = "[--] [COMMAND [ARGS...]]",
    .details =
        "Without a command or a target it watches the whole machine. On a terminal it is the "
        "browser of assay report, where p pauses and ? lists the keys. There the command's "
        "input and output are /dev/null, and quitting ends it.",
    .groups = groups,
    .accepted = PERF_OPTIONS(
        {"--addr2line= --objdump=", "assay reads line tables and disassembles by itself"},
        {"--demangle-kernel", "kernel symbols are always demangled"},
        {"--ignore-vmlinux", "kernel symbols come from kallsyms, unless -k names a vmlinux"},
        {"--overwrite", "a thread of its own always empties the ring buffers, so the view never "
                        "holds them up"},
        {"--num-thread-synthesize= --proc-map-timeout=",
         "existing threads and mappings are always read in full"},
        {"--namespaces", "binaries are always looked for in each process's own mount namespace"}),
    .refused = PERF_OPTIONS(
        {"-b --branch-any -j --branch-filter --branch-history --stitch-lbr",
         NEEDS_SPECIAL_HARDWARE},
        {"-D --dump-symtab", "symbols are loaded only as samples need them; nm lists a binary's"},
        {"--sym-annotate", "in the browser, press a on the function"}),
    .options_first = true,
    .run = run,
};
