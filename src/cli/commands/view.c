// `record`, `export` and a web browser, in one step.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands/export.h"

#define RECORDING "perf.data"

struct view_options {
    struct export_options export;
    enum toggle source;
    bool no_open;
    // Passed on to record.
    const char *frequency, *events, *pids, *duration;
    bool off_cpu, arguments, all_cpus;
};

extern const struct command record_command, view_command;

static void add_option(string_vec *words, const char *name, const char *value) {
    if (value) {
        vec_push(words, name);
        vec_push(words, value);
    }
}

static string_vec record_options_of(const struct view_options *options) {
    string_vec words = {0};
    add_option(&words, "-F", options->frequency);
    add_option(&words, "-e", options->events);
    add_option(&words, "-p", options->pids);
    add_option(&words, "--duration", options->duration);
    if (options->all_cpus)
        vec_push(&words, "-a");
    if (options->off_cpu)
        vec_push(&words, "--off-cpu");
    if (options->arguments)
        vec_push(&words, "--args");
    return words;
}

// The recorder runs in a child, because it dies of Ctrl-C as its command does, and we go on.
static struct error *run_recorder(string_vec *words, int *status) {
    static const int signals[] = {SIGINT, SIGQUIT, SIGCHLD};
    struct sigaction old[COUNT_OF(signals)];
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_handler = signals[i] == SIGCHLD ? SIG_DFL : SIG_IGN},
                  &old[i]);
    pid_t child = fork();
    int failure = child < 0 ? errno : 0, ending = 0;
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &ending, 0)) < 0)
        failure = errno;
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &old[i], NULL);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        exit(record_command.run((int)words->count - 1, (char **)words->items));
    }
    *status = WIFSIGNALED(ending) ? 128 + WTERMSIG(ending) : WEXITSTATUS(ending);
    return failure ? error_system(failure, "cannot run the recorder") : NULL;
}

