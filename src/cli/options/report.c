#include "cli/options/report.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/pattern.h"
#include "profile/trace_cells.h"

#define USUAL_KEYS "comm,dso,sym"
#define BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to"
#define MEMORY_KEYS                                                                                \
    "weight,mem,sym,dso,daddr,dso_daddr,snoop,tlb,locked,blocked,ins_lat,p_stage_cyc"
#define USUAL_PARENT "^sys_|^__[a-z0-9]+_sys_|^do_page_fault|^exc_page_fault"
#define USUAL_TIME_QUANTUM_NS (100 * NS_PER_MS)

static bool is_number_field(const char *word, bool latency, enum column_kind *kind) {
    static const struct {
        const char *name;
        enum column_kind kind, with_latency;
    } fields[] = {{"overhead", COLUMN_SELF, COLUMN_CPU_SELF},
                  {"overhead_children", COLUMN_CHILDREN, COLUMN_CPU_CHILDREN},
                  {"latency", COLUMN_SELF, COLUMN_SELF},
                  {"latency_children", COLUMN_CHILDREN, COLUMN_CHILDREN},
                  {"overhead_sys", COLUMN_KERNEL, COLUMN_KERNEL},
                  {"overhead_us", COLUMN_USER, COLUMN_USER},
                  {"sample", COLUMN_SAMPLES, COLUMN_SAMPLES},
                  {"samples", COLUMN_SAMPLES, COLUMN_SAMPLES},
                  {"period", COLUMN_PERIOD, COLUMN_PERIOD},
                  {"scaled", COLUMN_SCALED, COLUMN_PERIOD}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (str_equal(word, fields[i].name)) {
            *kind = latency ? fields[i].with_latency : fields[i].kind;
            return true;
        }
    }
    return false;
}

static bool names_latency(const char *list) {
    AUTO_FREE char *copy = str_copy(list ? list : "");
    AUTO_VEC string_vec words = str_split(copy, ", +");
    VEC_EACH (word, &words)
        if (str_equal(*word, "latency") || str_equal(*word, "latency_children"))
            return true;
    return false;
}

static bool wants_latency(const struct report_arguments *arguments) {
    return arguments->latency || names_latency(arguments->sort) || names_latency(arguments->fields);
}

static bool is_tracepoint_field(const struct analysis *analysis, const char *word) {
    VEC_EACH (input, &analysis->inputs)
        if (trace_key_exists(reader_header((*input)->reader), word))
            return true;
    return false;
}

// Each word of --sort or --fields is a column, and those that are keys also group the samples.
static struct error *parse_columns(const char *list, const struct analysis *analysis, bool latency,
                                   column_vec *columns, struct sort_keys *keys) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ", +");
    VEC_EACH (word, &words) {
        struct column column = {COLUMN_KEY, 0};
        if (!is_number_field(*word, latency, &column.kind)) {
            enum sort_key key;
            keys->allows_fields = is_tracepoint_field(analysis, *word);
            TRY(sort_keys_add(keys, *word, &key));
            column.index = key;
        }
        vec_push(columns, column);
    }
    return NULL;
}

static bool has_column(const column_vec *columns, enum column_kind kind) {
    VEC_EACH (column, columns)
        if (column->kind == kind)
            return true;
    return false;
}

// A list that starts with + adds to the usual one.
static struct error *choose_keys(const struct report_arguments *arguments,
                                 const struct analysis *analysis, const char *usual,
                                 struct report_options *report) {
    const char *sort = arguments->sort, *fields = arguments->fields;
    struct sort_keys *keys = &report->keys;
    struct table_options *table = &report->table;
    bool own_fields = fields && *fields != '+', latency = wants_latency(arguments);
    AUTO_VEC column_vec added = {0};
    if (sort ? *sort == '+' : !own_fields)
        TRY(sort_keys_parse(keys, usual));
    if (sort)
        TRY(parse_columns(sort, analysis, latency, &added, keys));
    if (fields)
        TRY(parse_columns(fields, analysis, latency, own_fields ? &table->fields : &added, keys));
    if (arguments->parent)
        TRY(sort_keys_parse(keys, "parent"));
    table->show_samples |= has_column(&added, COLUMN_SAMPLES);
    table->show_period |= has_column(&added, COLUMN_PERIOD);
    table->show_modes |= has_column(&added, COLUMN_KERNEL) || has_column(&added, COLUMN_USER);
    report->by_mode = table->show_modes || has_column(&table->fields, COLUMN_KERNEL) ||
                      has_column(&table->fields, COLUMN_USER);
    keys->full_source_paths = arguments->full_source_paths;
    keys->raw_trace = arguments->raw_trace;
    keys->full_module_paths = analysis->options.verbose;
    keys->nanoseconds = arguments->nanoseconds;
    keys->parent = arguments->parent ? arguments->parent : USUAL_PARENT;
    AUTO(pattern) *checked = NULL;
    return pattern_create("--parent", keys->parent, &checked);
}

struct contents {
    bool stacks, only_branches;
    uint64_t sample_fields; // of any event
};

