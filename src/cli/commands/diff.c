#include <math.h>

#include "analysis/diff/pairing.h"
#include "base/text.h"
#include "cli/options/diff.h"
#include "cli/page.h"

struct diff_job {
    struct diff_common_options common;
    struct analysis_options shared;
    string_vec runs[SIDES]; // of --old and --new
    const char *compute, *percentage;
    uint64_t order;
    bool stdio, quiet, verbose, dump;
    struct pairing pairing;
    struct diff_style style;

    struct notes *notes;
    VEC(struct analysis *) analyses; // the old side, then each new one
    diff_vec diffs;
};

static void diff_job_deinit(struct diff_job *job) {
    diffs_deinit(&job->diffs);
    VEC_EACH (analysis, &job->analyses) {
        analysis_deinit(*analysis);
        free(*analysis);
    }
    vec_free(&job->analyses);
    for (int side = 0; side < SIDES; side++)
        vec_free(&job->runs[side]);
    notes_destroy(job->notes);
}

static struct error *parse_factors(const char *text, struct diff_options *options) {
    AUTO_FREE char *copy = str_copy(text);
    AUTO_VEC string_vec words = str_split(copy, ",");
    for (int side = 0; side < SIDES; side++) {
        uint64_t *factor = &options->sides[side].factor;
        if (words.count != SIDES || !parse_u64(words.items[side], factor) || !*factor)
            return error_new(
                "wdiff takes two positive whole weights, the old side's first: wdiff:2,1");
    }
    return NULL;
}

static struct error *parse_compute(struct diff_job *job, const char *name) {
    struct pairing *pairing = &job->pairing;
    job->style.ratio = str_equal(name, "ratio");
    if (job->style.ratio)
        return NULL;
    if (str_starts(name, "wdiff:"))
        return parse_factors(name + strlen("wdiff:"), &pairing->options);
    if (str_equal(name, "cycles"))
        return error_new("cannot compute 'cycles': " NEEDS_SPECIAL_HARDWARE);
    if (str_equal(name, "delta") || str_equal(name, "delta-abs")) // perf's words
        name = "share";
    pairing->chose_measure = true;
    for (enum diff_measure measure = MEASURE_TIME; measure <= MEASURE_SHARE; measure++) {
        pairing->options.measure = measure;
        if (str_equal(name, diff_measure_name(measure)))
            return NULL;
    }
    return error_new("cannot compute '%s'; choose time, count, share, ratio or wdiff:W1,W2", name);
}

static struct error *settle_options(struct diff_job *job) {
    if (job->compute)
        TRY(parse_compute(job, job->compute));
    job->style.absolute = job->percentage && str_equal(job->percentage, "absolute");
    if (job->percentage && !job->style.absolute && !str_equal(job->percentage, "relative"))
        return error_new("--percentage is relative or absolute");
    if (job->style.separator && !*job->style.separator)
        return error_new("-t needs a separator");
    if (job->verbose && isnan(job->common.percent_limit))
        job->common.percent_limit = 0;
    job->style.values |= job->verbose;
    job->pairing.options.order = job->order ? ORDER_BY_CHANGE : ORDER_BY_OLD;
    return diff_common_settle(&job->common, &job->pairing.options, &job->style);
}

static void add_side(struct diff_job *job, const char *const *paths, size_t count) {
    struct analysis *analysis = NEW(struct analysis);
    analysis->options = job->shared;
    for (size_t i = 0; i < count; i++)
        vec_push(&analysis->options.inputs, paths[i]);
    vec_push(&job->analyses, analysis);
}

static struct error *choose_sides(struct diff_job *job, size_t count, const char *const *operands) {
    static const char *const defaults[SIDES] = {"perf.data.old", "perf.data"};
    const string_vec *old = &job->runs[SIDE_OLD], *new = &job->runs[SIDE_NEW];
    if (!old->count && !new->count) {
        for (size_t i = 0; i < max_u64(count, SIDES); i++)
            add_side(job, i < count ? &operands[i] : &defaults[i], 1);
    } else if (count || !old->count || !new->count) {
        return error_new("give both --old and --new, each followed by its recordings, or neither");
    } else {
        add_side(job, old->items, old->count);
        add_side(job, new->items, new->count);
    }
    size_t piped = 0;
    VEC_EACH (analysis, &job->analyses)
        VEC_EACH (path, &(*analysis)->options.inputs)
            piped += str_equal(*path, "-");
    return piped > 1 ? error_new("only one of the recordings can come from standard input") : NULL;
}

