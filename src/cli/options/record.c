#include "cli/options/record.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/options/sampling.h"

#define LONGEST_TIME_NS 1e18

enum {
    HIGHEST_COMPRESSION = 22,
    DEFAULT_KEPT_BYTES = 512 << 20
};

// A number with a unit such as ms or h, which may be left out if `bare_unit` is not 0.
static bool parse_time(const char *text, uint64_t bare_unit, uint64_t *ns) {
    const struct {
        const char *name;
        uint64_t ns;
    } units[] = {
        {"", bare_unit},           {"ms", NS_PER_MS},           {"s", NS_PER_SECOND},
        {"m", 60 * NS_PER_SECOND}, {"h", 3600 * NS_PER_SECOND}, {"d", 86400 * NS_PER_SECOND}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && i < COUNT_OF(units); i++) {
        double product = number * (double)units[i].ns;
        if (str_equal(unit, units[i].name) && product >= 1 && product < LONGEST_TIME_NS) {
            *ns = (uint64_t)product;
            return true;
        }
    }
    return false;
}

static struct error *set_duration(void *ns, const char *text) {
    return parse_time(text, NS_PER_SECOND, ns)
               ? NULL
               : error_new("'%s' is not a time such as 10, 500ms or 2m", text);
}

static struct error *set_most_bytes(void *bytes, const char *text) {
    return parse_size(text, bytes) || parse_u64(text, bytes)
               ? NULL
               : error_new("'%s' is not a size such as 500K, 100M or 2G", text);
}

static bool add_toggle(u64_vec *toggles, const char *text) {
    uint64_t ms;
    if (!parse_u64(text, &ms) || ms > UINT32_MAX ||
        (toggles->count && ms * NS_PER_MS <= *vec_last(toggles)))
        return false;
    vec_push(toggles, ms * NS_PER_MS);
    return true;
}

static bool add_ranges(u64_vec *toggles, const char *text) {
    AUTO_FREE char *list = str_copy(text);
    AUTO_VEC string_vec ranges = str_split(list, ",");
    VEC_EACH (range, &ranges) {
        AUTO_VEC string_vec ends = str_split((char *)*range, "-");
        if (ends.count != 2 || !add_toggle(toggles, ends.items[0]) ||
            !add_toggle(toggles, ends.items[1]))
            return false;
    }
    return ranges.count > 0;
}

static struct error *set_delay(void *member, const char *text) {
    struct recorder_options *options = member;
    u64_vec *toggles = &options->controller.toggles;
    toggles->count = 0;
    options->capture.sampling.paused = !str_equal(text, "0");
    if (str_equal(text, "0") || str_equal(text, "-1") || add_toggle(toggles, text) ||
        add_ranges(toggles, text))
        return NULL;
    return error_new("'%s' is neither milliseconds, nor -1, nor rising ranges such as 10-20,30-40",
                     text);
}

static struct error *set_clock(void *member, const char *text) {
    struct sampling_options *sampling = member;
    sampling->chose_clock = true;
    return clock_parse(text, &sampling->clock);
}

// As a flag, it would claim --no-inherit, which says more than its absence.
static struct error *set_inherit(void *member, const char *text) {
    (void)text;
    struct sampling_options *sampling = member;
    sampling->inherit = true;
    sampling->no_inherit = false;
    return NULL;
}

static struct error *set_branches(void *branches, const char *text) {
    return branch_filter_parse(*text ? text : "any", branches);
}

#define FIELD_SETTER(name, bits)                                                                   \
    static struct error *name(void *fields, const char *text) {                                    \
        (void)text;                                                                                \
        *(uint64_t *)fields |= (bits);                                                             \
        return NULL;                                                                               \
    }

