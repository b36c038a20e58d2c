#include "cli/options/record.h"

#include <unistd.h>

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
    return branch_filter_parse(text, branches);
}

static struct error *exclude_ourselves(void *events, const char *text) {
    (void)text;
    AUTO_FREE char *filter =
        str_format("common_pid != %d && comm != \"" DRAIN_THREAD_NAME "\"", getpid(), getpid());
    return event_list_filter(events, filter);
}

#define OWN(letter, name, kind, member, value, help)                                               \
    OPTION(letter, name, kind, struct record_options, member, value, help)
#define CALL(letter, name, call, member, value, help)                                              \
    OPTION_CALLING(letter, name, call, struct record_options, member, value, help)
#define FLAG(letter, name, member, help)                                                           \
    OWN(letter, name, FLAG, recorder.capture.sampling.member, NULL, help)
#define FIELD(letter, name, member, help) OWN(letter, name, FLAG, fields.member, NULL, help)

static const struct option_spec scope_specs[] = {
    FLAG(0, "off-cpu", off_cpu,
         "also record off-CPU time: where threads wait, and for how long; implies -g"),
    FLAG(0, "no-wakers", no_wakers,
         "with --off-cpu, do not record who ends each wait, which costs less"),
    OWN(0, "args", FLAG, recorder.capture.keeps_arguments, NULL,
        "keep the command line of each process, for 'assay waits'; it may hold secrets"),
    FLAG(0, "latency", switch_events,
         "record context switches, so that report --latency can tell how many threads ran at once"),
    FLAG(0, "switch-events", switch_events, "record context switches"),
    FIELD(0, "all-cgroups", cgroup,
          "record the cgroup of each sample, so that report --sort cgroup tells containers apart"),
    FLAG(0, "namespaces", namespaces, "record the namespaces of each thread"),
    FLAG('s', "stat", counts_by_thread, "record each thread's event counts, for report -T"),
    FLAG('n', "no-samples", no_samples, "only count events, and take no samples"),
    CALL(0, "inherit", set_inherit, recorder.capture.sampling, NULL,
         "with -t, also follow the threads and children that those threads start"),
    FLAG('i', "no-inherit", no_inherit, "do not follow new threads and children"),
    FLAG(0, "per-thread", no_inherit, "the same: in perf, it also changes how buffers are mapped"),
    FLAG(0, "all-user", all_user, "sample only user code"),
    FLAG(0, "all-kernel", all_kernel, "sample only the kernel"),
    FLAG(0, "user-callchains", user_callchains, "leave the kernel's frames out of stacks"),
    FLAG(0, "kernel-callchains", kernel_callchains, "leave user frames out of stacks"),
    CALL(0, "exclude-perf", exclude_ourselves, recorder.capture.sampling.events, NULL,
         "leave the recorder's own activity out of the tracepoints of the preceding -e"),
    FLAG(0, "data-mmap", data_mappings, "also record mappings that are not executable"),
    FLAG(0, "no-bpf-event", no_bpf_events, "do not record the names of BPF programs"),
    FLAG(0, "strict-freq", strict_frequency,
         "fail if -F is above the kernel's limit, instead of lowering it"),
    {0}};

static const struct option_spec field_specs[] = {
    FLAG('R', "raw-samples", read_counters,
         "raw data, the CPU, and the counter's value and times, with which a multiplexed event is "
         "scaled sample by sample"),
    FIELD('d', "data", address, "the data address, and the level of memory that served it"),
    FIELD('T', "timestamp", time, "the time (samples always have it)"),
    FIELD('P', "period", period, "the period, even if -c fixes it"),
    FIELD(0, "sample-cpu", cpu, "the CPU"),
    FIELD(0, "sample-identifier", identifier, "the event's id"),
    FIELD(0, "sample-mem-info", data_source, "the level of memory that served the access"),
    FIELD('W', "weight", weight, "the latency of the access in cycles, for memory events"),
    FIELD(0, "phys-data", physical_address, "the physical data address"),
    FIELD(0, "data-page-size", data_page_size, "the page size at the data address"),
    FIELD(0, "code-page-size", code_page_size, "the page size at the instruction's address"),
    FIELD(0, "transaction", transaction, "the flags of a hardware memory transaction"),
    OWN(0, "user-regs", OPTIONAL, user_registers, "NAME,...", "user-mode registers (default: all)"),
    OWN('I', "intr-regs", OPTIONAL, interrupt_registers, "NAME,...",
        "the registers at the interrupt, in whichever mode (default: all)"),
    OWN('b', "branch-any", FLAG, any_branches, NULL, "the last branches taken (LBR)"),
    CALL('j', "branch-filter", set_branches, recorder.capture.sampling.branches, "KIND,...",
         "the last branches of these kinds, such as any_call,u"),
    CALL('k', "clockid", set_clock, recorder.capture.sampling, "CLOCK",
         "the clock of the timestamps: monotonic, monotonic_raw, realtime, boottime, tai, or none "
         "for the kernel's own (default: monotonic)"),
    {0}};

