#include "cli/commands/export.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analysis/event_choice.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/page.h"
#include "view/page/page.h"

enum {
    DEFAULT_BUCKET_SECONDS = 10,
    MOST_BUCKET_SECONDS = 366 * 24 * 3600,
    MOST_WAITS_FOLLOWED = 1000000 // for the critical path, which needs all of them in memory
};

static const char *const weight_names[] = {[WEIGHT_SAMPLES] = "samples",
                                           [WEIGHT_PERIOD] = "period",
                                           [WEIGHT_SCALED] = "scaled",
                                           [WEIGHT_TIME] = "time"};

#define BY_THREAD .dimensions = (BY_PID | BY_TID)

static const struct format {
    const char *name;
    const char *endings[2]; // of the file names that ask for it
    void (*write)(const struct export_request *request, struct output *out);
    struct profile_options needs;
    bool weighted;      // it holds one weight, which --weight chooses
    bool shows_threads; // with their lives and the critical path
    bool every_event, bucketed, binary;
} formats[] = {
    {"folded",
     {".folded", ".collapsed"},
     export_folded,
     {.functions_only = true},
     .weighted = true},
    {"pprof",
     {".pprof", ".pb.gz"},
     export_pprof,
     {BY_THREAD, .detail = NAME_LINES},
     .binary = true},
    {"firefox", {".firefox.json"}, export_firefox, {BY_THREAD, .moments = true}, .weighted = true},
    {"chrome",
     {".chrome.json", ".trace.json"},
     export_chrome,
     {BY_THREAD, .moments = true},
     .shows_threads = true},
    {"svg", {".svg"}, export_svg, {.functions_only = true}, .weighted = true},
    {"html",
     {".html", ".htm"},
     page_write,
     {BY_THREAD, .timeline = true},
     .shows_threads = true,
     .every_event = true},
    {"csv", {".csv"}, export_csv, .every_event = true, .bucketed = true},
    {"jsonl", {".jsonl", ".ndjson"}, export_jsonl, .every_event = true, .bucketed = true},
};

// What the options come to, before any input is read.
struct plan {
    const struct format *format;
    struct profile_options wanted;
    enum export_weight weight;
};

static bool has_ending(const struct format *format, const char *path) {
    for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
        if (str_ends(path, format->endings[i]))
            return true;
    return false;
}

#define FORMAT_CHOICES "folded, pprof, firefox, chrome, svg, html, csv or jsonl"

static const struct format *find_format(const struct export_options *options) {
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
        if (options->format ? str_equal(options->format, format->name)
                            : options->output && has_ending(format, options->output))
            return format;
    return NULL;
}

static struct error *no_format(const struct export_options *options) {
    if (!options->format && options->output)
        return error_new("cannot tell the format from the name %s; pass --format " FORMAT_CHOICES,
                         options->output);
    if (!options->format)
        return error_new("name an output, as in -o profile.html, or pass --format " FORMAT_CHOICES);
    struct suggestion nearest = {.typed = options->format};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        suggestion_offer(&nearest, formats[i].name);
    return suggestion_error(&nearest, "format", "choose " FORMAT_CHOICES);
}

static struct error *plan_weight(const char *name, struct plan *plan) {
    struct suggestion nearest = {.typed = name};
    for (unsigned weight = 0; weight < COUNT_OF(weight_names); weight++) {
        suggestion_offer(&nearest, weight_names[weight]);
        if (!str_equal(name, weight_names[weight]))
            continue;
        plan->weight = (enum export_weight)weight;
        return plan->format->weighted
                   ? NULL
                   : error_new(
                         "the %s format holds every weight that it can; leave out --weight %s",
                         plan->format->name, name);
    }
    return suggestion_error(&nearest, "weight", "choose samples, period, scaled or time");
}

static struct error *plan_bucket(const char *text, struct plan *plan) {
    uint64_t seconds = DEFAULT_BUCKET_SECONDS;
    if (!plan->format->bucketed)
        return text ? error_new("--bucket is only for the csv and jsonl formats") : NULL;
    if (text && (!parse_u64(text, &seconds) || !seconds || seconds > MOST_BUCKET_SECONDS))
        return error_new("--bucket takes a whole number of seconds from 1 to %d, not '%s'",
                         MOST_BUCKET_SECONDS, text);
    plan->wanted.bucket_ns = seconds * NS_PER_SECOND;
    return NULL;
}

