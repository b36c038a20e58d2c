#include "view/waits/waits.h"
#include "base/containers/map.h"
#include "cli/options/analysis.h"

struct waits_options {
    struct analysis analysis;
    const char *kinds, *excluded_kinds;
    uint64_t longest;
    bool critical_path, all, json;
};

struct named_process {
    const char *comm;
    int32_t pid;
};

static bool processes_share_a_name(const struct history *history) {
    CLEANUP(map_deinit) struct map seen = MAP_OF(struct named_process, comm);
    VEC_EACH (thread, &history->threads) {
        const struct program *program = vec_last(&thread->programs);
        bool added = true;
        if (program->executed)
            map_upsert(&seen, &program->comm, &added);
        if (!added)
            return true;
    }
    return false;
}

static void note_what_is_missing(const struct waits_view *view, struct notes *notes) {
    const struct history *history = view->history;
    if (history->polled)
        notes_add(notes, "the ptrace sampler polled for these waits: totals hold, but counts "
                         "and lengths of a few ms are estimates");
    if (!history->has_stacks)
        notes_add(notes, "the waits have no stacks, so their kinds and functions are unknown; "
                         "record as root, or with kernel.perf_event_paranoid at 1 or less");
    if (!history->has_wakeups && (view->shows_longest || view->shows_path))
        notes_add(
            notes,
            "who ended each wait was not recorded%s; that needs the tracepoint "
            "sched:sched_waking, which 'record --off-cpu' adds as root, unless told --no-wakers",
            view->shows_path ? ", so the path follows only forks and exits" : "");
    if (!history->has_arguments && processes_share_a_name(history))
        notes_add(notes, "several processes share a name; record with --args to tell them apart");
}

static void waits_view_deinit(struct waits_view *view) {
    vec_free(&view->rows);
    vec_free(&view->longest);
    vec_free(&view->path);
}

static struct error *show(const struct waits_options *options, const struct history *history,
                          unsigned reasons) {
    CLEANUP(waits_view_deinit)
    struct waits_view view = {.history = history,
                              .rows = wait_rows_of(history, reasons),
                              .shows_longest = options->longest,
                              .shows_path = options->critical_path,
                              .longest = longest_waits_of(history, reasons, options->longest),
                              .everything = options->all};
    if (options->critical_path)
        view.path = critical_path_of(history);
    note_what_is_missing(&view, options->analysis.notes);
    struct paged_output paged;
    paged_output_open(&paged);
    (options->json ? waits_print_json : waits_print_text)(&view, &paged.out);
    return paged_output_close(&paged);
}

static struct error *run_waits(struct waits_options *options) {
    const struct analysis_options *shared = &options->analysis.options;
    unsigned reasons = options->kinds ? 0 : ~0U, excluded = 0;
    if (options->kinds)
        TRY(wait_reasons_parse(options->kinds, &reasons));
    if (options->excluded_kinds)
        TRY(wait_reasons_parse(options->excluded_kinds, &excluded));
    if (options->critical_path && shared->inputs.count > 1)
        return error_new("--critical-path follows one recording; give one file to -i");
    AUTO(filter) *filter = NULL;
    TRY(filter_create(&shared->filter, &filter));
    TRY(analysis_open(&options->analysis));
    struct history_options wanted = {.filter = filter,
                                     .name_detail = shared->no_inline ? 0 : NAME_INLINES,
                                     .most_frames =
                                         (uint32_t)min_u64(shared->max_stack, UINT32_MAX),
                                     .cpu_samples = options->critical_path};
    AUTO(history) *history = history_create(options->analysis.workspace, &wanted);
    VEC_EACH (input, &options->analysis.inputs)
        TRY(history_read(history, *input));
    return show(options, history, reasons & ~excluded);
}

extern const struct command waits_command;

static int run(int argc, char **argv) {
    struct waits_options options = {0};
    struct error *error = options_parse(&waits_command, &argc, &argv, &options);
    if (!error)
        error = run_waits(&options);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

#define SPEC(name, kind, member, value, help)                                                      \
    OPTION(0, name, kind, struct waits_options, member, value, help)

static const struct option_spec specs[] = {
    SPEC("longest", NUMBER, longest, "N",
         "list the N longest waits, each with its stack and the thread that woke it"),
    SPEC("critical-path", FLAG, critical_path, NULL,
         "show the chain of threads that set the wall time"),
    SPEC("kind", TEXT, kinds, "LIST", "only these kinds of wait, such as lock,disk"),
    SPEC("exclude-kind", TEXT, excluded_kinds, "LIST", "leave out these kinds, such as poll,sleep"),
    SPEC("all", FLAG, all, NULL, "show every row, step and frame, not only what fits a screen"),
    SPEC("json", FLAG, json, NULL, "print JSON"),
    {0},
};

static const struct option_group groups[] = {
    {"What to show", specs, 0},
    ANALYSIS_OPTION_GROUPS(struct waits_options, analysis.options),
    {0},
};

const struct command waits_command = {
    .name = "waits",
    .summary = "say what threads waited for, who woke them, and what set the wall time",
    .example = "assay record --off-cpu ./program\n"
               "assay waits\n"
               "assay waits --kind lock --longest 3\n"
               "assay waits --critical-path",
    .details =
        "Reads a recording of 'record --off-cpu', and prints a row for each thread name, "
        "kind of wait, and function of the program that waited.\n"
        "\n"
        "The kinds are lock, sleep, disk, network, pipe, poll, child, page-fault, cpu-queue, "
        "signal, terminal and other; a wait without a stack is unknown.\n"
        "\n"
        "The critical path ends in the thread that finished last. --time, --tid, --pid and "
        "--comms choose another stretch of time or another last thread.",
    .groups = groups,
    .run = run,
};