FIELD_SETTER(add_address, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)
FIELD_SETTER(add_data_source, PERF_SAMPLE_DATA_SRC)
FIELD_SETTER(add_time, PERF_SAMPLE_TIME)
FIELD_SETTER(add_period, PERF_SAMPLE_PERIOD)
FIELD_SETTER(add_cpu, PERF_SAMPLE_CPU)
FIELD_SETTER(add_identifier, PERF_SAMPLE_IDENTIFIER)
FIELD_SETTER(add_weight, PERF_SAMPLE_WEIGHT_STRUCT)
FIELD_SETTER(add_physical_address, PERF_SAMPLE_PHYS_ADDR)
FIELD_SETTER(add_data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE)
FIELD_SETTER(add_code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE)
FIELD_SETTER(add_transaction, PERF_SAMPLE_TRANSACTION)

#define OWN(letter, name, kind, member, value, help)                                               \
    OPTION(letter, name, kind, struct record_options, member, value, help)
#define CALL(letter, name, call, member, value, help)                                              \
    OPTION_CALLING(letter, name, call, struct record_options, member, value, help)
#define FLAG(letter, name, member, help)                                                           \
    OWN(letter, name, FLAG, recorder.capture.sampling.member, NULL, help)
#define FIELD(letter, name, call, help)                                                            \
    CALL(letter, name, call, recorder.capture.sampling.fields, NULL, help)

static const struct option_spec scope_specs[] = {
    FLAG(0, "off-cpu", off_cpu, "also record where threads wait, and for how long; implies -g"),
    FLAG(0, "no-wakers", no_wakers,
         "with --off-cpu, do not record who ends each wait, which costs less"),
    OWN(0, "args", FLAG, recorder.capture.keeps_arguments, NULL,
        "keep the command line of each process, for 'assay waits'; it may hold secrets"),
    CALL(0, "inherit", set_inherit, recorder.capture.sampling, NULL,
         "follow the threads and children that those of -t start"),
    FLAG('i', "no-inherit", no_inherit, "do not follow new threads and children"),
    FLAG(0, "all-user", all_user, "sample only user code"),
    FLAG(0, "all-kernel", all_kernel, "sample only the kernel"),
    FLAG(0, "user-callchains", user_callchains, "leave the kernel's frames out of stacks"),
    FLAG(0, "kernel-callchains", kernel_callchains, "leave user frames out of stacks"),
    FLAG(0, "latency", switch_events,
         "record context switches, so that report --latency can tell how many threads ran at once"),
    FLAG(0, "switch-events", switch_events, "record context switches"),
    FLAG(0, "data-mmap", data_mappings, "record mappings that hold no code too"),
    FLAG(0, "no-bpf-event", no_bpf_events, "do not record the names of new BPF programs"),
    FLAG(0, "strict-freq", strict_frequency, "fail if the kernel does not allow the frequency"),
    {0}};

static const struct option_spec field_specs[] = {
    FLAG('R', "raw-samples", read_counters,
         "raw data, the CPU, and counter values and times, which scale multiplexed events"),
    FIELD('d', "data", add_address, "the data address and its source"),
    FIELD('T', "timestamp", add_time, "the time, which samples always have"),
    FIELD('P', "period", add_period, "the period, even if it is fixed"),
    FIELD(0, "sample-cpu", add_cpu, "the CPU"),
    FIELD(0, "sample-identifier", add_identifier, "the event's id"),
    FIELD(0, "sample-mem-info", add_data_source, "the source of the data"),
    FIELD('W', "weight", add_weight, "the cost, of events that tell one"),
    FIELD(0, "phys-data", add_physical_address, "the physical data address"),
    FIELD(0, "data-page-size", add_data_page_size, "the size of the data's page"),
    FIELD(0, "code-page-size", add_code_page_size, "the size of the code's page"),
    FIELD(0, "transaction", add_transaction, "transaction flags"),
    OWN(0, "running-time", FLAG, running_time, NULL, NULL),
    OWN(0, "user-regs", OPTIONAL, user_registers, "NAME,...", "the registers of user code"),
    OWN('I', "intr-regs", OPTIONAL, interrupt_registers, "NAME,...",
        "the registers at the interrupt"),
    CALL('b', "branch-any", set_branches, recorder.capture.sampling.branches, NULL,
         "the last branches taken"),
    CALL('j', "branch-filter", set_branches, recorder.capture.sampling.branches, "KIND,...",
         "the last branches of these kinds, such as any_call,u"),
    CALL('k', "clockid", set_clock, recorder.capture.sampling, "CLOCK",
         "monotonic (the default), monotonic_raw, realtime, boottime, tai or none"),
    {0}};

