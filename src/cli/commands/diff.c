#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/options/analysis.h"
#include "view/diff/print.h"
#include "view/page/page.h"

#define DEFAULT_PERCENT_LIMIT 0.5

enum {
    STATUS_GREW = 2
};

struct diff_run {
    struct analysis_options shared;
    struct analysis sides[SIDES];
    const char *sort, *compute, *event, *html;
    double fail_above, percent_limit; // NaN if not given
    bool children, baseline_only, json, wall, stdio;

    struct diff_options options;
    VEC(struct diff *) diffs;
};

static struct error *parse_keys(const char *list, struct sort_keys *keys) {
    TRY(sort_keys_parse(keys, list));
    for (size_t i = 0; i < keys->count; i++)
        if (keys->keys[i] != SORT_COMM && keys->keys[i] != SORT_DSO && keys->keys[i] != SORT_SYMBOL)
            return error_new("two runs cannot be matched by %s; sort by comm, dso or sym",
                             sort_key_name(keys->keys[i]));
    return NULL;
}

static struct error *parse_measure(const char *name, enum diff_measure *measure) {
    if (str_equal(name, "delta") || str_equal(name, "delta-abs")) // perf's words
        name = "share";
    for (*measure = MEASURE_TIME; *measure <= MEASURE_SHARE; ++*measure)
        if (str_equal(name, diff_measure_name(*measure)))
            return NULL;
    return error_new("cannot compute '%s'; choose time, count or share", name);
}

static struct error *check_options(struct diff_run *run, int argc, char **argv) {
    if (argc > SIDES)
        return error_new("name two recordings, the old one first");
    if (argc == SIDES && str_equal(argv[0], "-") && str_equal(argv[1], "-"))
        return error_new("only one of the recordings can come from standard input");
    if (run->fail_above < 0)
        return error_new("--fail-above takes a percentage of 0 or more");
    if (run->compute)
        TRY(parse_measure(run->compute, &run->options.measure));
    run->options.children = run->children;
    return parse_keys(run->sort, &run->options.keys);
}

static struct error *read_side(struct diff_run *run, int side, const char *path) {
    struct analysis *analysis = &run->sides[side];
    analysis->options = run->shared;
    vec_push(&analysis->options.inputs, path);
    if (run->html && file_is_same(run->html, path))
        return error_new("%s is a recording that is being compared; name another page", run->html);
    TRY(analysis_open(analysis));
    bool needs_stacks = run->children || run->html || run->wall;
    TRY(analysis_read(analysis,
                      (struct profile_options){.stacks = needs_stacks ? STACKS_FULL : STACKS_LEAF,
                                               .wall = run->wall}));
    for (const char *note; (note = notes_take(analysis->notes));)
        console_say("%s: %s", side == SIDE_OLD ? "old" : "new", note);
    run->options.sides[side].profile = analysis->profile;
    return NULL;
}

static bool lacks_time(const struct profile_event *event) {
    return event->total.samples && !event->total.time_ns;
}

static struct error *compare(struct diff_run *run, const struct profile_event *old,
                             const struct profile_event *new) {
    struct diff_options options = run->options;
    options.sides[SIDE_OLD].event = (uint32_t)(old - run->sides[SIDE_OLD].profile->events.items);
    options.sides[SIDE_NEW].event = (uint32_t)(new - run->sides[SIDE_NEW].profile->events.items);
    bool alike = str_equal(old->name, new->name);
    bool is_time = run->wall || new->is_wait || event_is_clock(new->event);
    if (!run->compute)
        options.measure = alike && !is_time ? MEASURE_COUNT : MEASURE_TIME;
    if (options.measure == MEASURE_TIME && (lacks_time(old) || lacks_time(new)))
        return error_new("the samples of %s tell no time; pass --compute %s",
                         lacks_time(old) ? old->name : new->name, alike ? "count" : "share");
    if (!alike)
        console_say("the events differ: comparing %s with %s by %s", old->name, new->name,
                    diff_measure_name(options.measure));
    vec_push(&run->diffs, diff_create(&options));
    return NULL;
}