static struct contents contents_of(const struct analysis *analysis) {
    struct contents contents = {0};
    bool without_branches = false;
    VEC_EACH (input, &analysis->inputs) {
        VEC_EACH (event, &reader_header((*input)->reader)->events) {
            const struct perf_event_attr *attr = &(*event)->attr;
            if (event_is_dummy(*event))
                continue;
            contents.stacks |= event_has_stacks(*event);
            contents.sample_fields |= attr->sample_type;
            without_branches |= !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK) ||
                                (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
        }
    }
    contents.only_branches = contents.sample_fields && !without_branches;
    return contents;
}

static struct error *check_contents(const struct contents *contents,
                                    const struct report_arguments *arguments,
                                    const struct report_options *report) {
    uint64_t fields = contents->sample_fields;
    if (!fields)
        return NULL;
    if (arguments->branch_stack == TOGGLE_ON && !(fields & PERF_SAMPLE_BRANCH_STACK))
        return error_new("the recording has no branches; record with -b");
    if (arguments->memory && !(fields & PERF_SAMPLE_DATA_SRC))
        return error_new("the recording has no data addresses or memory levels; record with -d");
    // An access without a weight counts as 1.
    return sort_keys_check(&report->keys, fields | (arguments->memory ? PERF_SAMPLE_WEIGHT : 0));
}

static struct error *choose_graph(const struct report_arguments *arguments,
                                  struct report_options *report) {
    struct graph_options *graph = &report->table.graph;
    *graph = (struct graph_options){
        .style = GRAPH_ABSOLUTE, .threshold = 0.5, .show_time = arguments->show_time};
    if (arguments->configured_call_graph)
        TRY(graph_options_parse(graph, arguments->configured_call_graph));
    if (arguments->percent_limit > 0)
        graph->threshold = arguments->percent_limit;
    if (arguments->call_graph)
        TRY(graph_options_parse(graph, arguments->call_graph));
    if (!graph->direction_given)
        graph->direction =
            report->children || arguments->inverted ? TOWARD_CALLEES : TOWARD_CALLERS;
    return NULL;
}

static struct error *parse_widths(const char *list, struct table_options *table) {
    AUTO_FREE char *copy = str_copy(list ? list : "");
    AUTO_VEC string_vec words = str_split(copy, ",");
    for (size_t i = 0; i < words.count; i++) {
        uint64_t width;
        if (i == MOST_FIXED_WIDTHS || !parse_u64(words.items[i], &width) || width > 1000)
            return error_new("-w takes up to %d widths from 0 to 1000, such as 10,0,20",
                             MOST_FIXED_WIDTHS);
        table->widths[i] = (uint16_t)width;
    }
    return NULL;
}

static struct error *choose_looks(const struct report_arguments *arguments,
                                  const struct analysis_options *shared,
                                  struct report_options *report) {
    const char *colour = arguments->colour ? arguments->colour : "auto";
    // As in perf, samples that -U hides are in no total.
    const char *percentage = arguments->percentage            ? arguments->percentage
                             : shared->filter.hide_unresolved ? "relative"
                                                              : "absolute";
    if (*colour && !str_equal(colour, "always") && !str_equal(colour, "never") &&
        !str_equal(colour, "auto"))
        return error_new("--stdio-color takes always, never or auto, not '%s'", colour);
    if (!str_equal(percentage, "absolute") && !str_equal(percentage, "relative"))
        return error_new("--percentage takes absolute or relative, not '%s'", percentage);
    if (arguments->separator && (!*arguments->separator || strchr(arguments->separator, '.')))
        return error_new("-t needs a separator without a dot, which numbers have; try -t ,");
    if (arguments->events && arguments->group == TOGGLE_ON)
        return error_new("-e shows events one by one, so it cannot be combined with --group");
    report->relative = str_equal(percentage, "relative");
    report->grouping = arguments->group == TOGGLE_ON                         ? GROUPS_ALL_IN_ONE
                       : arguments->group == TOGGLE_OFF || arguments->events ? GROUPS_NONE
                                                                             : GROUPS_AS_RECORDED;
    report->sort_event = (uint32_t)min_u64(arguments->group_sort_index, UINT32_MAX);
    report->table = (struct table_options){
        .show_time = arguments->show_time || arguments->wall,
        .show_samples = arguments->show_samples,
        .show_period = arguments->show_period,
        .show_modes = arguments->show_modes,
        .show_addresses = shared->verbose,
        .skip_empty = arguments->skip_empty,
        .hierarchy = arguments->hierarchy,
        .separator = arguments->separator,
        .percent_limit = arguments->percent_limit,
        .colour = str_equal(colour, "auto") ? console_has_colour() : !str_equal(colour, "never"),
        .quiet = arguments->quiet};
    return parse_widths(arguments->widths, &report->table);
}

