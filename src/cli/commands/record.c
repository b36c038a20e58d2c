#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

#include "analysis/quality.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/threads/quiet_thread.h"
#include "cli/commands/data.h"
#include "cli/console.h"
#include "cli/options/record.h"

#define MEGABYTE (1024.0 * 1024.0)

extern const struct command record_command;

PRINTF_LIKE(1, 2) static void announce(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    AUTO_OUTPUT struct output line = output_to_fd(STDERR_FILENO, "standard error");
    output_str(&line, "[ assay record: ");
    output_text(&line, text);
    output_str(&line, " ]\n");
    error_discard(output_flush(&line));
}

static void announce_change(const char *text) {
    announce("%s", text);
}

static void announce_piece(const char *path) {
    announce("Dump %s", path);
}

static void say_nothing(const char *text) {
    (void)text;
}

static void describe_lost(const struct recorder_outcome *outcome, struct output *text) {
    uint64_t lost = outcome->lost, ours = outcome->pressure.samples;
    bool overflowed = outcome->pressure.rings_filled && lost > ours;
    const char *where = overflowed ? "in full buffers" : "inside the kernel";
    output_printf(text, "Lost %" PRIu64 " samples (%.2f%%)", lost,
                  100 * (double)lost / (double)(lost + outcome->samples));
    if (!ours)
        output_printf(text, " %s", where);
    else if (lost > ours)
        output_printf(text, ": %" PRIu64 " %s, and %" PRIu64, lost - ours, where, ours);
    output_str(text, ours ? " given up to keep pace" : "");
    output_str(text, overflowed ? "; raise -m or lower -F" : "; lower -F");
}

static void announce_losses(const struct recorder_outcome *outcome) {
    AUTO_OUTPUT struct output text = {0};
    if (outcome->lost)
        describe_lost(outcome, &text);
    if (outcome->throttles)
        output_printf(&text,
                      "%sThrottled by the kernel %" PRIu64 " times, for %.3f s in all; lower -F",
                      text.size ? ". " : "", outcome->throttles,
                      (double)outcome->throttled_ns / (double)NS_PER_SECOND);
    if (text.size)
        announce("%s", output_string(&text));
    if (outcome->pressure.stacks)
        announce("Gave up the stacks of %" PRIu64 " samples to keep pace; lower -F",
                 outcome->pressure.stacks);
}

static void announce_completeness(const struct recorder_outcome *outcome) {
    struct completeness stacks = completeness_of_ends(outcome->stack_ends);
    if (!stacks.judged)
        return;
    // Rounded down, so that 100% means all.
    uint64_t tenths = 1000 * stacks.complete / stacks.judged;
    announce("%" PRIu64 ".%" PRIu64 "%% of stacks are complete%s%s", tenths / 10, tenths % 10,
             stacks.cure ? "; " : "", stacks.cure ? stacks.cure : "");
}

static void announce_outcome(const struct recorder_options *options,
                             const struct recorder_outcome *outcome) {
    if (outcome->reached_most_bytes)
        announce("Stopped at the size that --max-size allows");
    announce("Captured and wrote %.3f MB %s%s (%" PRIu64 " samples)",
             (double)outcome->bytes / MEGABYTE, options->path,
             options->stamped ? ".<timestamp>" : "", outcome->samples);
    announce_losses(outcome);
    announce_completeness(outcome);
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
    if (str_equal(recorder->path, "-"))
        capture->command_output = WORKLOAD_OUTPUT_TO_STDERR;
    recorder->controller.tell = options->quiet ? say_nothing : announce_change;
    recorder->piece_done = options->quiet ? say_nothing : announce_piece;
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
    if (options->verbose && !error && outcome.last_file)
        error = announce_sizes(outcome.last_file);
    else if (options->verbose && !error)
        notes_add(notes,
                  "the table of sizes needs a file; pipe the recording to 'assay data size -i -'");
    if (!options->quiet) {
        console_print_notes(notes);
        announce_outcome(&options->recorder, &outcome);
    }
    return error;
}

static int run(int argc, char **argv) {
    AUTO_RECORD_OPTIONS struct record_options options = {
        .recorder.path = "perf.data", .ids_in_mappings = true, .time_bounds = true};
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
               "assay record --off-cpu ./program",
    .operands = "[--] [COMMAND [ARGS...]]",
    .details = "Records until the command or the target ends, or until Ctrl-C, and exits with the "
               "command's status. With -g, stacks are unwound while recording, so the program "
               "needs no frame pointers and its stack memory never reaches the disk. An existing "
               "recording is kept as FILE.old.",
    .groups = record_option_groups,
    .absent = "-n --no-samples -s --stat -S --snapshot --affinity --aio --all-cgroups --aux-sample "
              "--clang-opt --clang-path --debuginfod --exclude-perf --group --kcore --latency "
              "--mmap-flush --namespaces --no-period --no-timestamp --num-thread-synthesize "
              "--off-cpu-thresh --overwrite --per-thread --proc-map-timeout --setup-filter "
              "--switch-output-event --synth --tail-synthesize --threads --vmlinux",
    .options_first = true,
    .run = run,
};
