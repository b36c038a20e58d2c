#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/commands/compare/runner.h"
#include "cli/options/capture.h"
#include "cli/options/diff.h"
#include "cli/page.h"
#include "view/diff/comparison.h"

enum {
    DEFAULT_RUNS = 40,
    DEFAULT_SECONDS = 60,
    LEAST_RUNS = 2,
    MOST_RUNS = 400, // all recordings are open at once, within the usual limit of 1,024 files
    UNCHANGED_ROWS_SHOWN = 5
};

struct compare_job {
    struct diff_common_options common;
    struct runner_options running;
    uint64_t runs, warmup;
    double seconds;

    struct notes *notes;
    struct runner *runner;
    struct comparison comparison;
    struct diff_options diff_options;
    struct diff_style style;
    struct progress_bar progress;
    struct analysis sides[SIDES];
    struct diff *diff;
};

static void compare_job_deinit(struct compare_job *job) {
    diff_destroy(job->diff);
    for (int side = 0; side < SIDES; side++)
        analysis_deinit(&job->sides[side]);
    comparison_deinit(&job->comparison);
    runner_destroy(job->runner);
    event_list_deinit(&job->running.events);
    vec_free(&job->running.prepare);
    notes_destroy(job->notes);
}

// So that a wrong path does not cost all the runs.
static struct error *check_writable(const char *path) {
    AUTO_STAGED_FILE struct staged_file trial = {0};
    return staged_file_open(&trial, path, 0666);
}

static struct error *settle_options(struct compare_job *job, int argc, char **argv) {
    if (argc != SIDES)
        return error_new(
            "give two commands, each in quotes: assay compare './old ARGS' './new ARGS'");
    if (job->runs < LEAST_RUNS || job->runs > MOST_RUNS)
        return error_new("--runs goes from %d to %d", LEAST_RUNS, MOST_RUNS);
    if (job->seconds <= 0)
        return error_new("--max-time takes a positive number of seconds");
    if (job->running.prepare.count > SIDES)
        return error_new("give --prepare once for both commands, or once for each");
    job->comparison =
        (struct comparison){.most_rounds = job->runs, .fail_above = job->common.fail_above};
    job->diff_options = (struct diff_options){.measure = MEASURE_TIME,
                                              .order = ORDER_GROWTH_FIRST,
                                              .looks = comparison_looks(&job->comparison)};
    for (int side = 0; side < SIDES; side++) {
        if (!argv[side][strspn(argv[side], " \t\n")])
            return error_new("a command is empty");
        job->running.commands[side] = job->comparison.commands[side] =
            job->diff_options.sides[side].label = argv[side];
    }
    job->running.off_cpu = job->common.wall;
    job->style.most_unchanged = isnan(job->common.percent_limit) ? UNCHANGED_ROWS_SHOWN : 0;
    if (job->common.html)
        TRY(check_writable(job->common.html));
    return diff_common_settle(&job->common, &job->diff_options, &job->style);
}

static struct error *diff_recordings(struct compare_job *job) {
    for (int side = 0; side < SIDES; side++) {
        runner_recordings(job->runner, side, &job->sides[side].options.inputs);
        TRY(diff_read_side(&job->common, side, &job->sides[side], job->notes));
        job->diff_options.sides[side].profile = job->sides[side].profile;
    }
    job->diff = diff_create(&job->diff_options);
    return NULL;
}

// In a child. An error ends the rounds too, and shows when the recordings are read again.
static int functions_need_more_runs(void *context) {
    struct compare_job *job = context;
    return !error_discard(diff_recordings(job)) &&
           !comparison_is_explained(&job->comparison, job->diff);
}

static struct error *check_clear(struct compare_job *job, bool *clear) {
    *clear =
        comparison_is_at_look(&job->comparison) && comparison_times_are_clear(&job->comparison);
    int more = 0;
    if (*clear && job->comparison.measures.items[COMPARED_CPU].verdict == VERDICT_CHANGED)
        TRY(call_in_child(functions_need_more_runs, job, &more));
    *clear &= !more;
    return NULL;
}

static void show_progress(struct compare_job *job, double seconds) {
    const struct comparison *comparison = &job->comparison;
    AUTO_OUTPUT struct output text = {0};
    output_printf(&text, "Run %zu", comparison->rounds + 1);
    if (comparison->rounds) {
        const struct compared_measure *wall = &comparison->measures.items[COMPARED_WALL];
        output_printf(&text, ", wall time so far %+.1f%%",
                      compared_percent(wall, wall->change.size));
    }
    progress_bar_update(
        &job->progress, output_string(&text),
        fmax((double)comparison->rounds / (double)job->runs, seconds / job->seconds));
}

static double now_in_seconds(void) {
    return (double)clock_ns(CLOCK_MONOTONIC) / NS_PER_SECOND;
}

