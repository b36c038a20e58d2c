#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands/data.h"
#include "cli/commands/stat/output.h"
#include "cli/console.h"
#include "count/default_events.h"
#include "count/file/stat_reader.h"
#include "count/run.h"
#include "files/input.h"
#include "record/output_file.h"

struct stat_job {
    struct stat_options options;
    struct target target;
    struct aggregation aggregation;
    struct stat_run run;
    struct stat_output output;
    struct output_file file; // these two are for stat record
    struct stat_writer_options writing;
    struct input *input; // for stat report
};

static void stat_job_deinit(struct stat_job *job) {
    stat_writer_destroy(job->run.writer);
    staged_file_deinit(&job->file.staged);
    vec_free(&job->writing.command_line);
    input_destroy(job->input);
    event_list_deinit(&job->options.events);
    target_deinit(&job->target);
    aggregation_deinit(&job->aggregation);
    control_destroy(job->run.control);
    stat_output_deinit(&job->output);
}

static char *quoted_words(char *const *words, size_t count) {
    struct output text = {0};
    output_char(&text, '\'');
    for (size_t i = 0; i < count; i++)
        output_printf(&text, "%s%s", i ? " " : "", words[i]);
    output_char(&text, '\'');
    return output_take(&text);
}

static char *describe_subject(const struct target_options *target, int argc, char **argv) {
    if (target->pids || target->tids)
        return str_format("%s id '%s'", target->pids ? "process" : "thread",
                          target->pids ? target->pids : target->tids);
    if (target->user)
        return str_format("user '%s'", target->user);
    if (target->cpus)
        return str_format("'CPU(s) %s'", target->cpus);
    if (!argc || target->all_cpus || target->cgroups)
        return str_copy("'system wide'");
    return quoted_words(argv, (size_t)argc);
}

static void explain_gaps(struct stat_job *job, const struct totals *totals) {
    if (!stat_output_is_parsed(&job->output))
        stat_events_explain(totals, job->output.notes);
}

static struct error *show_interval(void *context, const struct totals *totals, uint64_t at_ns) {
    struct stat_job *job = context;
    if (!job->output.intervals)
        explain_gaps(job, totals);
    // From its first counts on, a long recording has its name and survives kill -9.
    if (job->run.writer && !job->file.is_claimed)
        TRY(output_file_claim(&job->file));
    return stat_output_interval(&job->output, totals, at_ns);
}

static struct error *show_totals(struct stat_job *job, const struct totals *totals) {
    if (job->options.interval_ms && !job->options.summary)
        return NULL;
    explain_gaps(job, totals);
    return stat_output_totals(&job->output, totals);
}

// The user's own text, so it is a shell command, as in perf.
static struct error *run_hook(const char *option, const char *script) {
    if (!script)
        return NULL;
    int status;
    TRY(workload_run_shell(script, WORKLOAD_OUTPUT_SHARED, &status));
    return status ? error_new("the command of %s ended with status %d", option, status) : NULL;
}

static struct error *run_once(struct stat_job *job, struct totals *totals) {
    struct stat_run *stat_run = &job->run;
    TRY(run_hook("--pre", job->options.before));
    if (job->options.sync)
        sync();
    TRY(stat_run_once(stat_run, totals));
    if (stat_run->fatal_signal)
        notes_add(stat_run->notes, "%s: %s", stat_run->command[0],
                  strsignal(stat_run->fatal_signal));
    else if (stat_run->exit_status && job->options.style.spread && !stat_run->interrupted)
        notes_add(stat_run->notes, "%s ended with status %d in at least one run",
                  stat_run->command[0], stat_run->exit_status);
    return run_hook("--post", job->options.after);
}

// What was counted before an error is still shown.
static struct error *run_and_show(struct stat_job *job) {
    AUTO_TOTALS struct totals totals;
    totals_init(&totals, &job->aggregation, &job->target, job->options.no_scale);
    totals.merges_pmus = job->options.hybrid_merge;
    struct error *error;
    do
        error = run_once(job, &totals);
    while (!error && !job->run.interrupted && totals.elapsed.count < job->options.repeat);
    return error_first(error, totals.elapsed.count ? show_totals(job, &totals) : NULL);
}

static struct error *prepare(struct stat_job *job, int argc, char **argv) {
    struct stat_options *options = &job->options;
    if (options->force)
        return error_new("-f needs --input");
    TRY(stat_options_settle(options, argc));
    TRY(target_init(&job->target, &real_kernel, &options->target, argc));
    TRY(stat_options_aggregation(options, &job->target, &job->aggregation));
    TRY(stat_options_events(options, &job->target, &job->aggregation));
    TRY(stat_output_open(&job->output, options));
    job->output.subject = describe_subject(&options->target, argc, argv);
    job->run = (struct stat_run){.events = &options->events,
                                 .target = &job->target,
                                 .aggregation = &job->aggregation,
                                 .notes = job->output.notes,
                                 .opening.names_suffice = stat_output_is_parsed(&job->output),
                                 .command = argc ? argv : NULL,
                                 .delay_ms = options->delay_ms,
                                 .timeout_ms = options->timeout_ms,
                                 .interval_ms = options->interval_ms,
                                 .interval_count = options->interval_count,
                                 .show_interval = show_interval,
                                 .context = job};
    return options->control ? control_open(options->control, &job->run.control) : NULL;
}

