#include "cli/options/annotate.h"
#include "analysis/annotation/hits.h"
#include "base/text.h"
#include "cli/options/analysis.h"
#include "view/annotate/print.h"
#include "view/browser/browser.h"

#define DEFAULT_PERCENT_LIMIT 1.0

struct annotate_run {
    struct analysis analysis;
    struct code_options code;
    const char *symbol;
    double percent_limit;
    bool stdio, tui, json, show_samples;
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
    return str_starts(function->name, typed) && strchr("(.<", function->name[strlen(typed)]);
}

static bool is_wanted(const struct annotate_run *run, const struct rows *rows,
                      const struct row *row) {
    if (run->symbol)
        return is_called(row->function, run->symbol);
    return row->function->kind != FUNCTION_UNKNOWN && row->self->samples &&
           weights_percent(row->self, rows->total) >= run->percent_limit;
}

static struct choice choose(const struct annotate_run *run, uint32_t event) {
    struct rows_options options = {.keys = {{SORT_DSO, SORT_SYMBOL}, 2},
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
        if (!symbol)
            continue;
        if (symbol != row->function)
            notes_add(run->analysis.notes, "%s is inlined; showing %s, where most of it ran",
                      row->function->name, symbol->name);
        vec_push(&choice.functions, symbol);
    }
    return choice;
}

static struct error *nothing_chosen(const struct annotate_run *run) {
    const struct profile *profile = run->analysis.profile;
    if (!profile->entries.count)
        return error_new("nothing to annotate: no sample was recorded, or none passed the filters");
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

static struct error *print_text(const struct annotate_run *run, const choice_vec *choices) {
    struct annotation_style style = {run->code.listing, run->show_samples, console_has_colour()};
    struct paged_output paged;
    paged_output_open(&paged);
    const char *separator = "";
    VEC_EACH (choice, choices) {
        for (size_t i = 0; i < choice->functions.count && !paged.out.errnum; i++) {
            AUTO(annotation) *annotation =
                annotation_create(choice->rows, choice->functions.items[i], &run->code.annotate);
            output_str(&paged.out, separator);
            separator = "\n\n";
            annotation_print(annotation, &style, &paged.out);
        }
    }
    return paged_output_close(&paged);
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
    if (run->tui && (run->stdio || run->json))
        return error_new("--tui cannot go with --stdio or --json");
    if (run->code.annotate.sources.strip && !run->code.annotate.sources.prefix)
        return error_new("--prefix-strip needs --prefix");
    run->code.annotate.no_inline = run->analysis.options.no_inline;
    bool browses = run->tui || (!run->stdio && !run->json && browser_is_possible());
    TRY(analysis_open(&run->analysis));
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
    analysis_deinit(&run.analysis);
    return exit_status(error);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct annotate_run, member, value, help)

static const struct option_spec output_options[] = {
    SPEC('s', "symbol", TEXT, symbol, "NAME", "the function to show"),
    SPEC(0, "percent-limit", REAL, percent_limit, "PERCENT",
         "without a name, show the functions with this share (1)"),
    SPEC('n', "show-nr-samples", FLAG, show_samples, NULL, "show samples in place of shares"),
    SPEC(0, "stdio", FLAG, stdio, NULL, "print text, even on a terminal"),
    SPEC(0, "stdio2", FLAG, stdio, NULL, NULL),
    SPEC(0, "tui", FLAG, tui, NULL, "open the browser"),
    SPEC(0, "json", FLAG, json, NULL, "print JSON"),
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
    .details = "Shares are of the function's own samples and of those in what it called. A sample\n"
               "often lands one instruction after the one that was slow.\n"
               "\n"
               "x86 and aarch64 code is disassembled; other code is shown by source line.",
    .groups = groups,
    .absent = "-D --dump-raw-trace -m --modules -q --quiet -v --verbose --demangle-kernel --group "
              "--gtk --ignore-vmlinux --itrace --objdump --addr2line --percent-type "
              "--show-total-period --skip-missing --stdio-color --data-type --type-stat "
              "--insn-stat --skip-empty --code-with-type",
    .run = run_annotate,
};
