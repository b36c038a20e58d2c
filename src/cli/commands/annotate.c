#include <errno.h>

#include "analysis/annotation/hits.h"
#include "base/text.h"
#include "cli/options/analysis.h"
#include "cli/options/annotate.h"
#include "view/annotate/print.h"
#include "view/browser/browser.h"
#include "view/script/dump.h"

#define DEFAULT_PERCENT_LIMIT 1.0

struct annotate_run {
    struct analysis analysis;
    struct code_options code;
    const char *symbol;
    double percent_limit;
    enum toggle colour;
    bool stdio, tui, json, dump, group, show_samples, show_period, skip_missing, quiet;
};

// The functions to show for one event, heaviest first.
struct choice {
    struct rows *rows;
    VEC(const struct function *) functions;
};

typedef VEC(struct choice) choice_vec;

static void choices_deinit(choice_vec *choices) {
    VEC_EACH (choice, choices) {
        rows_destroy(choice->rows);
        vec_free(&choice->functions);
    }
    vec_free(choices);
}

// "ns::parse" also names "ns::parse(char const*)", and "parse" names "parse.isra.0".
static bool is_called(const struct function *function, const char *typed) {
    return function_is_called(function, typed) ||
           (str_starts(function->name, typed) && strchr("(.<", function->name[strlen(typed)]));
}

static bool is_wanted(const struct annotate_run *run, const struct rows *rows,
                      const struct row *row) {
    if (run->symbol)
        return is_called(row->function, run->symbol);
    return row->function->kind != FUNCTION_UNKNOWN && row->self->samples &&
           weights_percent(row->self, rows->total) >= run->percent_limit;
}

static bool has_code(const struct function *function) {
    uint16_t machine;
    return module_is_script(function->module) ||
           (function->size &&
            module_code(function->module, function->start, function->size, &machine));
}

static struct choice choose(const struct annotate_run *run, uint32_t event) {
    struct rows_options options = {.keys = {.keys = {SORT_DSO, SORT_SYMBOL}, .count = 2},
                                   .event = event,
                                   .event_count = 1,
                                   .children = run->symbol != NULL};
    struct choice choice = {.rows = rows_create(run->analysis.profile, &options)};
    VEC_EACH (row, &choice.rows->rows) {
        const struct function *symbol =
            is_wanted(run, choice.rows, row) ? enclosing_symbol(choice.rows, row->function) : NULL;
        VEC_EACH (chosen, &choice.functions)
            if (*chosen == symbol)
                symbol = NULL;
        if (!symbol || (run->skip_missing && !has_code(symbol)))
            continue;
        if (symbol != row->function)
            notes_add(run->analysis.notes, "%s is inlined; showing %s, where most of it ran",
                      row->function->label, symbol->label);
        vec_push(&choice.functions, symbol);
    }
    return choice;
}

static struct error *nothing_chosen(const struct annotate_run *run) {
    const struct profile *profile = run->analysis.profile;
    if (!profile->entries.count)
        return error_new("nothing to annotate: no sample was recorded, or none passed the filters");
    if (run->skip_missing)
        return error_new("nothing to annotate: no chosen function has machine code that can be "
                         "read; leave out --skip-missing to see why");
    if (!run->symbol)
        return error_new("no named function has %g%% of the samples; name one, or lower "
                         "--percent-limit",
                         run->percent_limit);
    struct suggestion nearest = {.typed = run->symbol};
    const char *containing = NULL;
    for (uint32_t id = 0; id < names_function_count(profile->names); id++) {
        const char *name = profile_function(profile, id)->name;
        if (str_equal(name, run->symbol))
            continue;
        suggestion_offer(&nearest, name);
        if (!containing && strstr(name, run->symbol))
            containing = name;
    }
    if (nearest.best || containing)
        return error_new("no sample fell in '%s'; did you mean '%s'?", run->symbol,
                         nearest.best ? nearest.best : containing);
    return error_new("no sample fell in '%s'; 'assay report' lists the functions that have some",
                     run->symbol);
}