static struct error *compare_sides(struct diff_job *job) {
    VEC_EACH (analysis, &job->analyses) {
        int side = analysis == job->analyses.items ? SIDE_OLD : SIDE_NEW;
        TRY(diff_read_side(&job->common, side, *analysis, job->notes));
        job->pairing.options.sides[side].profile = (*analysis)->profile;
        if (side == SIDE_NEW)
            TRY(diffs_add_pairs(&job->diffs, &job->pairing, job->notes));
    }
    return NULL;
}

static struct error *print_json(const struct diff_job *job) {
    AUTO_OUTPUT struct output out = console_stdout();
    struct json json = {.out = &out};
    json_object(&json, NULL);
    json_array(&json, "events");
    VEC_EACH (diff, &job->diffs)
        diff_json(*diff, &job->style, &json);
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
    return output_flush(&out);
}

static struct error *print_text(const struct diff_job *job) {
    struct paged_output paged;
    paged_output_open(&paged);
    VEC_EACH (diff, &job->diffs) {
        output_str(&paged.out, diff == job->diffs.items ? "" : "\n");
        diff_print(*diff, &job->style, &paged.out);
    }
    return paged_output_close(&paged);
}

static struct error *compare_and_show(struct diff_job *job) {
    struct error *error = compare_sides(job);
    if (!error && job->common.html && job->diffs.count > 1)
        notes_add(job->notes, "%s shows only the first comparison, of %s%s", job->common.html,
                  diff_event(job->diffs.items[0], SIDE_NEW)->name,
                  job->analyses.count > SIDES ? "" : "; --event chooses another");
    if (!job->quiet)
        console_print_notes(job->notes);
    TRY(error);
    if (job->common.html)
        TRY(page_save_diff(job->diffs.items[0], job->common.html));
    return job->common.json ? print_json(job) : print_text(job);
}

static bool grew_too_much(const struct diff *diff, double limit) {
    double percent;
    const struct diff_row *worst = diff_worst(diff, &percent);
    if (!worst || percent <= limit)
        return false;
    const struct sort_keys *keys = &diff->options.keys;
    bool by_share = diff->options.measure == MEASURE_SHARE;
    console_say("%s: %s grew by at least %.2f%s, which is above %g%s",
                diff_event(diff, SIDE_NEW)->name,
                worst == &diff->total ? "the total" : diff_cell(worst, keys->keys[keys->count - 1]),
                percent, by_share ? " percentage points" : "% of the old total", limit,
                diff_sees_spread(diff)
                    ? ""
                    : "; this may be the spread between runs, which 'assay compare' allows for");
    return true;
}

extern const struct command diff_command, script_command;

static int dump_records(const struct diff_job *job) {
    int status = 0;
    VEC_EACH (analysis, &job->analyses) {
        VEC_EACH (path, &(*analysis)->options.inputs) {
            char *words[] = {"script", job->shared.force ? "-Df" : "-D", "-i", (char *)*path, NULL};
            status |= script_command.run(COUNT_OF(words) - 1, words);
        }
    }
    return status;
}

// "--old a b" becomes "--old a --old b", since a and b would otherwise differ from operands only by
// their place.
static string_vec repeat_side_options(int argc, char **argv) {
    string_vec words = {0};
    const char *side = NULL;
    for (int i = 0; i < argc; i++) {
        if (argv[i][0] == '-' && argv[i][1])
            side = str_equal(argv[i], "--old") || str_equal(argv[i], "--new") ? argv[i] : NULL;
        else if (side && argv[i - 1] != side)
            vec_push(&words, side);
        vec_push(&words, argv[i]);
    }
    vec_push(&words, NULL);
    return words;
}

