#include "cli/options/stat.h"

#include <langinfo.h>
#include <locale.h>

#include "base/text.h"
#include "count/default_events.h"
#include "count/run.h"

#define LONGEST_MS (UINT64_C(1) << 40) // 34 years, whose nanoseconds still fit

static struct error *check_output(const struct stat_options *options) {
    const struct stat_style *style = &options->style;
    if (style->separator && (style->json || !*style->separator))
        return error_new(style->json ? "choose one of -x and --json" : "-x needs a separator");
    if (style->each_run && (options->repeat < 2 || !stat_style_is_table(style)))
        return error_new("--table needs -r, and does not go with -x or --json");
    if (options->append && !options->output)
        return error_new("--append needs -o");
    if (options->output && options->log_fd != NO_LOG_FD)
        return error_new("choose one of -o and --log-fd");
    return NULL;
}

static struct error *check_counting(const struct stat_options *options, bool has_command) {
    if (options->repeat != 1 && (!has_command || options->interval_ms))
        return error_new("-r repeats a command, and does not go with -I");
    if ((options->interval_count || options->summary) && !options->interval_ms)
        return error_new("--interval-count and --summary need -I");
    if (options->interval_ms > LONGEST_MS || options->timeout_ms > LONGEST_MS)
        return error_new("-I and --timeout take at most 2^40 milliseconds");
    if (options->delay_ms == DELAY_UNTIL_TOLD && !options->control)
        return error_new("with -D -1, only --control could start the counting");
    if (options->all_user && options->all_kernel)
        return error_new("choose one of --all-user and --all-kernel");
    if (options->no_events && (options->events.specs.count || options->detail || options->topdown))
        return error_new("-n counts no events, so it does not go with -e, -d or --topdown");
    if (options->topdown_level > 1)
        return error_new("assay has only level 1 of --topdown; for more " NEEDS_VENDOR_METRICS);
    if (options->each_cgroup && options->target.cgroups)
        return error_new("choose one of -G and --for-each-cgroup");
    return NULL;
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

struct error *stat_options_settle(struct stat_options *options, bool has_command) {
    TRY(check_output(options));
    TRY(check_counting(options, has_command));
    struct stat_style *style = &options->style;
    style->spread = options->repeat > 1;
    style->intervals = options->interval_ms;
    style->grouped_digits = toggle_value(options->big_numbers, locale_groups_digits());
    if (style->separator && str_equal(style->separator, "\\t"))
        style->separator = "\t";
    if (options->each_cgroup)
        options->target.cgroups = options->each_cgroup;
    return NULL;
}

static struct error *parse_cache_level(const char *text, unsigned *level) {
    if (!*text)
        return NULL;
    if (!strchr("Ll", text[0]) || text[1] < '1' || text[1] > '9' || text[2])
        return error_new("--per-cache takes a level, such as --per-cache=L2");
    *level = (unsigned)(text[1] - '0');
    return NULL;
}

struct error *stat_options_aggregation(const struct stat_options *options,
                                       const struct target *target,
                                       struct aggregation *aggregation) {
    bool whole_cpus = target && target->kind == TARGET_CPUS;
    enum aggregation_mode mode = AGGREGATE_ALL;
    for (enum aggregation_mode each = AGGREGATE_CPU; each <= AGGREGATE_NODE; each++) {
        if (!options->per_aggregate[each] && !(each == AGGREGATE_CACHE && options->per_cache))
            continue;
        if (mode != AGGREGATE_ALL)
            return error_new("choose one of -A and the --per- options");
        mode = each;
    }
    if (options->no_merge && whole_cpus && mode == AGGREGATE_ALL)
        mode = AGGREGATE_CPU;
    if (target && mode == AGGREGATE_THREAD && (whole_cpus || target->kind == TARGET_COMMAND))
        return error_new("--per-thread needs running threads: -p, -t or -u");
    if (target && mode != AGGREGATE_THREAD && mode != AGGREGATE_ALL && !whole_cpus)
        return error_new("counts for each CPU, core, cache, socket or node need -a or -C alone");
    aggregation_init(aggregation, mode);
    return options->per_cache ? parse_cache_level(options->per_cache, &aggregation->cache_level)
                              : NULL;
}

static void choose_privilege(struct stat_options *options) {
    VEC_EACH (each, &options->events.specs) {
        struct event_spec *spec = *each;
        if (spec->chose_privilege || (!options->all_user && !options->all_kernel))
            continue;
        spec->chose_privilege = true;
        spec->event.attr.exclude_hv = true;
        spec->event.attr.exclude_kernel = options->all_user;
        spec->event.attr.exclude_user = options->all_kernel;
    }
}

static struct error *repeat_for_each_cgroup(struct event_list *events, struct target *target) {
    size_t count = events->specs.count;
    uint32_t positions = events->positions;
    if (count * target->cgroups.count > EVENT_LIMIT)
        return error_new("there are more events than the limit of %d", EVENT_LIMIT);
    for (size_t i = 1; i < target->cgroups.count; i++)
        event_list_repeat(events, count, positions);
    target_repeat_cgroups(target, positions);
    return NULL;
}

struct error *stat_options_events(struct stat_options *options, struct target *target,
                                  const struct aggregation *aggregation) {
    struct event_list *events = &options->events;
    bool per_core =
        target->kind == TARGET_CPUS && !target->cgroups.count && aggregation->mode != AGGREGATE_CPU;
    if (options->topdown)
        TRY(stat_events_add_topdown(events, target->kernel, per_core));
    if (!events->specs.count && !options->no_events)
        TRY(stat_events_add_basic(events, target));
    TRY(stat_events_add_detail(events, target->kernel, options->detail));
    if (options->pmu)
        TRY(event_list_keep_pmu(events, options->pmu));
    choose_privilege(options);
    if (options->each_cgroup)
        TRY(repeat_for_each_cgroup(events, target));
    counting_configure(events, target, !options->no_inherit,
                       target->kind == TARGET_COMMAND && !options->delay_ms);
    return NULL;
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
    SPEC('d', "detailed", COUNT, detail, NULL, "also count cache events; -dd and -ddd add more"),
    SPEC(0, "topdown", FLAG, topdown, NULL,
         "divide the pipeline's slots into retiring, bad speculation, frontend bound and backend "
         "bound"),
    SPEC(0, "td-level", NUMBER, topdown_level, "N",
         "the depth of --topdown; only level 1 exists here"),
    SPEC('n', "null", FLAG, no_events, NULL, "count no events; measure only time and memory"),
    SPEC('i', "no-inherit", FLAG, no_inherit, NULL, "leave out new threads and child processes"),
    SPEC(0, "all-user", FLAG, all_user, NULL, "count only in user mode"),
    SPEC(0, "all-kernel", FLAG, all_kernel, NULL, "count only in the kernel"),
    SPEC(0, "for-each-cgroup", TEXT, each_cgroup, "NAME,...",
         "count every event in each of these cgroups"),
    SPEC(0, "cputype", TEXT, pmu, "TYPE",
         "on a hybrid CPU, count only on this kind of core, such as core or atom"),
    SPEC(0, "pmu-filter", TEXT, pmu, "PMU",
         "of several PMUs that have an event, use only this one"),
    SPEC(0, "hybrid-merge", FLAG, hybrid_merge, NULL,
         "add up an event's counts from all kinds of core"),
    SPEC(0, "no-merge", FLAG, no_merge, NULL,
         "keep PMUs apart, as by default, and with -a or -C also CPUs"),
    {0},
};

static const struct option_spec timing_options[] = {
    SPEC('r', "repeat", NUMBER, repeat, "N",
         "show the mean of N runs; 0 runs until Ctrl-C and shows each"),
    SPEC(0, "pre", TEXT, before, "COMMAND", "a shell command to run before each run"),
    SPEC(0, "post", TEXT, after, "COMMAND", "a shell command to run after each run"),
    SPEC('S', "sync", FLAG, sync, NULL, "write cached data to disk before each run"),
    SPEC('I', "interval-print", NUMBER, interval_ms, "MS", "show the counts every MS milliseconds"),
    SPEC(0, "interval-count", NUMBER, interval_count, "N", "stop after N intervals"),
    SPEC(0, "interval-clear", FLAG, clears_screen, NULL, "clear the screen before each interval"),
    SPEC(0, "summary", FLAG, summary, NULL, "with -I, end with the totals"),
    SPEC(0, "no-csv-summary", FLAG, style.bare_summary, NULL,
         "with -x, do not begin those lines with 'summary'"),
    SPEC(0, "timeout", NUMBER, timeout_ms, "MS", "stop after this many milliseconds"),
    OPTION_CALLING('D', "delay", parse_delay, struct stat_options, delay_ms, "MS",
                   "start counting after this many milliseconds; -1 waits for --control"),
    SPEC(0, "control", TEXT, control, "SPEC",
         "read the commands enable, disable and stop from fifo:PATH[,ACKS] or fd:N[,ACKS]"),
    {0},
};

static const struct option_spec aggregation_options[] = {
    SPEC('A', "no-aggr", FLAG, per_aggregate[AGGREGATE_CPU], NULL, "a line for each CPU"),
    SPEC(0, "per-thread", FLAG, per_aggregate[AGGREGATE_THREAD], NULL, "a line for each thread"),
    SPEC(0, "per-core", FLAG, per_aggregate[AGGREGATE_CORE], NULL, "a line for each core"),
    SPEC(0, "per-cluster", FLAG, per_aggregate[AGGREGATE_CLUSTER], NULL,
         "a line for each cluster of cores"),
    SPEC(0, "per-cache", OPTIONAL, per_cache, "LEVEL",
         "a line for each cache of a level such as L2 (default: the last)"),
    SPEC(0, "per-die", FLAG, per_aggregate[AGGREGATE_DIE], NULL, "a line for each die"),
    SPEC(0, "per-socket", FLAG, per_aggregate[AGGREGATE_SOCKET], NULL, "a line for each socket"),
    SPEC(0, "per-node", FLAG, per_aggregate[AGGREGATE_NODE], NULL, "a line for each NUMA node"),
    {0},
};

static const struct option_spec output_options[] = {
    SPEC('x', "field-separator", TEXT, style.separator, "TEXT",
         "print CSV, with this between the fields"),
    SPEC('j', "json", FLAG, style.json, NULL, "print a JSON object on each line"),
    SPEC(0, "json-output", FLAG, style.json, NULL, NULL),
    SPEC(0, "metric-only", FLAG, style.metrics_only, NULL,
         "print only the rates and ratios, side by side"),
    SPEC(0, "no-scale", FLAG, no_scale, NULL, "do not scale up multiplexed counts"),
    SPEC('B', "big-num", TOGGLE, big_numbers, NULL,
         "group digits by thousands (default: if the locale does)"),
    SPEC(0, "table", FLAG, style.each_run, NULL, "with -r, list the time of each run"),
    SPEC('v', "verbose", FLAG, style.raw_counts, NULL,
         "also print each count with its enabled and running times"),
    SPEC(0, "quiet", FLAG, quiet, NULL, "print no counts and no warnings"),
    SPEC('o', "output", PATH, output, "FILE", "write here (default: standard error)"),
    SPEC(0, "append", FLAG, append, NULL, "with -o, add to the file"),
    SPEC(0, "log-fd", NUMBER, log_fd, "N", "write to this file descriptor"),
    {0},
};

static const struct option_spec recording_options[] = {
    SPEC(0, "input", PATH, input, "FILE",
         "count nothing, and run 'assay data stat' on this recording"),
    SPEC('f', "force", FLAG, force, NULL, "read it even if another user owns it"),
    {0},
};

static const struct option_spec record_options[] = {
    SPEC('o', "output", PATH, data_file, "FILE",
         "write the counts here; - for a pipe (default: perf.data)"),
    {0},
};

static const struct option_spec report_options[] = {
    SPEC('i', "input", PATH, data_file, "FILE", "the recording; - for a pipe (default: perf.data)"),
    SPEC('f', "force", FLAG, force, NULL, "read it even if another user owns it"),
    {0},
};

// clang-format off
#define COUNTING_GROUPS                                                     \
    {"Events", event_option_specs, offsetof(struct stat_options, events)},  \
    {"Counting", counting_options, 0},                                      \
    {"Target", target_option_specs, offsetof(struct stat_options, target)}, \
    {"Runs and intervals", timing_options, 0}
#define OUTPUT_GROUPS {"Aggregation", aggregation_options, 0}, {"Output", output_options, 0}
// clang-format on

const struct option_group stat_option_groups[] = {
    COUNTING_GROUPS, OUTPUT_GROUPS, {"Recordings", recording_options, 0}, {0}};
const struct option_group stat_record_option_groups[] = {
    {"Recording", record_options, 0}, COUNTING_GROUPS, OUTPUT_GROUPS, {0}};
const struct option_group stat_report_option_groups[] = {
    {"Recording", report_options, 0}, OUTPUT_GROUPS, {0}};

const struct perf_options stat_accepted_options[] = {
    {"--affinity", "it only tunes how perf reads its counters"}, {0}};

const struct perf_options stat_refused_options[] = {
    {"-M --metrics --metric-no-group --metric-no-merge --metric-no-threshold",
     NEEDS_VENDOR_METRICS},
    {"-T --transaction --iostat --percore-show-thread --record-tpebs --tpebs-mode",
     NEEDS_SPECIAL_HARDWARE},
    {"--smi-cost", NEEDS_KERNEL_SETTING},
    {"-b --bpf-prog --bpf-counters --bpf-attr-map", NEEDS_BPF},
    {0}};
