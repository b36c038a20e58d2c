#include "cli/commands/compare/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/options/options.h"
#include "events/syntax/parser.h"

#define DEFAULT_EVENTS "context-switches,page-faults,cycles,instructions,branch-misses"
#define DEFAULT_FREQUENCY "1000"

struct runner {
    struct runner_options *options;
    char *folder, *log; // of the recordings, and of what record printed
    string_vec words[SIDES], recordings[SIDES];
    size_t rounds;
    struct string_pool texts;
    struct target target;
    struct aggregation aggregation;
    struct stat_run run;
    struct totals counts[SIDES];
    unsigned short lots[3];
};

static const char *const side_names[SIDES] = {"old", "new"};

// Plain words are run without a shell, whose own time and functions would be in the results.
static string_vec words_of(const char *command, struct string_pool *texts) {
    AUTO_FREE char *copy = str_copy(command);
    string_vec words = str_split(copy, " \t");
    AUTO_FREE char *program = words.count ? program_find(words.items[0]) : NULL;
    if (!program || strchr(words.items[0], '=') || strpbrk(command, "|&;<>()$`\\\"'*?[]{}#~!\n")) {
        words.count = 0;
        vec_push(&words, "/bin/sh");
        vec_push(&words, "-c");
        vec_push(&words, command);
    }
    VEC_EACH (word, &words)
        *word = string_pool_intern(texts, *word);
    vec_push(&words, NULL);
    return words;
}

static struct error *make_folder(struct runner *runner) {
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    AUTO_FREE char *folder = str_format("%s/assay-compare-XXXXXX", parent);
    if (!mkdtemp(folder))
        return error_system(errno, "cannot make a folder for the recordings in %s (TMPDIR)",
                            parent);
    runner->log = str_format("%s/log", folder);
    runner->folder = TAKE(folder);
    return NULL;
}

struct error *runner_create(struct runner_options *options, struct notes *notes,
                            struct runner **result) {
    AUTO(runner) *runner = NEW(struct runner);
    runner->options = options;
    uint64_t seed = hash_u64(clock_ns(CLOCK_REALTIME));
    memcpy(runner->lots, &seed, sizeof runner->lots);
    for (int side = 0; side < SIDES; side++)
        runner->words[side] = words_of(options->commands[side], &runner->texts);
    TRY(target_init(&runner->target, &real_kernel, &(struct target_options){0}, true));
    if (!options->events.specs.count)
        TRY(event_list_parse(&options->events, &real_kernel, DEFAULT_EVENTS));
    counting_configure(&options->events, &runner->target, true, true);
    aggregation_init(&runner->aggregation, AGGREGATE_ALL);
    runner->run = (struct stat_run){
        .events = &options->events,
        .target = &runner->target,
        .aggregation = &runner->aggregation,
        .notes = notes,
        .command_output = options->show_output ? WORKLOAD_OUTPUT_TO_STDERR : WORKLOAD_OUTPUT_NONE};
    TRY(make_folder(runner));
    *result = TAKE(runner);
    return NULL;
}

void runner_destroy(struct runner *runner) {
    if (!runner)
        return;
    for (int side = 0; side < SIDES; side++) {
        VEC_EACH (path, &runner->recordings[side])
            unlink(*path);
        vec_free(&runner->recordings[side]);
        vec_free(&runner->words[side]);
        totals_deinit(&runner->counts[side]);
    }
    if (runner->folder) {
        unlink(runner->log);
        rmdir(runner->folder);
    }
    free(runner->folder);
    free(runner->log);
    string_pool_deinit(&runner->texts);
    aggregation_deinit(&runner->aggregation);
    target_deinit(&runner->target);
    free(runner);
}

// stat_run_once leaves both signals blocked, so one that came since then is still pending.
bool runner_interrupted(const struct runner *runner) {
    sigset_t pending;
    sigpending(&pending);
    return runner->run.interrupted || sigismember(&pending, SIGINT) ||
           sigismember(&pending, SIGTERM);
}

static struct error *failure(const struct runner *runner, const char *what, const char *command,
                             int status) {
    if (!status || runner_interrupted(runner))
        return NULL;
    return error_new("the %s command failed with status %d: %s%s", what, status, command,
                     runner->options->show_output ? "" : "; --show-output shows what it prints");
}

static struct error *prepare(const struct runner *runner, int side) {
    const string_vec *scripts = &runner->options->prepare;
    if (!scripts->count || runner_interrupted(runner))
        return NULL;
    const char *script = scripts->items[scripts->count > 1 ? side : 0];
    int status;
    TRY(workload_run_shell(script, runner->run.command_output, &status));
    return failure(runner, "--prepare", script, status);
}