static int run_diff(int argc, char **argv) {
    CLEANUP(diff_job_deinit)
    struct diff_job job = {.common = DIFF_COMMON_DEFAULTS, .order = 1, .notes = notes_create()};
    AUTO_VEC string_vec words = repeat_side_options(argc, argv);
    argc = (int)words.count - 1;
    argv = (char **)words.items;
    struct error *error = options_parse(&diff_command, &argc, &argv, &job);
    error = error ? error : settle_options(&job);
    error = error ? error : choose_sides(&job, (size_t)argc, (const char *const *)argv);
    if (!error && job.dump)
        return dump_records(&job);
    int status = exit_status(error ? error : compare_and_show(&job));
    bool judges = !status && !isnan(job.common.fail_above);
    VEC_EACH (diff, &job.diffs)
        if (judges && grew_too_much(*diff, job.common.fail_above))
            status = STATUS_GREW;
    return status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct diff_job, member, value, help)

static const struct option_spec comparison_options[] = {
    SPEC(0, "old", LIST, runs[SIDE_OLD], "FILE...",
         "recordings of several runs of the old program"),
    SPEC(0, "new", LIST, runs[SIDE_NEW], "FILE...", "and of the new one"),
    SPEC('c', "compute", TEXT, compute, "WHAT",
         "time, count, share, ratio or wdiff:W1,W2 (default: time for clocks and waits, else "
         "count)"),
    SPEC('e', "event", TEXT, pairing.event, "NAME", "compare only this event"),
    SPEC(0, "fail-above", REAL, common.fail_above, "PERCENT",
         "exit with 2 if a row or the total grew, beyond its error, by more than this share of the "
         "old total"),
    {0},
};

static const struct option_spec table_options[] = {
    SPEC('b', "baseline-only", FLAG, style.baseline_only, NULL, "leave out rows that OLD lacks"),
    SPEC('o', "order", NUMBER, order, "N", "0 sorts by the old value, any other by the change"),
    SPEC('p', "period", FLAG, style.values, NULL, "show each row's old and new value"),
    SPEC('F', "formula", FLAG, style.formula, NULL, "show how each change is computed"),
    SPEC('v', "verbose", FLAG, verbose, NULL, "show every row, with its values"),
    SPEC(0, "percentage", TEXT, percentage, "MODE",
         "shares of what the filters keep (relative, the default) or of all samples (absolute)"),
    SPEC('t', "field-separator", TEXT, style.separator, "TEXT", "put this between the columns"),
    SPEC('q', "quiet", FLAG, quiet, NULL, "print no warnings"),
    SPEC('D', "dump-raw-trace", FLAG, dump, NULL,
         "compare nothing, and print the records of each file"),
    SPEC(0, "stdio", FLAG, stdio, NULL, NULL),
    {0},
};

static const struct option_spec reading_options[] = {
    SPEC('f', "force", FLAG, shared.force, NULL, "read files that another user owns"),
    SPEC(0, "jobs", NUMBER, shared.jobs, "N", "threads to use (default: one for each CPU)"),
    SPEC('C', "comms", TEXT, shared.filter.comms, "LIST", "only threads with these names"),
    {0},
};

static const struct option_group groups[] = {
    {"Comparison", comparison_options, 0},
    {"Rows", diff_row_options, offsetof(struct diff_job, common)},
    {"Output", diff_output_options, offsetof(struct diff_job, common)},
    {"Table", table_options, 0},
    {"Input", reading_options, 0},
    {"Names", naming_options, offsetof(struct diff_job, shared)},
    {"Filters", filter_options, offsetof(struct diff_job, shared)},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between recordings, and what is only noise",
    .example = "assay diff old.data new.data\n"
               "assay diff --fail-above 5 --old old-*.data --new new-*.data",
    .operands = "[OLD [NEW...]]",
    .details = "OLD and NEW are perf.data.old and perf.data by default; each further NEW is "
               "compared with OLD too. "
               "Functions are matched by name, so different builds can be compared. ~ marks a "
               "change within its error, and = one that only follows the total.\n"
               "\n"
               "With one recording a side, the error covers only sampling. With several, from "
               "--old and --new, it comes from the spread between the runs. "
               "'assay compare' makes those runs for you.\n"
               "\n"
               "If the runs did different amounts of work, pass --compute share.",
    .groups = groups,
    .accepted = PERF_OPTIONS({"-m --modules", "the symbols of kernel modules are always loaded"}),
    .refused = PERF_OPTIONS({"--cycles-hist --stream", NEEDS_SPECIAL_HARDWARE}),
    .run = run_diff,
};