// As in perf, a number without a unit is nanoseconds.
static struct error *parse_time_quantum(const char *text, uint64_t *quantum_ns) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}, {"", 1}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double ns = round(number * units[i].ns);
        if (str_equal(unit + strspn(unit, " "), units[i].name) && ns >= 1000 && ns < 1e18) {
            *quantum_ns = (uint64_t)ns;
            return NULL;
        }
    }
    return error_new("--time-quantum takes a time of at least 1us, such as 10ms, not '%s'", text);
}

static struct error *choose_time_step(const struct report_arguments *arguments,
                                      const struct sort_keys *keys,
                                      struct profile_options *profile) {
    uint64_t quantum_ns = USUAL_TIME_QUANTUM_NS;
    if (arguments->time_quantum)
        TRY(parse_time_quantum(arguments->time_quantum, &quantum_ns));
    if (sort_keys_have(keys, SORT_TIME)) {
        profile->bucket_ns = quantum_ns;
        profile->bucket_on_sample_clock = true;
    }
    return NULL;
}

static struct error *choose_weights(const struct report_arguments *arguments, bool branches,
                                    struct analysis *analysis, struct report_options *report) {
    bool latency = wants_latency(arguments);
    if (latency + arguments->memory + arguments->wall + branches > 1 &&
        (latency || arguments->memory))
        return error_new("choose one of --latency, --mem-mode, --wall and -b, which each weigh "
                         "samples in their own way");
    if (arguments->metrics.count && (latency || arguments->memory || arguments->hierarchy))
        return error_new("--metric cannot be combined with --latency, --mem-mode or --hierarchy");
    struct observer_options options = arguments->observer;
    options.weighting = report->table.weighting = latency             ? WEIGH_BY_LATENCY
                                                  : arguments->memory ? WEIGH_BY_COST
                                                                      : WEIGH_BY_PERIOD;
    TRY(observer_create(&options, &report->keys, &analysis->observer));
    if (analysis->observer && analysis->options.search.live)
        return error_new("these sort keys or options need a recording; use record and report");
    return NULL;
}

static bool shows_names(const struct report_options *report) {
    static const enum sort_key naming[] = {SORT_SYMBOL,      SORT_SYMBOL_OFFSET, SORT_SYMBOL_SIZE,
                                           SORT_SYMBOL_FROM, SORT_SYMBOL_TO,     SORT_PARENT,
                                           SORT_SRCLINE,     SORT_SRCFILE};
    for (size_t i = 0; i < COUNT_OF(naming); i++)
        if (sort_keys_have(&report->keys, naming[i]))
            return true;
    return false;
}

static struct error *choose_stacks(const struct report_arguments *arguments, bool recorded,
                                   struct analysis *analysis, struct report_options *report,
                                   struct profile_options *profile) {
    bool stacks = recorded && !(profile->dimensions & BY_BRANCH);
    // The levels of a hierarchy add up only without Children.
    report->children = stacks && toggle_value(arguments->children, !arguments->hierarchy);
    TRY(choose_graph(arguments, report));
    if (!recorded && arguments->call_graph && report->table.graph.style != GRAPH_NONE)
        notes_add(analysis->notes, "the recording has no stacks to draw; record with -g");
    if (!stacks)
        report->table.graph.style = GRAPH_NONE;
    bool draws = report->table.graph.style != GRAPH_NONE;
    bool needs_stacks = report->children || draws ||
                        (stacks && (arguments->json || sort_keys_have(&report->keys, SORT_PARENT)));
    profile->stacks = needs_stacks ? STACKS_FULL : STACKS_LEAF;
    analysis->shows_no_names = !shows_names(report) && (!draws || arguments->json);
    if (arguments->exclude_other)
        analysis->options.filter.parent = report->keys.parent;
    return NULL;
}

struct error *report_arguments_apply(const struct report_arguments *arguments,
                                     struct analysis *analysis, struct report_options *report,
                                     struct profile_options *profile) {
    struct contents contents = contents_of(analysis);
    bool weighs_samples = arguments->memory || arguments->wall || wants_latency(arguments);
    bool branches =
        toggle_value(arguments->branch_stack, contents.only_branches && !weighs_samples);
    TRY(choose_looks(arguments, &analysis->options, report));
    TRY(choose_keys(arguments, analysis,
                    branches            ? BRANCH_KEYS
                    : arguments->memory ? MEMORY_KEYS
                                        : USUAL_KEYS,
                    report));
    *profile = (struct profile_options){.dimensions = branches ? BY_BRANCH : 0,
                                        .wall = arguments->wall,
                                        .merge_cores =
                                            !arguments->json && !arguments->split_cores &&
                                            !(arguments->events && strchr(arguments->events, '/'))};
    sort_keys_prepare(&report->keys, profile);
    TRY(check_contents(&contents, arguments, report));
    if ((profile->dimensions & BY_BRANCH) && arguments->branch_stack == TOGGLE_OFF)
        return error_new("--no-branch-stack contradicts the sort keys of branches");
    TRY(choose_time_step(arguments, &report->keys, profile));
    TRY(choose_weights(arguments, profile->dimensions & BY_BRANCH, analysis, report));
    return choose_stacks(arguments, contents.stacks, analysis, report, profile);
}
