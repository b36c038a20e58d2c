#include "cli/options/report.h"

#include "base/text.h"

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct report_arguments, member, value, help)

const struct option_spec report_shape_options[] = {
    SPEC('s', "sort", TEXT, sort, "KEYS", "what tells rows apart (comm,dso,sym)"),
    SPEC('F', "fields", TEXT, fields, "LIST",
         "columns: overhead, overhead_children, sample, period, scaled, keys"),
    SPEC(0, "children", TOGGLE, children, NULL,
         "add callees to their callers (where there are stacks)"),
    SPEC('g', "call-graph", OPTIONAL, call_graph, "STYLE",
         "graph, fractal, flat, folded or none; a threshold in percent; caller or callee"),
    SPEC('G', "inverted", FLAG, inverted, NULL, "call graphs from the caller down"),
    SPEC('n', "show-nr-samples", FLAG, show_samples, NULL, "add the number of samples"),
    SPEC(0, "show-total-period", FLAG, show_period, NULL, "add the sum of periods"),
    SPEC(0, "show-time-info", FLAG, show_time, NULL, "add seconds beside each share"),
    SPEC(0, "metric", LIST, metrics, "NAME=FORMULA",
         "add a column, such as ipc=instructions/cycles"),
    SPEC(0, "wall", FLAG, wall, NULL, "running and waiting together (record --off-cpu)"),
    SPEC(0, "group", TOGGLE, group, NULL, "all events in one table"),
    SPEC('b', "branch-stack", TOGGLE, branch_stack, NULL, "count branches (where there are some)"),
    SPEC(0, "mem-mode", FLAG, memory, NULL, "sort by weight, memory level and data address"),
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT", "leave out lighter rows and branches"),
    SPEC(0, "percentage", TEXT, percentage, "HOW",
         "absolute, or relative to what the filters keep"),
    {0},
};

const struct option_spec report_output_options[] = {
    SPEC(0, "stdio", FLAG, stdio, NULL, "print the table, also on a terminal"),
    SPEC(0, "tui", FLAG, tui, NULL, "open the browser (the default on a terminal)"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    SPEC('t', "field-separator", TEXT, separator, "TEXT", "put this between cells, and no padding"),
    SPEC(0, "stdio-color", OPTIONAL, colour, "WHEN", "always, never or auto"),
    SPEC('q', "quiet", FLAG, quiet, NULL, "print only the rows"),
    SPEC(0, "header", FLAG, header, NULL, "first print where and how it was recorded"),
    SPEC(0, "header-only", FLAG, header_only, NULL, "print only that"),
    SPEC(0, "stats", FLAG, stats, NULL, "the same as 'assay data stat'"),
    SPEC('D', "dump-raw-trace", FLAG, dump, NULL, "print every record"),
    {0},
};

static bool is_number_field(const char *word, enum column_kind *kind) {
    static const struct {
        const char *name;
        enum column_kind kind;
    } fields[] = {{"overhead", COLUMN_SELF},  {"overhead_children", COLUMN_CHILDREN},
                  {"sample", COLUMN_SAMPLES}, {"samples", COLUMN_SAMPLES},
                  {"period", COLUMN_PERIOD},  {"scaled", COLUMN_SCALED}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (str_equal(word, fields[i].name)) {
            *kind = fields[i].kind;
            return true;
        }
    }
    return false;
}

// Each word of --sort or --fields is a column; those that are keys also tell rows apart.
static struct error *parse_columns(const char *list, column_vec *columns, struct sort_keys *keys) {
    AUTO_FREE char *copy = str_copy(list);
    AUTO_VEC string_vec words = str_split(copy, ", ");
    VEC_EACH (word, &words) {
        struct column column = {COLUMN_KEY, 0};
        if (!is_number_field(*word, &column.kind)) {
            enum sort_key key;
            TRY(sort_key_parse(*word, &key));
            TRY(sort_keys_parse(keys, *word));
            column.index = key;
        }
        vec_push(columns, column);
    }
    return NULL;
}

static void show_numbers(const column_vec *columns, struct table_options *table) {
    VEC_EACH (column, columns) {
        table->show_samples |= column->kind == COLUMN_SAMPLES;
        table->show_period |= column->kind == COLUMN_PERIOD;
    }
}

// A list that starts with + adds to the usual one.
static struct error *choose_keys(const struct report_arguments *arguments, const char *usual,
                                 struct report_options *report) {
    const char *sort = arguments->sort, *fields = arguments->fields;
    bool own_fields = fields && *fields != '+';
    AUTO_VEC column_vec added = {0};
    if (sort ? *sort == '+' : !own_fields)
        TRY(sort_keys_parse(&report->keys, usual));
    if (sort)
        TRY(parse_columns(sort + (*sort == '+'), &added, &report->keys));
    if (fields)
        TRY(parse_columns(fields + !own_fields, own_fields ? &report->table.fields : &added,
                          &report->keys));
    show_numbers(&added, &report->table);
    return NULL;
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
                                    const struct report_options *report,
                                    const struct profile_options *profile, bool for_memory_mode) {
    uint64_t fields = contents->sample_fields;
    if (!fields)
        return NULL;
    if ((profile->dimensions & BY_BRANCH) && !(fields & PERF_SAMPLE_BRANCH_STACK))
        return error_new("the recording has no branches; record with -b");
    if ((sort_keys_have(&report->keys, SORT_DATA_ADDRESS) && !(fields & PERF_SAMPLE_ADDR)) ||
        (sort_keys_have(&report->keys, SORT_MEMORY_LEVEL) && !(fields & PERF_SAMPLE_DATA_SRC)))
        return error_new("the recording has no data addresses or memory levels; record with -d");
    if (sort_keys_have(&report->keys, SORT_WEIGHT) && !for_memory_mode &&
        !(fields & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)))
        return error_new("the recording has no weights; record with -W");
    return NULL;
}