static const struct option_spec time_specs[] = {
    CALL('D', "delay", set_delay, recorder, "MS",
         "start late; -1 waits for --control; 10-20,30-40 samples in those ranges"),
    CALL(0, "duration", set_duration, recorder.controller.duration, "TIME",
         "stop after this long: seconds, or 500ms, 2m, 1h"),
    CALL(0, "max-size", set_most_bytes, recorder.most_bytes, "SIZE",
         "stop when this much is written, such as 100M"),
    OWN(0, "control", TEXT, recorder.controller.control, "fifo:CTL[,ACK]",
        "take enable, disable, stop and ping from a FIFO, or from fd:N[,N]"),
    {0}};

static const struct option_spec output_specs[] = {
    OWN('o', "output", PATH, recorder.files.path, "FILE",
        "where to write (perf.data); - is a pipe"),
    OWN('z', "compression-level", OPTIONAL, compression, "LEVEL", "compress, from 1 to 22 (1)"),
    OWN(0, "switch-output", OPTIONAL, switch_output, "WHEN",
        "begin a new file at SIGUSR2, after a size such as 100M, or a time such as 30s"),
    OWN(0, "switch-output-event", TEXT, recorder.capture.sampling.trigger_events, "EVENT,...",
        "also record this event, and begin a new file whenever it occurs"),
    OWN(0, "overwrite", FLAG, recorder.rotation.overwrites, NULL,
        "flight recorder: keep the last stretch in memory, and write it only at SIGUSR2, at "
        "--switch-output-event and at the end"),
    OWN(0, "keep", TEXT, keep, "LIMIT",
        "what --overwrite keeps, which it implies: a time, a size, or both as in 1m,200M "
        "(default: 10s,512M)"),
    OWN(0, "switch-max-files", NUMBER, recorder.files.most_files, "N",
        "keep only the last N files"),
    OWN(0, "timestamp-filename", FLAG, recorder.rotation.stamps_last, NULL,
        "add the time to the file's name"),
    OWN(0, "timestamp-boundary", FLAG, time_bounds, NULL, NULL),
    OWN(0, "no-buffering", FLAG, recorder.unbuffered, NULL, "write records as soon as they come"),
    FLAG('B', "no-buildid", no_build_ids, "record no build ids, and save no binaries"),
    OWN('N', "no-buildid-cache", FLAG, recorder.binaries.no_cache, NULL,
        "save no binaries in the cache"),
    OWN(0, "buildid-all", FLAG, recorder.binaries.all, NULL, "save binaries that were not hit too"),
    OWN(0, "buildid-mmap", FLAG, ids_in_mappings, NULL, NULL),
    OWN('r', "realtime", NUMBER, recorder.capture.sampling.realtime_priority, "PRIORITY",
        "empty the kernel's buffers at this real-time priority"),
    OWN('q', "quiet", FLAG, quiet, NULL, "print only errors"),
    OWN('v', "verbose", COUNT, verbose, NULL, "end with a table of what the file's bytes went to"),
    OWN(0, "dry-run", FLAG, dry_run, NULL, "check the options, and do nothing"),
    {0}};

const struct option_group record_option_groups[] = {
    CAPTURE_OPTION_GROUPS(struct record_options, recorder.capture),
    {"What to record", scope_specs, 0},
    {"In each sample", field_specs, 0},
    {"When", time_specs, 0},
    {"Output", output_specs, 0},
    {0}};