// "cycles" also names "cycles:u".
static bool is_chosen(const struct diff_run *run, const struct profile_event *event) {
    return !run->event ||
           (str_starts(event->name, run->event) && strchr(":", event->name[strlen(run->event)]));
}

static const struct profile_event *namesake(const struct profile *profile, const char *name) {
    VEC_EACH (event, &profile->events)
        if (str_equal(event->name, name))
            return event;
    return NULL;
}

static const struct profile_event *first_chosen(const struct diff_run *run, int side) {
    VEC_EACH (event, &run->sides[side].profile->events)
        if (event->total.samples && is_chosen(run, event))
            return event;
    return NULL;
}

static struct error *compare_first_events(struct diff_run *run) {
    for (int side = 0; side < SIDES; side++)
        if (!first_chosen(run, side))
            return error_new("%s has no samples%s%s", run->sides[side].inputs.items[0]->name,
                             run->event ? " of " : "", run->event ? run->event : "");
    return compare(run, first_chosen(run, SIDE_OLD), first_chosen(run, SIDE_NEW));
}

static struct error *compare_events(struct diff_run *run) {
    // An empty recording must not pass as a great improvement.
    if (!run->sides[SIDE_OLD].profile->entries.count &&
        !run->sides[SIDE_NEW].profile->entries.count)
        return error_new("nothing to compare: no sample was recorded, or none passed the filters");
    bool both_sampled = first_chosen(run, SIDE_OLD) && first_chosen(run, SIDE_NEW);
    VEC_EACH (old, &run->sides[SIDE_OLD].profile->events) {
        const struct profile_event *new = namesake(run->sides[SIDE_NEW].profile, old->name);
        if (both_sampled && new &&is_chosen(run, old) && (old->total.samples || new->total.samples))
            TRY(compare(run, old, new));
    }
    if (!run->diffs.count)
        return compare_first_events(run);
    for (int side = 0; side < SIDES; side++)
        VEC_EACH (event, &run->sides[side].profile->events)
            if (is_chosen(run, event) &&
                !namesake(run->sides[SIDES - 1 - side].profile, event->name))
                console_say("%s is not compared: only %s has it", event->name,
                            run->sides[side].inputs.items[0]->name);
    return NULL;
}

static struct error *write_page(const struct diff_run *run) {
    const struct diff_options *options = &run->diffs.items[0]->options;
    const struct diff_side *old = &options->sides[SIDE_OLD], *new = &options->sides[SIDE_NEW];
    if (run->diffs.count > 1)
        console_say("%s shows %s; --event chooses another", run->html,
                    diff_event(run->diffs.items[0], SIDE_NEW)->name);
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, run->html, 0666));
    page_write_diff((struct page_side){old->profile, old->event},
                    (struct page_side){new->profile, new->event}, options->measure == MEASURE_TIME,
                    &file.out);
    return staged_file_commit(&file);
}

static struct diff_style style_of(const struct diff_run *run, double default_limit) {
    return (struct diff_style){isnan(run->percent_limit) ? default_limit : run->percent_limit,
                               run->baseline_only, console_has_colour()};
}

static struct error *print_json(const struct diff_run *run) {
    struct diff_style style = style_of(run, 0);
    AUTO_OUTPUT struct output out = console_stdout();
    struct json json = {.out = &out};
    json_object(&json, NULL);
    json_array(&json, "events");
    VEC_EACH (diff, &run->diffs)
        diff_json(*diff, &style, &json);
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
    return output_flush(&out);
}

static struct error *print_text(const struct diff_run *run) {
    struct diff_style style = style_of(run, DEFAULT_PERCENT_LIMIT);
    struct paged_output paged;
    paged_output_open(&paged);
    VEC_EACH (diff, &run->diffs) {
        output_str(&paged.out, diff == run->diffs.items ? "" : "\n");
        diff_print(*diff, &style, &paged.out);
    }
    return paged_output_close(&paged);
}

static struct error *compare_and_show(struct diff_run *run, int argc, char **argv) {
    TRY(check_options(run, argc, argv));
    TRY(read_side(run, SIDE_OLD, argc > 0 ? argv[0] : "perf.data.old"));
    TRY(read_side(run, SIDE_NEW, argc > 1 ? argv[1] : "perf.data"));
    TRY(compare_events(run));
    if (run->html)
        TRY(write_page(run));
    return run->json ? print_json(run) : print_text(run);
}

