#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands/data.h"
#include "cli/console.h"
#include "cli/options/capture.h"
#include "count/default_events.h"
#include "count/run.h"
#include "target/workload.h"
#include "view/stat/print.h"

#define NO_FD UINT64_MAX
#define LONGEST_MS (UINT64_C(1) << 40) // 34 years, whose nanoseconds still fit

enum {
    INTERVALS_PER_HEADING = 25
};

struct stat_options {
    struct event_list events;
    struct target_options target;
    unsigned detail;
    bool no_events, no_inherit, no_scale, all_user, all_kernel;
    bool per_aggregate[AGGREGATE_NODE + 1];
    uint64_t repeat, interval_ms, interval_count, timeout_ms;
    int64_t delay_ms;
    const char *control, *before, *after;
    bool sync, summary, append;
    const char *output;
    uint64_t log_fd;
    enum toggle big_numbers;
    struct stat_style style;
    const char *input;
    bool force;
};

struct stat_job {
    struct stat_options options;
    struct target target;
    struct aggregation aggregation;
    struct stat_run run;
    struct output out;
    bool owns_fd, began_output;
    char *subject;
    uint64_t intervals;
};

static void stat_job_deinit(struct stat_job *job) {
    event_list_deinit(&job->options.events);
    target_deinit(&job->target);
    aggregation_deinit(&job->aggregation);
    notes_destroy(job->run.notes);
    control_destroy(job->run.control);
    if (job->owns_fd)
        close(job->out.fd);
    output_deinit(&job->out);
    free(job->subject);
}

static struct error *check_options(const struct stat_options *options, char *const *command) {
    const struct stat_style *style = &options->style;
    if (command && (str_equal(command[0], "record") || str_equal(command[0], "report")))
        return error_new("'perf stat %s' is a command that assay does not have; use -o with "
                         "--json or -x, or give a program of that name with its path",
                         command[0]);
    if (style->separator && (style->json || !*style->separator))
        return error_new(style->json ? "choose one of -x and --json" : "-x needs a separator");
    if (options->repeat != 1 && (!command || options->interval_ms))
        return error_new("-r repeats a command, and does not go with -I");
    if (style->each_run && (options->repeat < 2 || !stat_style_is_table(style)))
        return error_new("--table needs -r, and does not go with -x or --json");
    if ((options->interval_count || options->summary) && !options->interval_ms)
        return error_new("--interval-count and --summary need -I");
    if (options->interval_ms > LONGEST_MS || options->timeout_ms > LONGEST_MS)
        return error_new("-I and --timeout take at most 2^40 milliseconds");
    if (options->delay_ms == DELAY_UNTIL_TOLD && !options->control)
        return error_new("with -D -1, only --control could start the counting");
    if (options->all_user && options->all_kernel)
        return error_new("choose one of --all-user and --all-kernel");
    if (options->no_events && (options->events.specs.count || options->detail))
        return error_new("-n counts no events, so it does not go with -e or -d");
    if (options->force)
        return error_new("-f needs --input");
    if (options->append && !options->output)
        return error_new("--append needs -o");
    if (options->output && options->log_fd != NO_FD)
        return error_new("choose one of -o and --log-fd");
    return NULL;
}

static struct error *choose_aggregation(struct stat_job *job) {
    enum aggregation_mode mode = AGGREGATE_ALL;
    for (enum aggregation_mode each = AGGREGATE_CPU; each <= AGGREGATE_NODE; each++) {
        if (job->options.per_aggregate[each] && mode != AGGREGATE_ALL)
            return error_new("choose one of -A and the --per- options");
        if (job->options.per_aggregate[each])
            mode = each;
    }
    enum target_kind target = job->target.kind;
    if (mode == AGGREGATE_THREAD && (target == TARGET_CPUS || target == TARGET_COMMAND))
        return error_new("--per-thread needs running threads: -p, -t or -u");
    if (mode != AGGREGATE_THREAD && mode != AGGREGATE_ALL && target != TARGET_CPUS)
        return error_new("counts for each CPU, core, die, socket or node need -a or -C alone");
    aggregation_init(&job->aggregation, mode);
    return NULL;
}

