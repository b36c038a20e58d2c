#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/threads/quiet_thread.h"
#include "cli/console.h"
#include "cli/options/sampling.h"
#include "events/syntax/parser.h"
#include "files/input.h"
#include "record/controller.h"
#include "view/trace/trace.h"

enum {
    ALL_RINGS = 64 << 20,
    SMALLEST_RING = 2 << 20,
    LARGEST_RING = 16 << 20,
    MOST_FILTERED = 64,    // the kernel's filter is a list that it walks for each call
    MOST_STRING_EVENTS = 8 // closing each tracepoint takes the kernel tens of milliseconds
};

struct trace_options {
    struct capture_options capture;
    const char *calls, *input, *output;
    double shortest_ms;
    bool summary, with_summary, json, only_failures, absolute_times, force;
};

struct tracer {
    struct trace_options *options;
    struct notes *notes;
    struct syscall_choice choice;
    struct signatures signatures;
    struct staged_file file;
    struct controller_options control;
    struct controller *controller;
    struct capture *capture;
    struct input *input;
    struct reader *reader; // of the capture
};

static void tracer_deinit(struct tracer *tracer) {
    controller_destroy(tracer->controller);
    reader_destroy(tracer->reader);
    capture_destroy(tracer->capture);
    input_destroy(tracer->input);
    staged_file_deinit(&tracer->file);
    signatures_deinit(&tracer->signatures);
    syscall_choice_deinit(&tracer->choice);
    console_print_notes(tracer->notes);
    notes_destroy(tracer->notes);
}

static bool prints_calls(const struct trace_options *options) {
    return options->with_summary || !options->summary;
}

// The kernel drops the calls that are not chosen, where their list is short.
static struct error *filter_in_kernel(struct event_list *events, const u32_vec *numbers) {
    AUTO_OUTPUT struct output filter = {0};
    output_str(&filter, "id == -1"); // the return of rt_sigreturn
    VEC_EACH (number, numbers)
        output_printf(&filter, " || id == %u", *number);
    return event_list_filter(events, output_string(&filter));
}

static struct error *add_events(struct tracer *tracer) {
    struct event_list *events = &tracer->options->capture.sampling.events;
    const struct syscall_choice *choice = &tracer->choice;
    AUTO_VEC u32_vec numbers = syscall_choice_numbers(choice);
    bool few = numbers.count <= MOST_FILTERED && !choice->excludes;
    TRY(event_list_parse(events, &real_kernel, "raw_syscalls:sys_enter,raw_syscalls:sys_exit"));
    if (few)
        TRY(filter_in_kernel(events, &numbers));
    size_t added = 0;
    for (size_t i = 0; prints_calls(tracer->options) && i < numbers.count; i++) {
        const char *name = syscall_name(numbers.items[i], false);
        if (!name || !syscall_choice_has(choice, name) || added == MOST_STRING_EVENTS ||
            !(few || str_equal(name, "openat") || str_equal(name, "execve")))
            continue;
        struct syscall_signature signature = signature_of(&tracer->signatures, name);
        if (!signature.copies_strings)
            continue;
        AUTO_FREE char *event = str_format("syscalls:%s", signature.tracepoint);
        TRY(event_list_parse(events, &real_kernel, event));
        added++;
    }
    return NULL;
}

static uint64_t usual_ring_size(void) {
    uint64_t size = LARGEST_RING;
    while (size > SMALLEST_RING && size * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) > ALL_RINGS)
        size /= 2;
    return size;
}

static struct error *start_tracing(struct tracer *tracer) {
    struct capture_options *capture = &tracer->options->capture;
    struct sampling_options *sampling = &capture->sampling;
    TRY(add_events(tracer));
    sampling->no_build_ids = sampling->no_bpf_events = sampling->no_runtime_flags = true;
    if (!sampling->ring_size)
        sampling->ring_size = usual_ring_size();
    // Any register will do: with it comes the program's width, on which the calls' numbers depend.
    error_discard(registers_parse("sp", &sampling->user_registers));
    TRY(controller_create(&tracer->control, &tracer->controller));
    TRY(capture_create(capture, tracer->notes, &tracer->capture));
    TRY(controller_take_signals(tracer->controller));
    TRY(capture_start(tracer->capture));
    TRY(controller_start(tracer->controller, tracer->capture));
    console_print_notes(tracer->notes);
    return reader_open_live(capture_source(tracer->capture), tracer->notes, &tracer->reader);
}

static struct error *follow(struct tracer *tracer, struct reader *reader) {
    const struct trace_options *options = tracer->options;
    struct output *out = &tracer->file.out;
    struct syscall_printer printer = {&tracer->signatures, out, options->absolute_times, 0};
    struct syscall_options wanted = {.choice = &tracer->choice,
                                     .shortest_ns = (uint64_t)(options->shortest_ms * NS_PER_MS),
                                     .only_failures = options->only_failures,
                                     .ignored_pid = tracer->capture ? getpid() : 0,
                                     .tell = prints_calls(options) ? syscall_print : NULL,
                                     .context = &printer};
    AUTO(syscall_tracker) *tracker = NULL;
    TRY(syscall_tracker_create(reader_header(reader), &wanted, &tracker));
    AUTO(notes) *about_sampling = notes_create(); // its advice is for those who record
    AUTO(workspace) *workspace =
        workspace_create(&(struct module_search){.live = tracer->capture}, 1, about_sampling);
    AUTO(stream) *stream =
        stream_create(workspace, reader,
                      &(struct stream_options){
                          .stacks = STACKS_NONE, .other_records = true, .without_time = true});
    for (const struct stream_item *item; !out->errnum && (item = stream_next(stream));) {
        syscall_tracker_add(tracker, item);
        if (item->kind == ITEM_IDLE)
            TRY(output_flush(out));
    }
    TRY(output_flush(out));
    TRY(stream_finish(stream));
    AUTO_VEC syscall_totals_vec totals = syscall_tracker_finish(tracker);
    uint64_t lost = tally_lost_samples(stream_tally(stream));
    if (options->summary || options->with_summary)
        (options->json ? syscall_totals_print_json : syscall_totals_print)(&totals, lost, out);
    if (lost)
        notes_add(tracer->notes,
                  "%" PRIu64 " entries and returns were lost; choose fewer calls with -e, or pass "
                  "a larger -m",
                  lost);
    return staged_file_commit(&tracer->file);
}