static bool grew_too_much(const struct diff *diff, double limit) {
    double percent;
    const struct diff_row *worst = diff_worst(diff, &percent);
    if (!worst || percent <= limit)
        return false;
    const struct sort_keys *keys = &diff->options.keys;
    bool by_share = diff->options.measure == MEASURE_SHARE;
    console_say("%s: %s grew by at least %.2f%s, which is above %g",
                diff_event(diff, SIDE_NEW)->name,
                worst == &diff->total ? "the total" : diff_cell(worst, keys->keys[keys->count - 1]),
                percent, by_share ? " percentage points" : "% of the old total", limit);
    return true;
}

extern const struct command diff_command;

static int run_diff(int argc, char **argv) {
    struct diff_run run = {.sort = "sym", .fail_above = NAN, .percent_limit = NAN};
    struct error *error = options_parse(&diff_command, &argc, &argv, &run);
    int status = exit_status(error ? error : compare_and_show(&run, argc, argv));
    bool judges = !status && !isnan(run.fail_above);
    VEC_EACH (diff, &run.diffs) {
        if (judges && grew_too_much(*diff, run.fail_above))
            status = STATUS_GREW;
        diff_destroy(*diff);
    }
    vec_free(&run.diffs);
    for (int side = 0; side < SIDES; side++)
        analysis_deinit(&run.sides[side]);
    return status;
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct diff_run, member, value, help)

static const struct option_spec comparison_options[] = {
    SPEC('c', "compute", TEXT, compute, "WHAT",
         "time, count or share (time for a clock, or count)"),
    SPEC('s', "sort", TEXT, sort, "KEYS", "match rows by comm, dso or sym (sym)"),
    SPEC('e', "event", TEXT, event, "NAME", "only this event"),
    SPEC(0, "children", FLAG, children, NULL, "count what a function calls too"),
    SPEC(0, "wall", FLAG, wall, NULL, "running and waiting together"),
    SPEC(0, "fail-above", REAL, fail_above, "PERCENT",
         "exit with 2 if anything surely grew by more of the old total"),
    {0},
};

static const struct option_spec output_options[] = {
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT",
         "leave out rows below this share on both sides (0.5; JSON 0)"),
    SPEC('b', "baseline-only", FLAG, baseline_only, NULL, "leave out rows that OLD lacks"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    SPEC(0, "stdio", FLAG, stdio, NULL, NULL),
    SPEC(0, "html", PATH, html, "FILE", "also write a differential flame graph"),
    {0},
};

static const struct option_spec reading_options[] = {
    SPEC('f', "force", FLAG, shared.force, NULL, "read files that another user owns"),
    SPEC(0, "jobs", NUMBER, shared.jobs, "N", "threads to use (one for each CPU)"),
    SPEC('C', "comms", TEXT, shared.filter.comms, "LIST", "only threads with these names"),
    {0},
};

static const struct option_group groups[] = {
    {"Comparison", comparison_options, 0},
    {"Output", output_options, 0},
    {"Input", reading_options, 0},
    {"Names", naming_options, offsetof(struct diff_run, shared)},
    {"Filters", filter_options, offsetof(struct diff_run, shared)},
    {0},
};

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two recordings, and what is only noise",
    .example = "assay diff old.data new.data\n"
               "assay diff --fail-above 5 --html diff.html old.data new.data",
    .operands = "[OLD [NEW]]",
    .details = "OLD and NEW are perf.data.old and perf.data by default. Functions are matched by\n"
               "name, so different builds compare. Each change comes with three standard errors\n"
               "of sampling: ~ marks one within that, and = one that only follows the total.\n"
               "\n"
               "If the two runs did different amounts of work, pass --compute share.",
    .groups = groups,
    .absent = "-D --dump-raw-trace -F --formula -m --modules -o --order -p --period -q --quiet "
              "-t --field-separator -v --verbose --cycles-hist --percentage --stream",
    .run = run_diff,
};