static struct error *choose_events(struct stat_job *job) {
    struct stat_options *options = &job->options;
    if (!options->events.specs.count && !options->no_events)
        TRY(stat_events_add_basic(&options->events, &job->target));
    TRY(stat_events_add_detail(&options->events, &real_kernel, options->detail));
    VEC_EACH (each, &options->events.specs) {
        struct event_spec *spec = *each;
        if (spec->chose_privilege || (!options->all_user && !options->all_kernel))
            continue;
        spec->chose_privilege = true;
        spec->event.attr.exclude_hv = true;
        spec->event.attr.exclude_kernel = options->all_user;
        spec->event.attr.exclude_user = options->all_kernel;
    }
    counting_configure(&options->events, &job->target, !options->no_inherit,
                       job->target.kind == TARGET_COMMAND && !options->delay_ms);
    return NULL;
}

static char *describe_subject(const struct target_options *target, char *const *command) {
    if (target->pids || target->tids)
        return str_format("%s id '%s'", target->pids ? "process" : "thread",
                          target->pids ? target->pids : target->tids);
    if (target->user)
        return str_format("user '%s'", target->user);
    if (target->cpus)
        return str_format("'CPU(s) %s'", target->cpus);
    if (!command || target->all_cpus || target->cgroups)
        return str_copy("'system wide'");
    struct output text = {0};
    for (char *const *word = command; *word; word++)
        output_printf(&text, "%c%s", word == command ? '\'' : ' ', *word);
    output_char(&text, '\'');
    return output_take(&text);
}

// As with perf, a script that runs in the C locale gets plain numbers.
static bool locale_groups_digits(void) {
    locale_t locale = newlocale(LC_NUMERIC_MASK, "", (locale_t)0);
    if (!locale)
        return false;
    bool groups = *nl_langinfo_l(THOUSEP, locale);
    freelocale(locale);
    return groups;
}