static bool goes_to_stdout(const struct export_options *options) {
    return !options->output || str_equal(options->output, "-");
}

static struct error *complete_plan(const struct export_options *options, struct plan *plan) {
    if (plan->format->binary && goes_to_stdout(options) && isatty(STDOUT_FILENO))
        return error_new("the %s format is binary; name a file with -o", plan->format->name);
    if (options->wall && options->event)
        return error_new("--wall joins two events into one; leave out --event");
    plan->wanted = plan->format->needs;
    plan->wanted.wall = options->wall;
    // Tables keep the kinds of core apart, and so does naming one: cpu_atom/cycles/.
    plan->wanted.merge_cores = !options->split_cores && !plan->format->bucketed &&
                               !(options->event && str_starts(options->event, "cpu_"));
    if (options->source && !plan->wanted.timeline)
        return error_new("--source is only for the html format");
    if (options->source)
        plan->wanted.detail |= NAME_LINES;
    if (options->weight)
        TRY(plan_weight(options->weight, plan));
    plan->wanted.without_time =
        plan->wanted.functions_only && plan->weight != WEIGHT_TIME && !options->wall;
    return plan_bucket(options->bucket, plan);
}

static struct error *find_event(const struct profile *profile, const char *name, uint32_t *found) {
    AUTO_VEC u32_vec chosen = {0};
    TRY(profile_choose_events(profile, name, &chosen));
    if (!chosen.count)
        return error_new("--event needs the name of an event");
    *found = chosen.items[0];
    if (chosen.count > 1)
        notes_add(profile->workspace->notes, "--event chooses one event; exporting %s",
                  profile->events.items[*found].name);
    return NULL;
}

static uint32_t first_sampled_event(const struct profile *profile, bool with_waits,
                                    struct notes *notes) {
    AUTO_OUTPUT struct output others = {0};
    const struct profile_event *first = NULL;
    VEC_EACH (event, &profile->events) {
        if (with_waits && event->period_kind == PERIOD_OFF_CPU_TIME)
            continue;
        if (event->kept.samples && first)
            output_printf(&others, "%s%s", others.size ? ", " : "", event->name);
        else if (event->kept.samples)
            first = event;
    }
    if (others.size)
        notes_add(notes, "exporting %s; --event chooses another: %s", first->name,
                  output_string(&others));
    return first ? (uint32_t)(first - profile->events.items) : 0;
}

// If not, counting samples gives the same shares as the report, which weighs their periods.
static bool periods_vary(const struct profile *profile, uint32_t event) {
    const struct weights *all = &profile->events.items[event].kept;
    VEC_EACH (entry, &profile->entries)
        if (entry->key.event == event && (__uint128_t)entry->weights.scaled * all->samples !=
                                             (__uint128_t)all->scaled * entry->weights.samples)
            return true;
    return false;
}

static enum export_weight default_weight(const struct export_request *request,
                                         struct notes *notes) {
    const struct profile_event *event = &request->profile->events.items[request->event];
    if (event->period_kind == PERIOD_OFF_CPU_TIME || event->period_kind == PERIOD_WALL_TIME)
        return WEIGHT_TIME;
    if (!periods_vary(request->profile, request->event))
        return WEIGHT_SAMPLES;
    notes_add(notes,
              "the periods of %s vary, so samples are weighted by them, as in the report; "
              "--weight samples counts each once",
              event->name);
    return WEIGHT_SCALED;
}

static void note_unsampled(const struct export_request *request, struct notes *notes) {
    for (uint32_t i = 0; i < request->profile->events.count; i++) {
        const struct profile_event *event = &request->profile->events.items[i];
        if (!event->unsampled.missing || (request->event != EVERY_EVENT && request->event != i))
            continue;
        AUTO_OUTPUT struct output text = {0};
        unsampled_describe(&event->unsampled, &text);
        notes_add(notes, "%s", output_string(&text));
    }
}