static struct error *print_json(const struct annotate_run *run, const choice_vec *choices) {
    AUTO_OUTPUT struct output out = console_stdout();
    struct json json = {.out = &out};
    json_object(&json, NULL);
    json_array(&json, "events");
    VEC_EACH (choice, choices) {
        uint32_t event = choice->rows->options.event;
        json_object(&json, NULL);
        json_string(&json, "name", run->analysis.profile->events.items[event].name);
        json_array(&json, "functions");
        VEC_EACH (function, &choice->functions) {
            AUTO(annotation) *annotation =
                annotation_create(choice->rows, *function, &run->code.annotate);
            annotation_json(annotation, &json);
        }
        json_end_array(&json);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
    return output_flush(&out);
}

static bool is_chosen_before(const choice_vec *choices, const struct choice *choice,
                             const struct function *function) {
    for (const struct choice *earlier = choices->items; earlier < choice; earlier++)
        VEC_EACH (chosen, &earlier->functions)
            if (*chosen == function)
                return true;
    return false;
}

// With --group the function is shown once, with a column for each event that has samples.
static void print_function(const struct annotate_run *run, const choice_vec *choices,
                           const struct choice *choice, const struct function *function,
                           struct output *out) {
    struct annotation_style style = {run->code.listing,
                                     toggle_value(run->colour, console_has_colour()), run->quiet};
    AUTO_VEC VEC(struct annotation *) columns = {0};
    VEC_EACH (each, choices)
        if (each == choice || (run->group && each->rows->total->samples))
            vec_push(&columns, annotation_create(each->rows, function, &run->code.annotate));
    if (run->group || str_equal(program_invocation_short_name, "perf")) {
        VEC_EACH (remark, &columns.items[0]->remarks)
            notes_add(run->analysis.notes, "%s", *remark);
        annotation_print_columns(columns.items, columns.count, &style, out);
    } else {
        annotation_print(columns.items[0], &style, out);
    }
    VEC_EACH (annotation, &columns)
        annotation_destroy(*annotation);
}

static struct error *print_text(const struct annotate_run *run, const choice_vec *choices) {
    struct paged_output paged;
    paged_output_open(&paged);
    const char *separator = "";
    VEC_EACH (choice, choices) {
        VEC_EACH (function, &choice->functions) {
            if (paged.out.errnum || (run->group && is_chosen_before(choices, choice, *function)))
                continue;
            output_str(&paged.out, separator);
            separator = "\n\n";
            print_function(run, choices, choice, *function, &paged.out);
        }
    }
    return paged_output_close(&paged);
}

static struct error *dump(const struct analysis *analysis) {
    struct paged_output paged;
    paged_output_open(&paged);
    struct error *error = NULL;
    VEC_EACH (input, &analysis->inputs)
        error = error ?: dump_print(analysis->workspace, *input, &paged.out);
    struct error *closing = paged_output_close(&paged);
    if (error)
        error_free(closing);
    return error ?: closing;
}

static struct error *browse(const struct annotate_run *run, const struct choice *choice) {
    struct browser_options options = {.rows = choice->rows->options,
                                      .direction = TOWARD_CALLERS,
                                      .show_samples = run->show_samples,
                                      .annotate = run->code.annotate,
                                      .listing = run->code.listing,
                                      .annotated = choice->functions.items[0]};
    return browser_run(run->analysis.profile, &options);
}

static struct error *annotate(struct annotate_run *run, int argc, char **argv) {
    if (argc > (run->symbol ? 0 : 1))
        return error_new("name only one function; quote a name that has spaces");
    if (argc)
        run->symbol = argv[0];
    if (run->show_samples && run->show_period)
        return error_new("choose one of --show-nr-samples and --show-total-period");
    run->code.listing.measure.unit = run->show_period    ? SHOW_PERIOD
                                     : run->show_samples ? SHOW_SAMPLES
                                                         : SHOW_PERCENT;
    bool prints = run->stdio || run->json || run->dump || run->group || run->show_period;
    if (run->tui && prints)
        return error_new("--tui cannot go with --stdio, --json or another option that prints text");
    if (run->code.annotate.sources.strip && !run->code.annotate.sources.prefix)
        return error_new("--prefix-strip needs --prefix");
    run->code.annotate.no_inline = run->analysis.options.no_inline;
    bool browses = run->tui || (!prints && browser_is_possible());
    TRY(analysis_open(&run->analysis));
    if (run->dump)
        return dump(&run->analysis);
    TRY(analysis_read(&run->analysis,
                      (struct profile_options){.dimensions = browses ? BY_PID | BY_TID : 0}));