static const struct option_spec time_specs[] = {
    CALL('D', "delay", set_delay, recorder, "MS",
         "start sampling after so many milliseconds; -1 waits for --control; 10-20,30-40 samples "
         "only in those ranges"),
    CALL(0, "duration", set_duration, recorder.controller.duration, "TIME",
         "stop after this long: seconds, or 500ms, 2m, 1h"),
    CALL(0, "max-size", set_most_bytes, recorder.most_bytes, "SIZE",
         "stop when this much is written, such as 100M"),
    OWN(0, "control", TEXT, recorder.controller.control, "fifo:CTL[,ACK]",
        "take the commands enable, disable, stop and ping from a FIFO, or from fd:N[,N]"),
    {0}};

static const struct option_spec rotation_specs[] = {
    OWN(0, "switch-output", OPTIONAL, switch_output, "WHEN",
        "begin a new file at SIGUSR2, and after a size such as 100M or a time such as 30s"),
    OWN(0, "switch-output-event", TEXT, recorder.capture.sampling.trigger_events, "EVENT,...",
        "also record this event, and begin a new file whenever it occurs"),
    OWN(0, "switch-max-files", NUMBER, recorder.files.most_files, "N",
        "keep only the last N files"),
    OWN(0, "overwrite", FLAG, recorder.rotation.overwrites, NULL,
        "flight recorder: keep the last stretch in memory, and write it only at SIGUSR2, at "
        "--switch-output-event and at the end"),
    OWN(0, "keep", TEXT, keep, "LIMIT",
        "how much --overwrite keeps, which it implies: a time, a size, or both as in 1m,200M "
        "(default: 10s,512M)"),
    {0}};

static const struct option_spec output_specs[] = {
    OWN('o', "output", PATH, recorder.files.path, "FILE",
        "where to write; - is standard output, in the pipe format (default: perf.data)"),
    OWN('z', "compression-level", OPTIONAL, compression, "LEVEL",
        "compress with zstd, at a level from 1 to 22 (default: 1)"),
    OWN(0, "timestamp-filename", FLAG, recorder.rotation.stamps_last, NULL,
        "add the date and time to the file's name"),
    OWN(0, "no-buffering", FLAG, recorder.unbuffered, NULL, "write records as soon as they come"),
    FLAG('B', "no-buildid", no_build_ids, "record no build ids, and save no binaries"),
    OWN('N', "no-buildid-cache", FLAG, recorder.binaries.no_cache, NULL,
        "save no binaries in the build-id cache"),
    OWN(0, "buildid-all", FLAG, recorder.binaries.all, NULL,
        "also list and save the binaries that no sample fell in"),
    FLAG(0, "no-buildid-mmap", no_ids_in_mappings,
         "list build ids only in the header, and keep inodes in the mappings, for older tools"),
    OWN('r', "realtime", NUMBER, recorder.capture.sampling.realtime_priority, "PRIORITY",
        "empty the ring buffers at this SCHED_FIFO priority"),
    OWN('q', "quiet", FLAG, quiet, NULL, "print only errors"),
    OWN('v', "verbose", COUNT, verbose, NULL, "end with a table of what takes the file's space"),
    OWN(0, "dry-run", FLAG, dry_run, NULL, "check the options, and record nothing"),
    {0}};

const struct option_group record_option_groups[] = {
    CAPTURE_OPTION_GROUPS(struct record_options, recorder.capture),
    {"What to record", scope_specs, 0},
    {"What to add to each sample", field_specs, 0},
    {"When", time_specs, 0},
    {"Rotated files", rotation_specs, 0},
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

static uint64_t sample_fields(const struct field_options *wants) {
    const struct {
        bool wanted;
        uint64_t bits;
    } fields[] = {{wants->address, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC},
                  {wants->data_source, PERF_SAMPLE_DATA_SRC},
                  {wants->time, PERF_SAMPLE_TIME},
                  {wants->period, PERF_SAMPLE_PERIOD},
                  {wants->cpu, PERF_SAMPLE_CPU},
                  {wants->identifier, PERF_SAMPLE_IDENTIFIER},
                  {wants->weight, PERF_SAMPLE_WEIGHT_STRUCT},
                  {wants->physical_address, PERF_SAMPLE_PHYS_ADDR},
                  {wants->data_page_size, PERF_SAMPLE_DATA_PAGE_SIZE},
                  {wants->code_page_size, PERF_SAMPLE_CODE_PAGE_SIZE},
                  {wants->transaction, PERF_SAMPLE_TRANSACTION},
                  {wants->cgroup, PERF_SAMPLE_CGROUP}};
    uint64_t bits = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        bits |= fields[i].wanted ? fields[i].bits : 0;
    return bits;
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
    sampling->fields |= sample_fields(&options->fields);
    if (options->any_branches)
        sampling->branches |= PERF_SAMPLE_BRANCH_ANY;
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