static struct error *check_options(const struct trace_options *options) {
    const struct target_options *target = &options->capture.target;
    bool has_target = options->capture.command || target->pids || target->tids || target->cpus ||
                      target->user || target->cgroups || target->all_cpus;
    if (!has_target && !options->input)
        return error_new("nothing to trace: give a command, -p PID, or -a for the whole machine");
    if (has_target && options->input)
        return error_new("-i reads a recording, so it takes no command or target");
    if (options->json && prints_calls(options))
        return error_new("--json prints the totals; add -s");
    if (!(options->shortest_ms >= 0 && options->shortest_ms < 1e12))
        return error_new("--duration takes milliseconds, such as 0.5");
    if (options->input && options->output && file_is_same(options->input, options->output))
        return error_new("-o would replace the recording %s", options->input);
    return NULL;
}

static struct error *trace(struct trace_options *options, struct command_end *end) {
    TRY(check_options(options));
    CLEANUP(tracer_deinit) struct tracer tracer = {.options = options, .notes = notes_create()};
    signatures_init(&tracer.signatures, &real_kernel);
    if (options->calls)
        TRY(syscall_choice_parse(&tracer.choice, options->calls));
    // As with strace, standard output is left to the command.
    if (options->output && !str_equal(options->output, "-"))
        TRY(staged_file_open(&tracer.file, options->output, 0666));
    else if (options->output || options->input)
        tracer.file =
            staged_file_of_fd(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "standard output");
    else
        tracer.file = staged_file_of_fd(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0), "standard error");
    if (options->input) {
        TRY(input_open(options->input, options->force, tracer.notes, &tracer.input));
        return follow(&tracer, tracer.input->reader);
    }
    TRY(start_tracing(&tracer));
    if (prints_calls(options))
        TRY(staged_file_publish(&tracer.file));
    TRY(follow(&tracer, tracer.reader));
    *end = controller_end_command(tracer.controller);
    return NULL;
}

extern const struct command trace_command;

static int run(int argc, char **argv) {
    struct trace_options options = {0};
    struct command_end end = {0};
    struct error *error = options_parse(&trace_command, &argc, &argv, &options);
    options.capture.command = argc ? argv : NULL;
    if (!error)
        error = trace(&options, &end);
    event_list_deinit(&options.capture.sampling.events);
    if (end.interrupted)
        raise_fatally(SIGINT);
    return error ? exit_status(error) : end.status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct trace_options, member, value, help)

static const struct option_spec call_specs[] = {
    SPEC('e', "event", TEXT, calls, "LIST",
         "only these system calls, such as openat,read*; !futex,poll for all but those"),
    SPEC(0, "expr", TEXT, calls, "LIST", NULL),
    SPEC(0, "duration", REAL, shortest_ms, "MS", "only calls that took at least this many ms"),
    SPEC(0, "failure", FLAG, only_failures, NULL, "only calls that failed"),
    SPEC(0, "no-inherit", FLAG, capture.sampling.no_inherit, NULL,
         "do not follow new threads and children"),
    OPTION_CALLING('m', "mmap-pages", ring_size_parse, struct trace_options,
                   capture.sampling.ring_size, "PAGES",
                   "the size of each CPU's ring buffer, in pages or as 32M"),
    SPEC('i', "input", PATH, input, "FILE", "read a recording of raw_syscalls:* instead"),
    SPEC('f', "force", FLAG, force, NULL, "read it even if another user owns it"),
    {0},
};

static const struct option_spec output_specs[] = {
    SPEC('s', "summary", FLAG, summary, NULL, "print only the totals of each system call"),
    SPEC('S', "with-summary", FLAG, with_summary, NULL, "print each call, and then the totals"),
    SPEC(0, "json", FLAG, json, NULL, "print the totals as JSON"),
    SPEC('T', "time", FLAG, absolute_times, NULL,
         "give times on CLOCK_MONOTONIC, not from the start"),
    SPEC('o', "output", PATH, output, "FILE",
         "where to print; - is standard output (default: standard error)"),
    {0},
};

static const struct option_group groups[] = {
    {"Calls", call_specs, 0},
    {"Output", output_specs, 0},
    {"Target", target_option_specs, offsetof(struct trace_options, capture.target)},
    {0},
};

const struct command trace_command = {
    .name = "trace",
    .summary = "print or count system calls, without stopping the program",
    .example = "assay trace -s ./program\n"
               "assay trace -e openat --failure ./program\n"
               "assay trace --duration 10 -p 1234",
    .operands = "[--] [COMMAND [ARGS...]]",
    .details = "Each line has the time in milliseconds, the call's duration, the thread, the "
               "arguments and the result. Runs until the command or the target ends, or until "
               "Ctrl-C, and exits with the command's status. It uses tracepoints, which usually "
               "need root.",
    .groups = groups,
    .options_first = true,
    .run = run,
};