static struct error *settle_compression(const char *text, int *level) {
    uint64_t number = 1;
    if (*text && (!parse_u64(text + (*text == '='), &number) || number > HIGHEST_COMPRESSION))
        return error_new("-z: '%s' is not a level from 0 to %d", text, HIGHEST_COMPRESSION);
    *level = (int)number;
    return NULL;
}

// As in perf, 1m is a minute and 1M a megabyte.
static bool parse_time_or_size(const char *text, uint64_t *ns, uint64_t *bytes) {
    return parse_time(text, 0, ns) || (parse_size(text, bytes) && *bytes);
}

static struct error *settle_keep(const char *text, struct rotation_options *rotation) {
    AUTO_FREE char *list = str_copy(text);
    AUTO_VEC string_vec limits = str_split(list, ",");
    rotation->overwrites = true;
    rotation->keep_bytes = DEFAULT_KEPT_BYTES;
    bool is_valid = limits.count > 0;
    VEC_EACH (limit, &limits)
        is_valid &= parse_time_or_size(*limit, &rotation->keep_ns, &rotation->keep_bytes);
    return is_valid ? NULL
                    : error_new("--keep: '%s' is neither a time such as 10s nor a size such as 64M",
                                text);
}

static struct error *settle_rotation(struct record_options *options) {
    struct recorder_options *recorder = &options->recorder;
    struct rotation_options *rotation = &recorder->rotation;
    const char *when = options->switch_output;
    if (when && *when && !str_equal(when, "signal") &&
        !parse_time_or_size(when, &rotation->file_ns, &rotation->file_bytes))
        return error_new("--switch-output: '%s' is neither signal, nor a size such as 100M, nor a "
                         "time such as 30s",
                         when);
    if (options->keep || rotation->overwrites)
        TRY(settle_keep(options->keep ? options->keep : "10s", rotation));
    if (rotation->overwrites && rotation->file_bytes)
        return error_new("with --overwrite no file grows, so --switch-output cannot go by size; "
                         "--keep limits the size of each");
    bool switches = when || recorder->capture.sampling.trigger_events;
    rotation->stamps_last |= switches;
    recorder->controller.takes_cut_signal = switches || rotation->overwrites;
    if (recorder->files.most_files && !recorder->controller.takes_cut_signal)
        return error_new("--switch-max-files needs --switch-output or --overwrite");
    return NULL;
}

struct error *record_options_settle(struct record_options *options) {
    struct recorder_options *recorder = &options->recorder;
    struct controller_options *controller = &recorder->controller;
    struct sampling_options *sampling = &recorder->capture.sampling;
    if (options->compression)
        TRY(settle_compression(options->compression, &recorder->files.compression));
    TRY(settle_rotation(options));
    if (options->user_registers)
        TRY(error_wrap(registers_parse(options->user_registers, &sampling->user_registers),
                       "--user-regs"));
    if (options->interrupt_registers)
        TRY(error_wrap(
            registers_parse(options->interrupt_registers, &sampling->interrupt_registers),
            "--intr-regs"));
    if (!options->ids_in_mappings || !options->time_bounds)
        return error_new("--no-%s is an option of perf record that assay does not have",
                         options->time_bounds ? "buildid-mmap" : "timestamp-boundary");
    if (recorder->capture.keeps_arguments && str_equal(recorder->files.path, "-"))
        return error_new("--args needs a file: the pipe format has no place for them");
    if (sampling->paused && !controller->toggles.count && !controller->control)
        return error_new("with --delay -1 nothing is sampled until --control says enable");
    if (controller->duration && controller->toggles.count)
        controller->duration += controller->toggles.items[0];
    return NULL;
}

void record_options_deinit(struct record_options *options) {
    event_list_deinit(&options->recorder.capture.sampling.events);
    vec_free(&options->recorder.capture.command_line);
    vec_free(&options->recorder.controller.toggles);
}