static struct error *open_output(struct stat_job *job) {
    const struct stat_options *options = &job->options;
    job->out = output_to_fd(STDERR_FILENO, "standard error");
    if (options->log_fd != NO_FD) {
        if (options->log_fd > INT32_MAX || fcntl((int)options->log_fd, F_GETFD) < 0)
            return error_new("--log-fd: that descriptor is not open");
        job->out = output_to_fd((int)options->log_fd, "the descriptor of --log-fd");
    } else if (options->output && !str_equal(options->output, "-")) {
        int fd = open(options->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
        if (fd < 0)
            return error_system(errno, "cannot create %s", options->output);
        job->out = output_to_fd(fd, options->output);
        job->owns_fd = true;
    }
    return NULL;
}

// What was in the file stays until there is something to replace it.
static struct error *begin_output(struct stat_job *job) {
    console_print_notes(job->run.notes);
    if (job->began_output || !job->owns_fd)
        return NULL;
    job->began_output = true;
    // EINVAL: it is a pipe or a device.
    if (!job->options.append && ftruncate(job->out.fd, 0) < 0 && errno != EINVAL)
        return error_system(errno, "cannot write to %s", job->out.name);
    char date[32];
    if (!job->options.style.json)
        output_printf(&job->out, "# started on %s\n", ctime_r(&(time_t){time(NULL)}, date));
    return NULL;
}

static struct error *show_interval(void *context, const struct totals *totals, uint64_t at_ns) {
    struct stat_job *job = context;
    if (!job->intervals && !job->run.opening.names_suffice)
        stat_events_explain(totals, job->run.notes);
    TRY(begin_output(job));
    stat_print_interval(&job->out, &job->options.style, totals, at_ns,
                        job->intervals++ % INTERVALS_PER_HEADING == 0);
    return output_flush(&job->out);
}

static struct error *show_total(struct stat_job *job, const struct totals *totals) {
    if (job->options.interval_ms && !job->options.summary)
        return NULL;
    if (!job->run.opening.names_suffice)
        stat_events_explain(totals, job->run.notes);
    TRY(begin_output(job));
    stat_print_totals(&job->out, &job->options.style, totals, job->subject);
    return output_flush(&job->out);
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
    struct error *error;
    do
        error = run_once(job, &totals);
    while (!error && !job->run.interrupted && totals.elapsed.count < job->options.repeat);
    return error_first(error, totals.elapsed.count ? show_total(job, &totals) : NULL);
}

static struct error *count(struct stat_job *job, char *const *command) {
    struct stat_options *options = &job->options;
    struct stat_style *style = &options->style;
    TRY(check_options(options, command));
    TRY(target_init(&job->target, &real_kernel, &options->target, command != NULL));
    TRY(choose_aggregation(job));
    TRY(choose_events(job));
    TRY(open_output(job));
    job->subject = describe_subject(&options->target, command);
    style->spread = options->repeat > 1;
    style->intervals = options->interval_ms;
    style->grouped_digits = toggle_value(options->big_numbers, locale_groups_digits());
    if (style->separator && str_equal(style->separator, "\\t"))
        style->separator = "\t";
    job->run = (struct stat_run){
        .events = &options->events,
        .target = &job->target,
        .aggregation = &job->aggregation,
        .notes = notes_create(),
        // A program that reads our standard error expects nothing there but counts.
        .opening.names_suffice = !stat_style_is_table(style) && job->out.fd == STDERR_FILENO,
        .command = command,
        .delay_ms = options->delay_ms,
        .timeout_ms = options->timeout_ms,
        .interval_ms = options->interval_ms,
        .interval_count = options->interval_count,
        .show_interval = show_interval,
        .context = job};
    if (options->control)
        TRY(control_open(options->control, &job->run.control));
    do
        TRY(run_and_show(job));
    while (!options->repeat && !job->run.interrupted);
    console_print_notes(job->run.notes);
    return NULL;
}

extern const struct command stat_command;

static int run(int argc, char **argv) {
    CLEANUP(stat_job_deinit) struct stat_job job = {.options = {.repeat = 1, .log_fd = NO_FD}};
    int operand_count = argc;
    char **operands = argv;
    struct error *error = options_parse(&stat_command, &operand_count, &operands, &job.options);
    if (job.options.input) { // then all options are that command's to judge
        error_free(error);
        return data_stat_command.run(argc, argv);
    }
    if (!error)
        error = count(&job, operand_count ? operands : NULL);
    return error ? exit_status(error) : job.run.exit_status;
}

static struct error *parse_delay(void *delay_ms, const char *text) {
    uint64_t ms = 0;
    if (!str_equal(text, "-1") && (!parse_u64(text, &ms) || ms > LONGEST_MS))
        return error_new("'%s' is neither a number of milliseconds nor -1", text);
    *(int64_t *)delay_ms = *text == '-' ? DELAY_UNTIL_TOLD : (int64_t)ms;
    return NULL;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct stat_options, member, value, help)

static const struct option_spec counting_options[] = {
    SPEC('d', "detailed", COUNT, detail, NULL, "also count cache events; up to three times"),
    SPEC('n', "null", FLAG, no_events, NULL, "count no events, only time"),
    SPEC('i', "no-inherit", FLAG, no_inherit, NULL, "leave out new threads and children"),
    SPEC(0, "all-user", FLAG, all_user, NULL, "count only in user mode"),
    SPEC(0, "all-kernel", FLAG, all_kernel, NULL, "count only in the kernel"),
    SPEC(0, "no-scale", FLAG, no_scale, NULL, "do not scale counts that were multiplexed"),
    {0},
};

static const struct option_spec timing_options[] = {
    SPEC('r', "repeat", NUMBER, repeat, "N", "show the mean of N runs; 0 shows run after run"),
    SPEC(0, "pre", TEXT, before, "COMMAND", "a shell command to run before each run"),
    SPEC(0, "post", TEXT, after, "COMMAND", "a shell command to run after each run"),
    SPEC('S', "sync", FLAG, sync, NULL, "write cached data to disk before each run"),
    SPEC('I', "interval-print", NUMBER, interval_ms, "MS", "show the counts of each interval"),
    SPEC(0, "interval-count", NUMBER, interval_count, "N", "stop after N intervals"),
    SPEC(0, "timeout", NUMBER, timeout_ms, "MS", "stop after this long"),
    OPTION_CALLING('D', "delay", parse_delay, struct stat_options, delay_ms, "MS",
                   "start counting this late; -1 waits for --control"),
    SPEC(0, "control", TEXT, control, "SPEC",
         "take enable, disable and stop from fifo:PATH[,ACKS] or fd:N[,ACKS]"),
    {0},
};

static const struct option_spec output_options[] = {
    SPEC('A', "no-aggr", FLAG, per_aggregate[AGGREGATE_CPU], NULL, "a line for each CPU"),
    SPEC(0, "per-thread", FLAG, per_aggregate[AGGREGATE_THREAD], NULL, "a line for each thread"),
    SPEC(0, "per-core", FLAG, per_aggregate[AGGREGATE_CORE], NULL, "a line for each core"),
    SPEC(0, "per-die", FLAG, per_aggregate[AGGREGATE_DIE], NULL, "a line for each die"),
    SPEC(0, "per-socket", FLAG, per_aggregate[AGGREGATE_SOCKET], NULL, "a line for each socket"),
    SPEC(0, "per-node", FLAG, per_aggregate[AGGREGATE_NODE], NULL, "a line for each NUMA node"),
    SPEC('x', "field-separator", TEXT, style.separator, "TEXT", "fields with this between them"),
    SPEC('j', "json", FLAG, style.json, NULL, "a JSON object on each line"),
    SPEC(0, "json-output", FLAG, style.json, NULL, NULL),
    SPEC('B', "big-num", TOGGLE, big_numbers, NULL, "group digits (as the locale does)"),
    SPEC(0, "table", FLAG, style.each_run, NULL, "with -r, list the time of each run"),
    SPEC(0, "summary", FLAG, summary, NULL, "with -I, end with the totals"),
    SPEC('o', "output", PATH, output, "FILE", "where to write (standard error)"),
    SPEC(0, "append", FLAG, append, NULL, "add to that file"),
    SPEC(0, "log-fd", NUMBER, log_fd, "N", "write to this descriptor"),
    {0},
};

static const struct option_spec recording_options[] = {
    SPEC(0, "input", PATH, input, "FILE", "count nothing, and run 'assay data stat' on this"),
    SPEC('f', "force", FLAG, force, NULL, "read it even if another user owns it"),
    {0},
};

static const struct option_group groups[] = {
    {"Events", event_option_specs, offsetof(struct stat_options, events)},
    {"Counting", counting_options, 0},
    {"Target", target_option_specs, offsetof(struct stat_options, target)},
    {"Runs and intervals", timing_options, 0},
    {"Output", output_options, 0},
    {"Recordings", recording_options, 0},
    {0},
};

const struct command stat_command = {
    .name = "stat",
    .summary = "count events while a command runs",
    .example = "assay stat -r 5 -- ls /\n"
               "assay stat -e page-faults -I 1000 -p PID",
    .operands = "[[--] COMMAND [ARGS...]]",
    .details = "Without a command it counts until Ctrl-C, or until the watched processes end.\n"
               "The exit status is the command's.\n"
               "\n"
               "A percentage in brackets marks an estimate: the event had a counter for only that\n"
               "share of the time, and was scaled up.",
    .groups = groups,
    .absent = "-M --metrics -T --transaction -v --verbose --affinity --bpf-prog --bpf-counters "
              "--bpf-attr-map -b --cputype --for-each-cgroup --hybrid-merge --interval-clear "
              "--iostat --metric-no-group --metric-no-merge --metric-no-threshold --metric-only "
              "--no-csv-summary --no-merge --per-cache --per-cluster --percore-show-thread "
              "--pfm-events --pmu-filter --quiet --record-tpebs --smi-cost --td-level --topdown "
              "--tpebs-mode",
    .options_first = true,
    .run = run,
};