static struct error *count(struct stat_job *job, int argc, char **argv) {
    TRY(prepare(job, argc, argv));
    do
        TRY(run_and_show(job));
    while (!job->options.repeat && !job->run.interrupted);
    return NULL;
}

static const struct command stat_record_command, stat_report_command;

static struct error *record(struct stat_job *job, int argc, char **argv) {
    struct stat_options *options = &job->options;
    TRY(options_parse(&stat_record_command, &argc, &argv, options));
    if (options->repeat != 1 || options->no_events)
        return error_new(
            "stat record keeps the counts of one run, so it does not go with -r or -n");
    bool is_pipe = str_equal(options->data_file, "-");
    options->quiet |= is_pipe;
    TRY(prepare(job, argc, argv));
    TRY(output_file_open(&job->file, options->data_file));
    job->writing.fd = job->file.staged.out.fd;
    job->writing.name = job->file.staged.path;
    job->writing.pipe = is_pipe;
    job->writing.interval_ms = options->interval_ms;
    job->run.writer = stat_writer_create(&job->writing);
    job->run.command_output = is_pipe ? WORKLOAD_OUTPUT_TO_STDERR : WORKLOAD_OUTPUT_SHARED;
    TRY(run_and_show(job));
    TRY(stat_writer_finish(job->run.writer));
    if (!job->file.is_claimed)
        TRY(output_file_claim(&job->file));
    return staged_file_commit(&job->file.staged);
}

static struct error *show_recorded(void *context, const struct totals *totals, uint64_t at_ns) {
    struct stat_job *job = context;
    const owned_string_vec *words = &reader_header(job->input->reader)->command_line;
    if (!job->output.subject)
        job->output.subject = str_equal(job->options.data_file, "-")
                                  ? str_copy("'pipe'")
                                  : quoted_words(words->items, words->count);
    job->options.style.intervals = at_ns;
    return at_ns ? stat_output_interval(&job->output, totals, at_ns)
                 : stat_output_totals(&job->output, totals);
}

static struct error *report(struct stat_job *job, int argc, char **argv) {
    struct stat_options *options = &job->options;
    TRY(options_parse(&stat_report_command, &argc, &argv, options));
    TRY(stat_options_settle(options, false));
    TRY(stat_options_aggregation(options, NULL, &job->aggregation));
    TRY(stat_output_open(&job->output, options));
    TRY(input_open(options->data_file, options->force, job->output.notes, &job->input));
    struct stat_replay replay = {&job->aggregation, options->no_scale, show_recorded, job};
    return error_wrap(stat_replay(&replay, job->input->reader), "%s", options->data_file);
}

extern const struct command stat_command;

// As in perf, options may also stand before the words record and report.
static int run(int argc, char **argv) {
    CLEANUP(stat_job_deinit) struct stat_job job = {.options = STAT_DEFAULTS};
    bool is_stat = str_equal(argv[0], "stat");
    vec_push(&job.writing.command_line, program_invocation_name);
    vec_push(&job.writing.command_line, "stat");
    for (int i = is_stat; i < argc; i++)
        vec_push(&job.writing.command_line, argv[i]);
    int count_left = argc;
    char **left = argv;
    struct error *error =
        is_stat ? options_parse(&stat_command, &count_left, &left, &job.options) : NULL;
    if (job.options.input) { // then all options are that command's to judge
        error_free(error);
        return data_stat_command.run(argc, argv);
    }
    const char *word = count_left ? left[0] : "";
    if (!error)
        error = (str_equal(word, "record")   ? record
                 : str_equal(word, "report") ? report
                                             : count)(&job, count_left, left);
    if (job.output.notes)
        stat_output_notes(&job.output);
    return error ? exit_status(error) : job.run.exit_status;
}

static const struct command stat_record_command = {
    .name = "stat record",
    .summary = "count events, and keep the counts in perf.data",
    .example = "assay stat record -a -I 1000 sleep 10",
    .operands = "[[--] COMMAND [ARGS...]]",
    .details = "'assay stat report' and 'perf stat report' print the file. An existing one is kept "
               "as FILE.old.",
    .groups = stat_record_option_groups,
    .accepted = stat_accepted_options,
    .refused = stat_refused_options,
    .options_first = true,
    .run = run,
};

static const struct command stat_report_command = {
    .name = "stat report",
    .summary = "print the counts that stat record kept",
    .example = "assay stat report --per-socket",
    .groups = stat_report_option_groups,
    .run = run,
};

const struct command stat_command = {
    .name = "stat",
    .summary = "count events while a command runs",
    .example = "assay stat -r 5 -- ls /\n"
               "assay stat -e page-faults -I 1000 -p PID",
    .operands = "[[--] COMMAND [ARGS...]]",
    .details = "Without a command it counts until Ctrl-C, or until the processes of -p end. The "
               "exit status is the command's.\n"
               "\n"
               "A percentage in brackets marks a multiplexed event: it had a counter for only that "
               "share of the time, and its count was scaled up.",
    .groups = stat_option_groups,
    .subcommands =
        (const struct command *const[]){&stat_record_command, &stat_report_command, NULL},
    .accepted = stat_accepted_options,
    .refused = stat_refused_options,
    .options_first = true,
    .run = run,
};