static struct error *make_request(const struct export_options *options, const struct plan *plan,
                                  struct export_request *request) {
    const struct profile *profile = options->analysis.profile;
    struct notes *notes = options->analysis.notes;
    *request = (struct export_request){.profile = profile,
                                       .event = EVERY_EVENT,
                                       .weight = plan->weight,
                                       .with_waits = plan->format->shows_threads && !options->event,
                                       .source = options->source,
                                       .source_search = options->source_search};
    if (!profile->events.count)
        return error_new("the recording has no sampled event, so there is nothing to export");
    if (options->event)
        TRY(find_event(profile, options->event, &request->event));
    else if (!plan->format->every_event)
        request->event = first_sampled_event(profile, request->with_waits, notes);
    if (!profile->entries.count)
        notes_add(notes, "the export is empty: no sample was recorded, or none passed the filters");
    note_unsampled(request, notes);
    if (request->event == EVERY_EVENT)
        return NULL;

    const struct profile_event *event = &profile->events.items[request->event];
    if (!options->weight && plan->format->weighted)
        request->weight = default_weight(request, notes);
    if (request->weight == WEIGHT_TIME && event->kept.samples && !event->kept.time_ns)
        return error_new("the samples of %s cannot be converted to time; choose another --weight",
                         event->name);
    if (request->weight == WEIGHT_TIME && event->time_estimated)
        notes_add(notes, "times are estimated from the gaps between samples");
    if (request->weight == WEIGHT_PERIOD && event->multiplexed)
        notes_add(notes, "%s was multiplexed; --weight scaled estimates its full count",
                  event->name);
    return NULL;
}