static struct error *run_counted(struct runner *runner, int side) {
    TRY(prepare(runner, side));
    if (runner_interrupted(runner))
        return NULL;
    totals_deinit(&runner->counts[side]);
    totals_init(&runner->counts[side], &runner->aggregation, &runner->target, false);
    runner->run.command = (char *const *)runner->words[side].items;
    TRY(stat_run_once(&runner->run, &runner->counts[side]));
    return failure(runner, side_names[side], runner->options->commands[side],
                   runner->run.exit_status);
}

// stat_run_once has left these signals blocked. An interruption is passed on, and stays pending.
static pid_t wait_for_child(pid_t child, int *wait_status) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGCHLD);
    int interruption = 0;
    pid_t ended;
    while (!(ended = waitpid(child, wait_status, WNOHANG))) {
        int signal_number = sigwaitinfo(&signals, NULL);
        if (signal_number == SIGINT || signal_number == SIGTERM)
            kill(child, interruption = signal_number);
    }
    if (interruption)
        kill(getpid(), interruption);
    return ended;
}

struct error *call_in_child(int (*work)(void *context), void *context, int *status) {
    pid_t child = fork();
    if (child == 0)
        _exit(work(context));
    int wait_status;
    if (child < 0 || wait_for_child(child, &wait_status) < 0)
        return error_system(errno, "cannot start a process");
    *status = shell_status(wait_status);
    return NULL;
}

struct recording_job {
    const struct runner *runner;
    string_vec words;
};

extern const struct command record_command;

static int record(void *context) {
    struct recording_job *job = context;
    if (job->runner->options->show_output) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
    } else {
        int null = open("/dev/null", O_RDWR | O_CLOEXEC);
        dup2(null, STDIN_FILENO);
        dup2(null, STDOUT_FILENO);
        dup2(open(job->runner->log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
    }
    return record_command.run((int)job->words.count - 1, (char **)job->words.items);
}

static string_vec record_words(const struct runner *runner, int side, const char *path) {
    const struct runner_options *options = runner->options;
    const char *const fixed[] = {
        "record", "-q",        "-g",
        "-e",     "cpu-clock", "-o",
        path,     "-F",        options->frequency ? options->frequency : DEFAULT_FREQUENCY};
    string_vec words = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        vec_push(&words, fixed[i]);
    if (options->off_cpu)
        vec_push(&words, "--off-cpu");
    if (options->sampler) {
        vec_push(&words, "--sampler");
        vec_push(&words, options->sampler);
    }
    vec_push(&words, "--");
    VEC_EACH (word, &runner->words[side])
        vec_push(&words, *word);
    return words;
}

// The last thing that record itself said, or NULL.
static char *complaint_of_record(const struct runner *runner) {
    AUTO_FREE char *log = file_read_text(runner->log);
    const char *newline = log ? strrchr(log, '\n') : NULL, *line = newline ? newline + 1 : log;
    return line && str_starts(line, "assay: ") ? str_copy(line + strlen("assay: ")) : NULL;
}

static struct error *run_recorded(struct runner *runner, int side) {
    TRY(prepare(runner, side));
    if (runner_interrupted(runner))
        return NULL;
    AUTO_FREE char *path =
        str_format("%s/%s-%zu.data", runner->folder, side_names[side], runner->rounds + 1);
    vec_push(&runner->recordings[side], string_pool_intern(&runner->texts, path));
    AUTO_VEC string_vec words = record_words(runner, side, path);
    int status = 0;
    TRY(call_in_child(record, &(struct recording_job){runner, words}, &status));
    AUTO_FREE char *complaint = status ? complaint_of_record(runner) : NULL;
    if (complaint && !runner_interrupted(runner))
        return error_new("cannot record the %s command: %s", side_names[side], complaint);
    return failure(runner, side_names[side], runner->options->commands[side], status);
}

static struct error *run_both(struct runner *runner,
                              struct error *(*run)(struct runner *runner, int side)) {
    int first = erand48(runner->lots) < 0.5 ? SIDE_OLD : SIDE_NEW;
    TRY(run(runner, first));
    return run(runner, SIDES - 1 - first);
}

struct error *runner_warm_up(struct runner *runner) {
    TRY(run_counted(runner, SIDE_OLD));
    return run_counted(runner, SIDE_NEW);
}

struct error *runner_round(struct runner *runner, const struct totals **runs) {
    TRY(run_both(runner, run_counted));
    TRY(run_both(runner, run_recorded));
    *runs = runner_interrupted(runner) ? NULL : runner->counts;
    runner->rounds += *runs != NULL;
    return NULL;
}

void runner_recordings(const struct runner *runner, int side, string_vec *paths) {
    for (size_t i = 0; i < runner->rounds; i++)
        vec_push(paths, runner->recordings[side].items[i]);
}
