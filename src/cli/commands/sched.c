#include "view/sched/sched.h"
#include "base/text.h"
#include "cli/help/help.h"
#include "cli/options/analysis.h"

enum {
    USUAL_FRAMES = 5,
    MOST_MARKED_CPUS = 1024
};

struct sched_options {
    struct analysis analysis;
    const char *sort;
    bool by_task, json, summary, with_summary;
    struct timehist_options timehist;
};

extern const struct command record_command, sched_command;
static const struct command sched_record_command, latency_command, timehist_command;

typedef struct error *printer(struct sched_options *options, struct schedule_options *wanted,
                              struct schedule *schedule, struct output *out);

static struct error *print_latency(struct sched_options *options, struct schedule_options *wanted,
                                   struct schedule *schedule, struct output *out) {
    struct analysis *analysis = &options->analysis;
    AUTO_VEC delay_row_vec rows = {0};
    TRY(schedule_read(schedule, analysis->workspace, analysis->inputs.items[0], wanted));
    TRY(delay_rows_of(schedule, options->by_task,
                      options->sort ? options->sort : "avg,max,switch,runtime", &rows));
    (options->json ? delay_rows_print_json : delay_rows_print)(&rows, out);
    return NULL;
}

static struct error *print_timehist(struct sched_options *options, struct schedule_options *wanted,
                                    struct schedule *schedule, struct output *out) {
    struct workspace *workspace = options->analysis.workspace;
    struct input *input = options->analysis.inputs.items[0];
    const struct header *header = reader_header(input->reader);
    uint64_t most_frames = options->analysis.options.max_stack;
    options->timehist.most_frames = most_frames ? most_frames : USUAL_FRAMES;
    AUTO(names) *names = names_create(workspace->stacks, 0, workspace->workers);
    struct timehist_printer lines = {
        .options = &options->timehist,
        .names = names,
        .cpu_count = (uint32_t)min_u64(header->cpus_available, MOST_MARKED_CPUS),
        .out = out};
    if (options->with_summary || !options->summary) {
        wanted->tell = timehist_print_event;
        wanted->context = &lines;
        VEC_EACH (event, &header->events)
            wanted->stacks |= options->timehist.stacks && event_has_stacks(*event);
    }
    TRY(schedule_read(schedule, workspace, input, wanted));
    if (options->summary || options->with_summary)
        timehist_print_summary(schedule, out);
    return NULL;
}

static struct error *show(struct sched_options *options, printer *print) {
    if (options->analysis.options.inputs.count > 1)
        return error_new("sched reads one recording; give one file to -i");
    AUTO(filter) *filter = NULL;
    TRY(filter_create(&options->analysis.options.filter, &filter));
    TRY(analysis_open(&options->analysis));
    CLEANUP(schedule_deinit) struct schedule schedule = {0};
    struct paged_output paged;
    paged_output_open(&paged);
    struct error *error =
        print(options, &(struct schedule_options){.filter = filter}, &schedule, &paged.out);
    return error_first(error, paged_output_close(&paged));
}