static struct error *refuse_to_replace_input(const struct export_options *options) {
    struct stat output, input;
    if (stat(options->output, &output) < 0 || !S_ISREG(output.st_mode))
        return NULL;
    VEC_EACH (path, &options->analysis.options.inputs)
        if (stat(*path, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return error_new("%s is the recording itself; name another output", options->output);
    return NULL;
}

static bool has_waits(const struct header *header) {
    VEC_EACH (event, &header->events)
        if (event_marks_off_cpu(*event))
            return true;
    return false;
}

// The second reading of a recording, which the critical path needs.
struct second_pass {
    struct input *input;
    struct filter *filter;
    struct history *history;
    path_step_vec path;
};

static void second_pass_deinit(struct second_pass *pass) {
    vec_free(&pass->path);
    history_destroy(pass->history);
    filter_destroy(pass->filter);
    input_destroy(pass->input);
}

static struct error *find_critical_path(const struct analysis *analysis, struct second_pass *pass) {
    const struct input *first = analysis->inputs.items[0];
    const struct recording *recording = analysis->profile->recordings.items;
    if (analysis->inputs.count > 1 || !has_waits(recording->header))
        return NULL;
    struct stat status;
    if (str_equal(first->path, "-") || stat(first->path, &status) < 0 || S_ISFIFO(status.st_mode)) {
        notes_add(analysis->notes, "the critical path is left out, as a pipe cannot be read twice");
        return NULL;
    }
    const uint64_t *records = recording->tally.records;
    if (records[PERF_RECORD_SWITCH] + records[PERF_RECORD_SWITCH_CPU_WIDE] >
        2 * (uint64_t)MOST_WAITS_FOLLOWED) {
        notes_add(analysis->notes, "the critical path is left out to save memory, as there are "
                                   "over a million waits; 'assay waits --critical-path' prints it");
        return NULL;
    }
    TRY(input_open(first->path, true, NULL, &pass->input));
    pass->input->archive = first->archive;
    TRY(filter_create(&analysis->options.filter, &pass->filter));
    pass->history =
        history_create(analysis->workspace, &(struct history_options){.filter = pass->filter});
    TRY(history_read(pass->history, pass->input));
    if (pass->history->threads.count > 1)
        pass->path = critical_path_of(pass->history);
    return NULL;
}

static void watch_tasks(struct profile *profile, void *tasks) {
    task_table_watch(tasks, profile);
}

static struct error *write_export(const struct export_options *options, const struct format *format,
                                  const struct export_request *request) {
    if (goes_to_stdout(options)) {
        AUTO_OUTPUT struct output out = console_stdout();
        format->write(request, &out);
        return output_flush(&out);
    }
    AUTO_STAGED_FILE struct staged_file file = {0};
    TRY(staged_file_open(&file, options->output, 0666));
    format->write(request, &file.out);
    return staged_file_commit(&file);
}

struct error *run_export(struct export_options *options) {
    struct analysis *analysis = &options->analysis;
    struct plan plan = {.format = find_format(options)};
    if (!plan.format)
        return no_format(options);
    TRY(complete_plan(options, &plan));
    TRY(analysis_open(analysis));
    if (!goes_to_stdout(options))
        TRY(refuse_to_replace_input(options));
    CLEANUP(task_table_deinit) struct task_table tasks = {0};
    analysis->prepare = plan.format->shows_threads ? watch_tasks : NULL;
    analysis->prepare_context = &tasks;
    TRY(analysis_read(analysis, plan.wanted));
    task_table_finish(&tasks);

    struct export_request request;
    TRY(make_request(options, &plan, &request));
    CLEANUP(second_pass_deinit) struct second_pass pass = {0};
    if (plan.format->shows_threads)
        TRY(find_critical_path(analysis, &pass));
    AUTO_OUTPUT struct output filters = {0};
    request.caption = caption_of(analysis->profile, &filters);
    request.tasks = &tasks;
    request.critical_path = pass.path;
    return write_export(options, plan.format, &request);
}

extern const struct command export_command;

static int run(int argc, char **argv) {
    struct export_options options = {0};
    struct error *error = options_parse(&export_command, &argc, &argv, &options);
    if (!error)
        error = run_export(&options);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

#define SPEC(letter, name, kind, member, value, help)                                              \
    OPTION(letter, name, kind, struct export_options, member, value, help)

static const struct option_spec output_options[] = {
    SPEC('o', "output", PATH, output, "FILE", "where to write (default: standard output)"),
    SPEC(0, "format", TEXT, format, "NAME", FORMAT_CHOICES " (default: from the output's name)"),
    SPEC('e', "event", TEXT, event, "NAME", "export only this event"),
    SPEC(0, "weight", TEXT, weight, "WHAT",
         "what folded, svg and firefox add up: samples, period, scaled (the period, corrected for "
         "multiplexing) or time (default: what gives the report's shares)"),
    SPEC(0, "wall", FLAG, wall, NULL,
         "export wall time: CPU time plus off-CPU time, in nanoseconds"),
    SPEC(0, "bucket", TEXT, bucket, "SECONDS",
         "the interval that each row of csv and jsonl covers (default: 10)"),
    SPEC(0, "split-cores", FLAG, split_cores, NULL,
         "on a hybrid CPU, keep one event for each kind of core, as csv and jsonl always do"),
    SPEC(0, "source", FLAG, source, NULL,
         "put the hot lines of source code into the html page, with their costs"),
    {0},
};

const struct option_spec source_search_options[] = {
    OPTION(0, "prefix", PATH, struct source_search, prefix, "DIR",
           "look for source files under this directory"),
    OPTION(0, "prefix-strip", NUMBER, struct source_search, strip, "N",
           "with --prefix, first drop N leading directories from their paths"),
    {0},
};

static const struct option_group groups[] = {
    {"Output", output_options, 0},
    ANALYSIS_OPTION_GROUPS(struct export_options, analysis.options),
    {"Source", source_search_options, offsetof(struct export_options, source_search)},
    {0},
};

const struct command export_command = {
    .name = "export",
    .summary = "write a profile as a web page, a flame graph, or for another tool",
    .example = "assay export -o profile.html\n"
               "assay export --format folded --weight period",
    .details = "Without --format, the output's extension selects the format: .html, .svg, .folded, "
               ".pprof or .pb.gz, .firefox.json, .chrome.json, .csv, .jsonl.\n"
               "\n"
               "html, csv and jsonl hold every event. The other formats hold one: that of --event, "
               "or else the first that has samples; chrome adds the waits. Several recordings "
               "given with -i are merged.",
    .groups = groups,
    .run = run,
};
