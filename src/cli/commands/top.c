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
    uint64_t entries;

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

static struct error *settle_options(struct top *top, bool browses) {
    if (top->delay < SHORTEST_DELAY || top->delay > LONGEST_DELAY)
        return error_new("--delay takes from %g to %g seconds", SHORTEST_DELAY, LONGEST_DELAY);
    if (top->decay < 0 || top->decay > 100)
        return error_new("--decay takes a percentage from 0 to 100");
    if (top->arguments.tui && !browses)
        return error_new("--tui needs a terminal, and cannot go with --stdio");
    if (top->live.hide_kernel && top->live.hide_user)
        return error_new("-K and -U together would hide everything");
    // A count of samples that have faded would mean nothing.
    if (top->arguments.show_samples && top->decay > 0)
        top->live.zero = true;
    top->live.interval_ns = (uint64_t)(top->delay * NS_PER_SECOND);
    top->live.keep = 1 - top->decay / 100;
    top->sampled.command_output = browses ? WORKLOAD_OUTPUT_NONE : WORKLOAD_OUTPUT_SHARED;
    top->sampled.sampling.stacks_for_scripts = true;
    top->code.annotate.no_inline = top->analysis.options.no_inline;
    if (top->arguments.sort) {
        struct sort_keys keys = {0};
        TRY(sort_keys_parse(&keys, top->arguments.sort + (*top->arguments.sort == '+')));
        if (sort_keys_have(&keys, SORT_CPU))
            top->sampled.sampling.fields |= PERF_SAMPLE_CPU;
    }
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
    top->report.table.most_rows = top->entries;
    if (browses)
        wanted.dimensions |= BY_PID | BY_TID;
    if (browses || top->report.children)
        wanted.stacks = STACKS_FULL;
    wanted.filter = analysis->options.filter;
    wanted.most_frames = (uint32_t)min_u64(analysis->options.max_stack, UINT32_MAX);
    if (top->sampled.sampling.call_graph.mode != CALL_GRAPH_NONE && !analysis->options.no_inline)
        wanted.detail |= NAME_INLINES;
    TRY(profile_create(analysis->workspace, &wanted, &analysis->profile));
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
    bool browses = !top->arguments.stdio && browser_is_possible();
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

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct top, member, value, help)

static const struct option_spec view_options[] = {
    SPEC('d', "delay", REAL, delay, "SECONDS", "time between refreshes (2)"),
    SPEC(0, "decay", REAL, decay, "PERCENT", "how much older samples fade at each refresh (12.5)"),
    SPEC('z', "zero", FLAG, live.zero, NULL, "show only the last interval"),
    SPEC('s', "sort", TEXT, arguments.sort, "KEYS", "what tells rows apart (comm,dso,sym)"),
    SPEC(0, "children", TOGGLE, arguments.children, NULL, "add callees to their callers (with -g)"),
    SPEC('n', "show-nr-samples", FLAG, arguments.show_samples, NULL,
         "add the number of samples; implies -z unless --decay is 0"),
    SPEC(0, "percent-limit", REAL, arguments.percent_limit, "PERCENT", "leave out lighter rows"),
    SPEC('K', "hide_kernel_symbols", FLAG, live.hide_kernel, NULL, "ignore samples in the kernel"),
    SPEC('U', "hide_user_symbols", FLAG, live.hide_user, NULL, "ignore samples in user code"),
    SPEC(0, "comms", TEXT, analysis.options.filter.comms, "LIST", "only threads with these names"),
    SPEC(0, "dsos", TEXT, analysis.options.filter.dsos, "LIST", "only these modules"),
    SPEC(0, "symbols", TEXT, analysis.options.filter.symbols, "LIST", "only these functions"),
    SPEC(0, "stdio", FLAG, arguments.stdio, NULL, "print a table at each refresh"),
    SPEC('E', "entries", NUMBER, entries, "N", "rows in a printed table, or 0 for all (20)"),
    SPEC(0, "tui", FLAG, arguments.tui, NULL, "open the browser (the default on a terminal)"),
    {0},
};

static const struct option_spec other_options[] = {
    SPEC('i', "no-inherit", FLAG, sampled.sampling.no_inherit, NULL, "do not follow children"),
    SPEC(0, "force", FLAG, analysis.options.force, NULL, "use JIT maps that another user owns"),
    SPEC(0, "jobs", NUMBER, analysis.options.jobs, "N", "threads to use (one for each CPU)"),
    {0},
};

static const struct option_group groups[] = {
    {"View", view_options, 0},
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
        "Without a command or a target it watches the whole machine. On a terminal it is the\n"
        "browser of assay report, where p pauses and ? lists the keys. There the command's\n"
        "input and output are /dev/null, and quitting ends it.",
    .groups = groups,
    .absent = "-b --branch-any -D --dump-symtab -f --count-filter -j --branch-filter -r --realtime "
              "-v --verbose -w --column-widths -H --hierarchy --addr2line --all-cgroups "
              "--branch-history --demangle-kernel --fields --group --group-sort-idx "
              "--ignore-callees --ignore-vmlinux --namespaces --no-bpf-event "
              "--num-thread-synthesize --objdump --overwrite --percentage --proc-map-timeout "
              "--raw-trace --show-on-off-events --show-total-period --stitch-lbr --switch-off "
              "--switch-on --sym-annotate",
    .options_first = true,
    .run = run,
};