static int run_with(const struct command *command, printer *print, int argc, char **argv) {
    struct sched_options options = {.timehist.stacks = true};
    struct error *error = options_parse(command, &argc, &argv, &options);
    if (!error)
        error = show(&options, print);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

static int run_latency(int argc, char **argv) {
    return run_with(&latency_command, print_latency, argc, argv);
}

static int run_timehist(int argc, char **argv) {
    return run_with(&timehist_command, print_timehist, argc, argv);
}

// A task gets its CPU in a switch of another task, so the whole machine is recorded.
static int run_record(int argc, char **argv) {
    static const char *const preset[] = {
        "record",
        "-a",
        "-c",
        "1",
        "-e",
        ("sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new,sched:sched_migrate_task,"
         "sched:sched_stat_runtime,sched:sched_process_fork")};
    if (argc > 1 && (str_equal(argv[1], "--help") || str_equal(argv[1], "-h")))
        return exit_status(options_parse(&sched_record_command, &argc, &argv, NULL));
    AUTO_VEC string_vec words = {0};
    for (size_t i = 0; i < COUNT_OF(preset); i++)
        vec_push(&words, preset[i]);
    for (int i = 1; i <= argc; i++)
        vec_push(&words, argv[i]);
    return record_command.run((int)words.count - 1, (char **)words.items);
}

// perf takes -i and -f before the subcommand too, and any start of its name from three letters on.
static int run_sched(int argc, char **argv) {
    int at = 1;
    while (at < argc && argv[at][0] == '-')
        at += 1 + (str_equal(argv[at], "-i") || str_equal(argv[at], "--input"));
    if (at >= argc) {
        struct sched_options options = {0};
        struct error *error = options_parse(&sched_command, &argc, &argv, &options);
        analysis_deinit(&options.analysis);
        return exit_status(error ? error : error_new("choose one of record, latency and timehist"));
    }
    char *word = argv[at];
    memmove(argv + 1, argv, (size_t)at * sizeof *argv);
    argv[1] = word;
    struct suggestion nearest = {.typed = word};
    for (const struct command *const *each = sched_command.subcommands; *each; each++) {
        if (strlen(word) >= 3 && str_starts(command_word(*each), word))
            return (*each)->run(argc - 1, argv + 1);
        suggestion_offer(&nearest, command_word(*each));
    }
    return exit_status(
        suggestion_error(&nearest, "sched command", "assay has record, latency and timehist"));
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct sched_options, member, value, help)
#define FILTER(letter, name, member, value, help)                                                  \
    SPEC(letter, name, TEXT, analysis.options.filter.member, value, help)
#define SHARED(title, specs)                                                                       \
    { title, specs, offsetof(struct sched_options, analysis.options) }

static const struct option_spec latency_specs[] = {
    SPEC('s', "sort", TEXT, sort, "KEYS",
         "of avg, max, switch, runtime and pid (default: avg,max,switch,runtime)"),
    SPEC('p', "pids", FLAG, by_task, NULL, "a row for each task, not for each name"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    FILTER(0, "CPU", cpus, "LIST", NULL),
    {0},
};

static const struct option_spec timehist_specs[] = {
    SPEC('s', "summary", FLAG, summary, NULL, "print only the totals of each task and CPU"),
    SPEC('S', "with-summary", FLAG, with_summary, NULL, "print each switch, and then the totals"),
    SPEC('w', "wakeups", FLAG, timehist.wakeups, NULL, "also print wakeups"),
    SPEC('M', "migrations", FLAG, timehist.migrations, NULL, "also print moves between CPUs"),
    SPEC('n', "next", FLAG, timehist.next, NULL, "name the task that runs next"),
    SPEC(0, "state", FLAG, timehist.state, NULL, "give the state in which the task leaves the CPU"),
    SPEC(0, "show-prio", FLAG, timehist.priority, NULL, "give the task's priority"),
    SPEC('V', "cpu-visual", FLAG, timehist.cpu_marks, NULL, "mark the CPU in a column of its own"),
    SPEC('g', "call-graph", FLAG, timehist.stacks, NULL,
         "print the first 5 frames of recorded stacks, or --max-stack (default: on)"),
    FILTER('p', NULL, pids, "LIST", NULL),
    FILTER('t', NULL, tids, "LIST", NULL),
    {0},
};

static const struct option_spec filter_specs[] = {
    FILTER(0, "pid", pids, "LIST", "only these process ids"),
    FILTER(0, "tid", tids, "LIST", "only these thread ids"),
    FILTER('c', "comms", comms, "LIST", "only threads with these command names"),
    FILTER('C', "cpu", cpus, "LIST", "only these CPUs, such as 0,2-3"),
    FILTER(0, "time", time, "SPAN", "only START,STOP in seconds, as in report"),
    {0},
};

static const struct command sched_record_command = {
    .name = "sched record",
    .summary = "record the scheduler's tracepoints on the whole machine",
    .example = "sudo assay sched record -- sleep 5",
    .operands = "[OPTIONS OF record] [--] [COMMAND [ARGS...]]",
    .details =
        "This is 'assay record -a' with the tracepoints of switches, wakeups, migrations and "
        "run time, and it takes all of record's options, such as -g and -o.",
    .groups = (const struct option_group[]){{0}},
    .options_first = true,
    .run = run_record,
};

static const struct command latency_command = {
    .name = "sched latency",
    .summary = "show how long each task waited for a CPU once it could run",
    .example = "assay sched latency --sort max",
    .groups = (const struct option_group[]){{"Table", latency_specs, 0},
                                            {"Filters", filter_specs, 0},
                                            SHARED("Input", input_options),
                                            {0}},
    .run = run_latency,
};

static const struct command timehist_command = {
    .name = "sched timehist",
    .summary = "print each context switch, with the task's wait, delay and run time",
    .example = "assay sched timehist\n"
               "assay sched timehist --wakeups --state --pid 1234\n"
               "assay sched timehist --summary",
    .details =
        "A line is printed when a task leaves a CPU. Its wait time is from the end of its "
        "previous run to the start of this one; its delay is the last part of that, in which "
        "it was runnable. A time that began before the recording is shown as 0.",
    .groups = (const struct option_group[]){{"Lines", timehist_specs, 0},
                                            {"Filters", filter_specs, 0},
                                            SHARED("Input", input_options),
                                            SHARED("Names", naming_options),
                                            {0}},
    .refused = PERF_OPTIONS({"-I --idle-hist -P --pre-migrations --prio",
                             "timehist has only the lines, columns and filters in its --help"}),
    .run = run_timehist,
};

const struct command sched_command = {
    .name = "sched",
    .summary = "record the scheduler, and show delays and context switches",
    .example = "sudo assay sched record -- sleep 5\n"
               "sudo assay sched latency\n"
               "sudo assay sched timehist",
    .groups = (const struct option_group[]){SHARED("Input", input_options), {0}},
    .subcommands = (const struct command *const[]){&sched_record_command, &latency_command,
                                                   &timehist_command, NULL},
    .run = run_sched,
};
