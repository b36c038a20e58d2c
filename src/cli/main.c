// Finds the command and runs it.
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/threads/quiet_thread.h"
#include "binary/shrink_guard.h"
#include "cli/console.h"
#include "cli/heap.h"
#include "cli/help/help.h"

#define COMMAND(name) extern const struct command name##_command;
#include "commands.inc"
#undef COMMAND

#define COMMAND(name) &name##_command,
const struct command *const all_commands[] = {
#include "commands.inc"
    NULL};

static void do_nothing(int signal_number) {
    (void)signal_number;
}

// A failed write must be an error that we can report. Unlike SIG_IGN, a handler is not passed on
// to the programs that we start.
static void survive_failed_writes(void) {
    struct sigaction action = {.sa_handler = do_nothing, .sa_flags = SA_RESTART};
    sigaction(SIGPIPE, &action, NULL);
    sigaction(SIGXFSZ, &action, NULL);
}

// A file of ours must not take the number of a closed stream and receive its messages. Writing to
// the stand-in fails, as it would have.
static void reserve_closed_streams(void) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_PATH | O_CLOEXEC) < 0)
            return;
}

static void explain_bus_error(int signal_number, siginfo_t *info, void *context) {
    (void)context;
    static const char text[] =
        "assay: a file was truncated, or its disk failed, while it was being read; try again\n";
    if (info->si_code == BUS_ADRERR) {
        if (shrink_guard_repair(info->si_addr))
            return;
        write_all(STDERR_FILENO, text, sizeof text - 1);
        _exit(1);
    }
    raise_fatally(signal_number);
}

// Recordings and binaries are mapped, so that is how a failure to read them arrives.
static void survive_failed_reads(void) {
    struct sigaction action = {.sa_sigaction = explain_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static const struct command *find_command(const struct command *const *commands, const char *word) {
    for (; commands && *commands; commands++)
        if (str_equal(command_word(*commands), word))
            return *commands;
    return NULL;
}

static bool only_perf_has(const char *word) {
    static const char *const names[] = {"bench",  "c2c",      "check", "daemon",   "ftrace",
                                        "iostat", "kallsyms", "kmem",  "kvm",      "kwork",
                                        "lock",   "probe",    "test",  "timechart"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_equal(word, names[i]))
            return true;
    return false;
}

static struct error *unknown_command(const char *word) {
    if (only_perf_has(word))
        return error_new("%s is a command of perf that assay does not have", word);
    struct suggestion nearest = {.typed = word};
    for (const struct command *const *command = all_commands; *command; command++)
        suggestion_offer(&nearest, (*command)->name);
    return suggestion_error(&nearest, *word == '-' ? "option" : "command", "see 'assay --help'");
}

// Tools such as hotspot look here for what they may ask of `record`, by perf's names.
static void print_build_options(struct output *out) {
    static const char *const present[] = {"aio",           "dwarf", "dwarf-unwind", "libelf",
                                          "libtraceevent", "lzma",  "zstd"};
    static const char *const lacking[] = {"bpf", "bpf_skeletons", "libopencsd", "libperl",
                                          "libpython"};
    for (size_t i = 0; i < COUNT_OF(present); i++)
        output_printf(out, "%22s: [ on  ]\n", present[i]);
    for (size_t i = 0; i < COUNT_OF(lacking); i++)
        output_printf(out, "%22s: [ OFF ]\n", lacking[i]);
}

// A tool that drives perf reads its version to choose options, so it is told the one we follow.
static int print_version(const char *started_as, bool with_build_options) {
    AUTO_OUTPUT struct output out = console_stdout();
    output_str(&out, str_equal(path_base(started_as), "perf")
                         ? "perf version 7.2 (assay " ASSAY_VERSION ")\n"
                         : "assay version " ASSAY_VERSION "\n");
    if (with_build_options)
        print_build_options(&out);
    return exit_status(output_flush(&out));
}

static int print_help(const struct command *command) {
    AUTO_OUTPUT struct output out = console_stdout();
    if (command)
        help_print(command, &out);
    else
        help_print_overview(&out);
    return exit_status(output_flush(&out));
}

// perf's options that come before the command. Returns the index of the first other word.
static int apply_global_options(int argc, char **argv) {
    int at = 1;
    for (; at < argc; at++) {
        if (str_equal(argv[at], "--no-pager"))
            setenv("PERF_PAGER", "", 1);
        else if (str_equal(argv[at], "--buildid-dir") && at + 1 < argc)
            setenv("PERF_BUILDID_DIR", argv[++at], 1);
        else if (str_starts(argv[at], "--buildid-dir="))
            setenv("PERF_BUILDID_DIR", strchr(argv[at], '=') + 1, 1);
        else
            break;
    }
    return at;
}

int main(int argc, char **argv) {
    survive_failed_writes();
    survive_failed_reads();
    heap_grow_seldom();
    reserve_closed_streams();
    int at = apply_global_options(argc, argv);
    const char *word = at < argc ? argv[at] : "help";
    if (str_equal(word, "--version") || str_equal(word, "-v") || str_equal(word, "version"))
        return print_version(argv[0], at + 1 < argc && str_equal(argv[at + 1], "--build-options"));
    if (str_equal(word, "-vv"))
        return print_version(argv[0], true);
    bool wants_help = str_equal(word, "--help") || str_equal(word, "-h") || str_equal(word, "help");
    if (wants_help && ++at >= argc)
        return print_help(NULL);

    const struct command *command = find_command(all_commands, argv[at]);
    if (!command)
        return exit_status(unknown_command(argv[at]));
    const struct command *subcommand =
        at + 1 < argc ? find_command(command->subcommands, argv[at + 1]) : NULL;
    if (subcommand) {
        command = subcommand;
        at++;
    }
    int status = wants_help ? print_help(command) : command->run(argc - at, argv + at);
    if (shrink_guards_have_tripped())
        console_say("a binary was truncated while it was being read, so some of its names and "
                    "stacks may be missing");
    return status;
}