    CLEANUP(choices_deinit) choice_vec choices = {0};
    for (uint32_t event = 0; event < run->analysis.profile->events.count; event++)
        vec_push(&choices, choose(run, event));
    VEC_EACH (choice, &choices)
        if (choice->functions.count)
            return browses     ? browse(run, choice)
                   : run->json ? print_json(run, &choices)
                               : print_text(run, &choices);
    return nothing_chosen(run);
}

extern const struct command annotate_command;

static int run_annotate(int argc, char **argv) {
    struct annotate_run run = {.percent_limit = DEFAULT_PERCENT_LIMIT};
    struct error *error = options_parse(&annotate_command, &argc, &argv, &run);
    if (!error)
        error = annotate(&run, argc, argv);
    if (run.quiet)
        notes_destroy(TAKE(run.analysis.notes));
    analysis_deinit(&run.analysis);
    return exit_status(error);
}

static struct error *set_colour(void *colour, const char *mode) {
    static const char *const modes[] = {
        [TOGGLE_DEFAULT] = "auto", [TOGGLE_OFF] = "never", [TOGGLE_ON] = "always"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (str_equal(mode, modes[i])) {
            *(enum toggle *)colour = (enum toggle)i;
            return NULL;
        }
    }
    return error_new("choose always, never or auto");
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct annotate_run, member, value, help)

static const struct option_spec output_options[] = {
    SPEC('s', "symbol", TEXT, symbol, "NAME", "the function to show"),
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT",
         "without a name, show every function with at least this share (default: 1)"),
    SPEC(0, "skip-missing", FLAG, skip_missing, NULL,
         "leave out functions whose machine code cannot be read"),
    SPEC('n', "show-nr-samples", FLAG, show_samples, NULL, "show sample counts, not percentages"),
    SPEC(0, "show-total-period", FLAG, show_period, NULL, "show event counts, not percentages"),
    SPEC(0, "group", FLAG, group, NULL, "show the events side by side, in perf's layout"),
    SPEC(0, "stdio", FLAG, stdio, NULL, "print text, even on a terminal"),
    SPEC(0, "stdio2", FLAG, stdio, NULL, NULL),
    SPEC(0, "tui", FLAG, tui, NULL, "open the browser"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
    OPTION_CALLING(0, "stdio-color", set_colour, struct annotate_run, colour, "WHEN",
                   "colour the text always, never, or auto: on a terminal (default: auto)"),
    SPEC('D', "dump-raw-trace", FLAG, dump, NULL, "print the raw records instead"),
    SPEC('q', "quiet", FLAG, quiet, NULL, "print no notes or warnings"),
    SPEC('v', "verbose", FLAG, analysis.options.verbose, NULL,
         "also warn of missing symbols that affect few samples"),
    {0},
};

static const struct option_group groups[] = {
    {"Output", output_options, 0},
    {"Code", code_option_specs, offsetof(struct annotate_run, code)},
    ANALYSIS_OPTION_GROUPS(struct annotate_run, analysis.options),
    {0},
};

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show which lines and instructions of a function took the samples",
    .example = "assay annotate\n"
               "assay annotate --stdio parse_line",
    .operands = "[FUNCTION]",
    .details = "Self is the samples taken on an instruction, and Calls those in what it called. "
               "Both are percentages of the function. Because of skid, a sample often lands one "
               "instruction after the one that was slow.\n"
               "\n"
               "x86 and aarch64 code is disassembled; other code, and Python, is shown by source "
               "line. Under the name perf, the text has perf's layout.",
    .groups = groups,
    .accepted = PERF_OPTIONS(
        {"--objdump= --addr2line=", "assay disassembles and reads line tables by itself"},
        {"-m --modules", "assay always loads the symbols of kernel modules"},
        {"--demangle-kernel", "assay demangles the kernel's symbols like any others"},
        {"--ignore-vmlinux", "kernel symbols come from kallsyms, unless -k names a vmlinux"},
        {"--skip-empty", "events without samples are never listed"}),
    .refused =
        PERF_OPTIONS({"--itrace", NEEDS_HARDWARE_TRACE}, {"--gtk", NEEDS_PLUG_IN},
                     {"--data-type --type-stat --insn-stat --code-with-type", NEEDS_DATA_TYPES}),
    .run = run_annotate,
};
