#include <errno.h>
#include <malloc.h>

#include "base/text.h"
#include "base/threads/quiet_thread.h"
#include "cli/commands/data.h"
#include "cli/commands/record/summary.h"
#include "cli/console.h"
#include "cli/options/record.h"

extern const struct command record_command;

static void announce_change(const char *text) {
    announce("%s", text);
}

static void announce_file(const char *path) {
    announce("Dump %s", path);
}

static void say_nothing(const char *text) {
    (void)text;
}

static struct error *read_options(struct record_options *options, int argc, char **argv) {
    struct recorder_options *recorder = &options->recorder;
    struct capture_options *capture = &recorder->capture;
    vec_push(&capture->command_line, program_invocation_name);
    for (int i = 0; i < argc; i++)
        vec_push(&capture->command_line, argv[i]);
    TRY(options_parse(&record_command, &argc, &argv, options));
    TRY(record_options_settle(options));
    const struct target_options *target = &capture->target;
    if (!argc && !options->dry_run && !target->pids && !target->tids && !target->cpus &&
        !target->user && !target->cgroups && !target->all_cpus)
        return error_new("nothing to record: give a command, -p PID, or -a for the whole machine");
    capture->command = argc ? argv : NULL;
    if (str_equal(recorder->files.path, "-"))
        capture->command_output = WORKLOAD_OUTPUT_TO_STDERR;
    recorder->controller.tell = options->quiet ? say_nothing : announce_change;
    recorder->show_notes = options->quiet ? NULL : console_print_notes;
    recorder->files.file_done = options->quiet ? say_nothing : announce_file;
    return NULL;
}

// Each pass over the kernel's buffers takes a large block for a moment. Given back to the system
// each time, it would cost more in page faults than in copying.
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

static struct error *record(struct record_options *options, struct command_end *end) {
    AUTO(notes) *notes = notes_create();
    AUTO(recorder) *recorder = NULL;
    keep_freed_memory();
    TRY(recorder_start(&options->recorder, notes, &recorder));
    if (!options->quiet)
        console_print_notes(notes);
    struct recorder_outcome outcome;
    struct error *error = recorder_run(recorder, &outcome);
    *end = recorder_end_command(recorder);
    if (options->verbose && !error && outcome.written->last_file)
        error = announce_sizes(outcome.written->last_file);
    else if (options->verbose && !error)
        notes_add(notes,
                  "the table of sizes needs a file; pipe the recording to 'assay data size -i -'");
    if (!options->quiet)
        console_print_notes(notes);
    if (!options->quiet && outcome.written)
        announce_outcome(&options->recorder, &outcome);
    return error;
}

static int run(int argc, char **argv) {
    AUTO_RECORD_OPTIONS struct record_options options = {.recorder.files.path = "perf.data"};
    struct command_end end = {0};
    struct error *error = read_options(&options, argc, argv);
    if (!error && !options.dry_run)
        error = record(&options, &end);
    if (error) {
        error->errnum = 0; // a reader that went away has cost us samples, so that counts too
        return exit_status(error);
    }
    // A shell leaves its loop, and cargo-flamegraph goes on, only if we die as the command did.
    if (end.interrupted)
        raise_fatally(SIGINT);
    return end.status;
}

const struct command record_command = {
    .name = "record",
    .summary = "sample a command, running processes or the machine into perf.data",
    .example = "assay record -g ./program\n"
               "assay record -g -p 1234 --duration 10\n"
               "assay record --off-cpu ./program\n"
               "assay record -g --keep 30s -p 1234",
    .operands = "[--] [COMMAND [ARGS...]]",
    .details = "Records until the command or the target ends, or until Ctrl-C, and exits with the "
               "command's status. With -g, stacks are unwound while recording, so the program "
               "needs no frame pointers and its stack memory never reaches the disk. An existing "
               "recording is kept as FILE.old.",
    .groups = record_option_groups,
    .accepted = PERF_OPTIONS(
        {"--aio[=] --affinity= --mmap-flush= --threads[=]",
         "one thread always empties the ring buffers into memory, and others unwind and write one "
         "file"},
        {"--synth= --tail-synthesize --num-thread-synthesize= --proc-map-timeout=",
         "existing threads and mappings are always described in full, at the start of each file"},
        {"--timestamp-boundary", "the times of the first and the last sample are always stored"},
        {"--running-time", "counters are always read with their times enabled and running"},
        {"--off-cpu-thresh=", "every wait is recorded by itself, however short"},
        {"--debuginfod[=] --vmlinux=",
         "recording needs no debug files; give DEBUGINFOD_URLS or --vmlinux to report"}),
    .refused = PERF_OPTIONS({"-S --snapshot --aux-sample --kcore", NEEDS_HARDWARE_TRACE},
                            {"--setup-filter --clang-opt --clang-path", NEEDS_BPF},
                            {"--group", "write a group as -e '{a,b}'"}),
    .options_first = true,
    .run = run,
};