// `recorded` stays false if the recorder failed, which it has then explained itself.
static struct error *record(const string_vec *options, char **command, int *status,
                            bool *recorded) {
    AUTO_VEC string_vec words = {0};
    vec_push(&words, "record");
    vec_push(&words, "-g");
    VEC_EACH (word, options)
        vec_push(&words, *word);
    if (*command)
        vec_push(&words, "--");
    for (; *command; command++)
        vec_push(&words, *command);
    vec_push(&words, NULL);

    struct stat before = {0}, after;
    bool existed = stat(RECORDING, &before) == 0;
    TRY(run_recorder(&words, status));
    *recorded = stat(RECORDING, &after) == 0 &&
                (!existed || memcmp(&after.st_mtim, &before.st_mtim, sizeof after.st_mtim) != 0);
    return NULL;
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

// A graphical browser may live on for hours, so it gets a session of its own and none of our
// output.
static int start_detached(char *const *argv) {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int failure = posix_spawnp(NULL, argv[0], &files, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

// By convention, BROWSER is a list of commands with colons between them, and %s marks the page.
static void open_in_browser(const char *path) {
    if (!is_set("BROWSER") && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
        return;
    AUTO_FREE char *list = str_copy(is_set("BROWSER") ? getenv("BROWSER") : "xdg-open");
    AUTO_VEC string_vec commands = str_split(list, ":");
    VEC_EACH (command, &commands) {
        AUTO_VEC string_vec words = str_split((char *)*command, " ");
        bool placed = !words.count;
        VEC_EACH (word, &words) {
            placed |= str_equal(*word, "%s");
            *word = str_equal(*word, "%s") ? path : *word;
        }
        if (!placed)
            vec_push(&words, path);
        vec_push(&words, NULL);
        if (words.items[0] && start_detached((char *const *)words.items) == 0)
            return;
    }
    console_say("cannot start %s; open the page yourself, or set BROWSER to your web browser",
                is_set("BROWSER") ? getenv("BROWSER") : "xdg-open");
}

static struct error *show(struct view_options *options) {
    struct export_options *export = &options->export;
    const string_vec *inputs = &export->analysis.options.inputs;
    const char *input = inputs->count ? path_base(inputs->items[0]) : RECORDING;
    AUTO_FREE char *output =
        export->output
            ? str_copy(export->output)
            : str_format("%s.html", *input && !str_equal(input, "-") ? input : RECORDING);
    if (str_equal(output, "-"))
        return error_new(
            "view needs a file to open; 'assay export --format html' writes to standard output");
    export->output = output;
    export->format = "html";
    TRY(run_export(export));
    console_print_notes(export->analysis.notes);

    AUTO_FREE char *path = realpath(output, NULL);
    if (!path)
        return error_system(errno, "cannot find %s", output);
    AUTO_OUTPUT struct output out = console_stdout();
    output_text(&out, path);
    output_char(&out, '\n');
    if (!options->no_open)
        open_in_browser(path);
    return output_flush(&out);
}

static struct error *view(struct view_options *options, char **command, int *status) {
    string_vec *inputs = &options->export.analysis.options.inputs;
    AUTO_VEC string_vec passed_on = record_options_of(options);
    bool records = *command || passed_on.count;
    if (records && inputs->count)
        return error_new("-i shows a recording that exists; leave it out to make a new one, or "
                         "give it once for each file");
    options->export.source = toggle_value(options->source, records);
    if (records) {
        bool recorded = false;
        TRY(record(&passed_on, command, status, &recorded));
        if (!recorded)
            return NULL;
        vec_push(inputs, RECORDING);
    }
    return show(options);
}

static int run(int argc, char **argv) {
    struct view_options options = {0};
    int status = 0;
    struct error *error = options_parse(&view_command, &argc, &argv, &options);
    if (!error)
        error = view(&options, argv, &status);
    analysis_deinit(&options.export.analysis);
    return error ? exit_status(error) : status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct view_options, member, value, help)

static const struct option_spec page_options[] = {
    SPEC('o', "output", PATH, export.output, "FILE",
         "where to write the page (default: the recording's name plus .html)"),
    SPEC(0, "no-open", FLAG, no_open, NULL, "only print the page's path"),
    SPEC(0, "source", TOGGLE, source, NULL,
         "put the hot lines of source code into the page (default: when recording; --no-source "
         "leaves them out)"),
    {0},
};

static const struct option_spec recording_options[] = {
    SPEC('F', "freq", TEXT, frequency, "HZ", "samples per second"),
    SPEC('e', "event", TEXT, events, "LIST", "the events to sample"),
    SPEC('p', NULL, TEXT, pids, "PID,...", "record these running processes"),
    SPEC('a', "all-cpus", FLAG, all_cpus, NULL, "record the whole machine"),
    SPEC(0, "duration", TEXT, duration, "SECONDS", "stop recording after this time"),
    SPEC(0, "off-cpu", FLAG, off_cpu, NULL, "also record the time that threads spend waiting"),
    SPEC(0, "args", FLAG, arguments, NULL, "keep each process's arguments, which may hold secrets"),
    {0},
};

static const struct option_group groups[] = {
    {"Page", page_options, 0},
    {"Recording", recording_options, 0},
    ANALYSIS_OPTION_GROUPS(struct view_options, export.analysis.options),
    {"Source", source_search_options, offsetof(struct view_options, export.source_search)},
    {0},
};

const struct command view_command = {
    .name = "view",
    .summary = "profile a command and open its flame graph in a web browser",
    .example = "assay view ./program\n"
               "assay view --off-cpu --args make -j8\n"
               "assay view -i perf.data",
    .operands = "[--] [COMMAND [ARGS...]]",
    .details =
        "Runs 'assay record -g' into perf.data, writes the page of 'assay export', and prints "
        "its path. Then opens it with $BROWSER, or with xdg-open if there is a display. "
        "Ctrl-C ends the recording, and the page is still written. The exit status is the "
        "command's.\n"
        "\n"
        "With nothing to record, it shows perf.data or the files of -i. For other recording "
        "options, run 'assay record' first.",
    .groups = groups,
    .options_first = true,
    .run = run,
};
