#include "base/file.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/options/options.h"
#include "events/listing.h"
#include "view/json.h"

struct list_options {
    bool verbose, json, names_only;
    const char *output, *pmu;
};

static void print_table(struct output *out, const struct listing *listing, bool verbose) {
    static const char *const labels[LISTING_KIND_COUNT] = {
        [LISTING_HARDWARE] = "Hardware event", [LISTING_SOFTWARE] = "Software event",
        [LISTING_TOOL] = "Tool event",         [LISTING_CACHE] = "Hardware cache event",
        [LISTING_PMU] = "Kernel PMU event",    [LISTING_VENDOR] = "Vendor event",
        [LISTING_SYNTAX] = "Event syntax",     [LISTING_TRACEPOINT] = "Tracepoint event"};
    VEC_EACH (entry, &listing->entries) {
        AUTO_FREE char *names = entry->alias ? str_format("%s OR %s", entry->name, entry->alias)
                                             : str_copy(entry->name);
        output_str(out, "  ");
        output_text_padded(out, names, -50);
        output_printf(out, " [%s]\n", labels[entry->kind]);
        if (verbose && entry->description) {
            output_str(out, "       ");
            output_text(out, entry->description);
            output_char(out, '\n');
        }
    }
}

static void print_names(struct output *out, const struct listing *listing) {
    VEC_EACH (entry, &listing->entries) {
        if (entry->kind == LISTING_SYNTAX)
            continue;
        output_text(out, entry->name);
        output_char(out, '\n');
    }
}

static void print_json(struct output *out, const struct listing *listing) {
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_array(&json, "events");
    VEC_EACH (entry, &listing->entries) {
        if (entry->kind == LISTING_SYNTAX)
            continue;
        json_object(&json, NULL);
        json_string(&json, "name", entry->name);
        json_string(&json, "alias", entry->alias);
        json_string(&json, "kind", listing_kind_word(entry->kind));
        json_string(&json, "description", entry->description);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}

static void print(struct output *out, const struct list_options *options,
                  const struct listing *listing) {
    if (options->json)
        print_json(out, listing);
    else if (options->names_only)
        print_names(out, listing);
    else
        print_table(out, listing, options->verbose);
}

static struct error *save(const struct list_options *options, const struct listing *listing) {
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, options->output, 0666));
    print(&file.out, options, listing);
    return staged_file_commit(&file);
}

static struct error *show(const struct list_options *options, const struct listing *listing) {
    struct paged_output paged;
    paged_output_open(&paged);
    print(&paged.out, options, listing);
    return paged_output_close(&paged);
}

static struct error *list(const struct list_options *options, const string_vec *patterns) {
    AUTO(notes) *notes = notes_create();
    AUTO_LISTING struct listing listing = {0};
    listing_fill(&listing, &real_kernel, patterns, options->verbose, notes);
    if (options->pmu)
        listing_keep_pmu(&listing, &real_kernel, options->pmu);
    if (!listing.entries.count)
        console_say("no event of this machine matches");
    struct error *error = (options->output ? save : show)(options, &listing);
    if (!options->names_only)
        console_print_notes(notes);
    return error;
}

extern const struct command list_command;

static int run(int argc, char **argv) {
    struct list_options options = {0};
    struct error *error = options_parse(&list_command, &argc, &argv, &options);
    string_vec patterns = {.items = (const char **)argv, .count = (size_t)argc};
    return exit_status(error ? error : list(&options, &patterns));
}

#define SPEC(letter, name, member, help)                                                           \
    OPTION(letter, name, FLAG, struct list_options, member, NULL, help)

static const struct option_spec specs[] = {
    SPEC('v', "long-desc", verbose, "describe each event, and give the fields of tracepoints"),
    SPEC('d', "desc", verbose, NULL),
    SPEC(0, "details", verbose, NULL),
    SPEC('j', "json", json, "print JSON"),
    SPEC(0, "raw-dump", names_only, "print only the names"),
    OPTION(0, "unit", TEXT, struct list_options, pmu, "PMU",
           "only the events of this PMU, such as cpu, software or msr"),
    OPTION(0, "cputype", TEXT, struct list_options, pmu, "PMU", NULL),
    OPTION('o', "output", PATH, struct list_options, output, "FILE",
           "write here (default: standard output)"),
    {0},
};

static const struct option_group groups[] = {{"Options", specs, 0}, {0}};

const struct command list_command = {
    .name = "list",
    .summary = "list the events that this machine offers",
    .example = "assay list\n"
               "assay list -v 'sched:*'",
    .operands = "[PATTERN...]",
    .details = "A pattern is a part of a name, a glob, or a kind: hw, sw, cache, pmu, vendor or\n"
               "tracepoint.",
    .groups = groups,
    .accepted = PERF_OPTIONS({"--deprecated", "no event is hidden as deprecated"},
                             {"--debug", "the reasons why events are missing are always printed"}),
    .run = run,
};