static struct error *choose_graph(const struct report_arguments *arguments,
                                  struct report_options *report) {
    struct graph_options *graph = &report->table.graph;
    *graph = (struct graph_options){
        .style = GRAPH_ABSOLUTE,
        .threshold = arguments->percent_limit > 0 ? arguments->percent_limit : 0.5,
        .show_time = arguments->show_time};
    if (arguments->call_graph)
        TRY(graph_options_parse(graph, arguments->call_graph));
    if (!graph->direction_given)
        graph->direction =
            report->children || arguments->inverted ? TOWARD_CALLEES : TOWARD_CALLERS;
    return NULL;
}

static struct error *choose_looks(const struct report_arguments *arguments,
                                  struct report_options *report) {
    const char *colour = arguments->colour ? arguments->colour : "auto";
    const char *percentage = arguments->percentage ? arguments->percentage : "absolute";
    if (*colour && !str_equal(colour, "always") && !str_equal(colour, "never") &&
        !str_equal(colour, "auto"))
        return error_new("--stdio-color is always, never or auto, not '%s'", colour);
    if (!str_equal(percentage, "absolute") && !str_equal(percentage, "relative"))
        return error_new("--percentage is absolute or relative, not '%s'", percentage);
    if (arguments->separator && (!*arguments->separator || strchr(arguments->separator, '.')))
        return error_new("-t needs a separator without a dot, which numbers have; try -t ,");
    report->relative = str_equal(percentage, "relative");
    report->grouping = arguments->group == TOGGLE_ON    ? GROUPS_ALL_IN_ONE
                       : arguments->group == TOGGLE_OFF ? GROUPS_NONE
                                                        : GROUPS_AS_RECORDED;
    report->table = (struct table_options){
        .show_time = arguments->show_time || arguments->wall,
        .show_samples = arguments->show_samples,
        .show_period = arguments->show_period,
        .separator = arguments->separator,
        .percent_limit = arguments->percent_limit,
        .colour = str_equal(colour, "auto") ? console_has_colour() : !str_equal(colour, "never"),
        .quiet = arguments->quiet};
    return NULL;
}

struct error *report_arguments_apply(const struct report_arguments *arguments,
                                     const struct analysis *analysis, struct report_options *report,
                                     struct profile_options *profile) {
    struct contents contents = contents_of(analysis);
    bool branches = toggle_value(arguments->branch_stack,
                                 contents.only_branches && !arguments->memory && !arguments->wall);
    TRY(choose_looks(arguments, report));
    TRY(choose_keys(arguments,
                    branches            ? "comm,dso_from,symbol_from,symbol_to"
                    : arguments->memory ? "weight,mem,sym,dso,daddr"
                                        : "comm,dso,sym",
                    report));
    *profile =
        (struct profile_options){.dimensions = branches ? BY_BRANCH : 0, .wall = arguments->wall};
    sort_keys_prepare(&report->keys, profile);
    TRY(check_contents(&contents, report, profile, arguments->memory));
    if ((profile->dimensions & BY_BRANCH) && arguments->branch_stack == TOGGLE_OFF)
        return error_new("--no-branch-stack contradicts the sort keys of branches");

    bool stacks = contents.stacks && !(profile->dimensions & BY_BRANCH);
    report->children = stacks && toggle_value(arguments->children, true);
    TRY(choose_graph(arguments, report));
    if (!contents.stacks && arguments->call_graph && report->table.graph.style != GRAPH_NONE)
        notes_add(analysis->notes, "the recording has no stacks to draw; record with -g");
    if (!stacks)
        report->table.graph.style = GRAPH_NONE;
    bool needs_stacks =
        report->children || report->table.graph.style != GRAPH_NONE || (stacks && arguments->json);
    profile->stacks = needs_stacks ? STACKS_FULL : STACKS_LEAF;
    return NULL;
}