static struct error *run_rounds(struct compare_job *job) {
    struct comparison *comparison = &job->comparison;
    double start = now_in_seconds();
    for (uint64_t i = 0; i < job->warmup && !runner_interrupted(job->runner); i++) {
        progress_bar_update(&job->progress, "Warming up", -1);
        TRY(runner_warm_up(job->runner));
    }
    for (bool clear = false; !clear;) {
        double round_start = now_in_seconds();
        show_progress(job, round_start - start);
        const struct totals *runs;
        TRY(runner_round(job->runner, &runs));
        if (!runs) {
            comparison->end = END_INTERRUPTED;
            return comparison->rounds < LEAST_RUNS
                       ? error_new("interrupted before there was anything to compare")
                       : NULL;
        }
        comparison_add_round(comparison, runs);
        TRY(check_clear(job, &clear));
        double end_of_next = 2 * now_in_seconds() - round_start - start;
        bool out_of_time = comparison->rounds >= LEAST_RUNS && end_of_next > job->seconds;
        if (!clear && (comparison->rounds == job->runs || out_of_time)) {
            comparison->end = comparison->rounds == job->runs ? END_MOST_RUNS : END_MOST_TIME;
            return NULL;
        }
    }
    comparison->end = END_CLEAR;
    return NULL;
}

static void note_uncounted(struct compare_job *job) {
    VEC_EACH (spec, &job->running.events.specs)
        if (((*spec)->unsupported && !usage_covers(*spec)) || event_spec_sees_nothing(*spec))
            notes_add(job->notes,
                      "%s is left out, as it cannot be counted here; see 'assay doctor'",
                      (*spec)->event.name);
}

static struct error *compare(struct compare_job *job) {
    bool chose_events = job->running.events.specs.count;
    TRY(runner_create(&job->running, job->notes, &job->runner));
    job->progress = progress_bar_start();
    job->progress.enabled &= !job->running.show_output;
    struct error *error = run_rounds(job);
    progress_bar_erase(&job->progress);
    TRY(error);
    TRY(diff_recordings(job));
    if (chose_events)
        note_uncounted(job);
    console_print_notes(job->notes);
    AUTO_OUTPUT struct output out = console_stdout();
    (job->common.json ? comparison_print_json : comparison_print)(&job->comparison, job->diff,
                                                                  &job->style, &out);
    error = output_flush(&out);
    return error_first(job->common.html ? page_save_diff(job->diff, job->common.html) : NULL,
                       error);
}

static int status_of_gate(const struct comparison *comparison) {
    const struct compared_measure *grown = comparison_failure(comparison);
    if (grown) {
        console_say("%s grew by at least %.2f%%, which is above %g", grown->title,
                    compared_percent(grown, grown->change.size - grown->change.error),
                    comparison->fail_above);
        return STATUS_GREW;
    }
    if (!isnan(comparison->fail_above) && !comparison_times_are_clear(comparison))
        console_say(
            "the runs vary too much to rule out a growth above %g%%; raise --runs and --max-time",
            comparison->fail_above);
    // A job that was cancelled must not pass.
    return comparison->end == END_INTERRUPTED ? 128 + SIGINT : 0;
}

extern const struct command compare_command;

static int run(int argc, char **argv) {
    CLEANUP(compare_job_deinit)
    struct compare_job job = {.common = DIFF_COMMON_DEFAULTS,
                              .runs = DEFAULT_RUNS,
                              .warmup = 1,
                              .seconds = DEFAULT_SECONDS,
                              .notes = notes_create()};
    struct error *error = options_parse(&compare_command, &argc, &argv, &job);
    error = error ? error : settle_options(&job, argc, argv);
    error = error ? error : compare(&job);
    if (exit_status(error))
        return 1;
    return status_of_gate(&job.comparison);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct compare_job, member, value, help)

static const struct option_spec run_options[] = {
    SPEC('r', "runs", NUMBER, runs, "N", "measure each command at most N times (default: 40)"),
    SPEC(0, "max-time", REAL, seconds, "SECONDS",
         "stop after about this long, but not before 2 runs (default: 60)"),
    SPEC('w', "warmup", NUMBER, warmup, "N",
         "first run each command N times unmeasured (default: 1)"),
    SPEC('p', "prepare", LIST, running.prepare, "COMMAND",
         "a shell command to run before every run; give it twice for one before OLD and another "
         "before NEW"),
    SPEC(0, "fail-above", REAL, common.fail_above, "PERCENT",
         "exit with 2 if wall time or CPU time grew, beyond its error, by more than this"),
    SPEC(0, "show-output", FLAG, running.show_output, NULL,
         "send the commands' output to standard error (default: discard it)"),
    SPEC('F', "freq", TEXT, running.frequency, "HZ",
         "samples per second in the recorded runs (default: 1000)"),
    SPEC(0, "sampler", TEXT, running.sampler, "NAME", "perf, ptrace or auto, as for record"),
    {0},
};

static const struct option_group groups[] = {
    {"Runs", run_options, 0},
    {"Counters", event_option_specs, offsetof(struct compare_job, running.events)},
    {"Functions", diff_row_options, offsetof(struct compare_job, common)},
    {"Output", diff_output_options, offsetof(struct compare_job, common)},
    {0},
};

const struct command compare_command = {
    .name = "compare",
    .summary = "say whether one command is really slower than another, and in which functions",
    .example = "assay compare './old input' './new input'\n"
               "assay compare --fail-above 5 --markdown './old input' './new input'",
    .operands = "OLD NEW",
    .details = "OLD and NEW are shell commands. After a warm-up they run in turns, until the "
               "answer is clear or a limit is reached. "
               "Each run is made twice: once only counted, for its time, memory and counters, and "
               "once recorded, for its functions.\n"
               "\n"
               "Every change has a confidence interval from the spread between runs, and a "
               "verdict: changed, or noise. A command that fails is an error.",
    .groups = groups,
    .run = run,
};
