#include <inttypes.h>

#include "base/text.h"
#include "cli/commands/data.h"
#include "view/data/attr_text.h"

struct evlist_options {
    struct analysis analysis;
    bool verbose, frequency, groups, json;
};

extern const struct command evlist_command;

static void print_event(const struct evlist_options *options, const struct header *header,
                        const struct event *event, struct output *out) {
    if (options->groups && event->group_leader != event->index)
        return;
    if (options->groups && event->group_size > 1)
        group_print(header, event, out);
    else
        output_text(out, event->name);
    if (options->verbose) {
        output_str(out, ": ");
        attr_print(&event->attr, ": ", out);
    } else if (options->frequency) {
        output_printf(out, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
                      (uint64_t)event->attr.sample_period);
    }
    output_char(out, '\n');
}

static struct error *list_events(struct evlist_options *options) {
    if (options->groups && (options->verbose || options->frequency))
        return error_new("--group cannot be combined with -v or -F");
    TRY(analysis_open_one(&options->analysis, &evlist_command));
    const struct header *header = reader_header(options->analysis.inputs.items[0]->reader);
    AUTO_OUTPUT struct output out = console_stdout();
    if (options->json) {
        struct json json = {.out = &out};
        json_object(&json, NULL);
        events_print_json(header, "events", &json);
        json_end_object(&json);
        json_finish(&json);
    } else {
        VEC_EACH (event, &header->events)
            print_event(options, header, *event, &out);
    }
    return output_flush(&out);
}

static int run(int argc, char **argv) {
    struct evlist_options options = {0};
    struct error *error = options_parse(&evlist_command, &argc, &argv, &options);
    if (!error)
        error = list_events(&options);
    analysis_deinit(&options.analysis);
    return exit_status(error);
}

#define SWITCH(letter, name, member, help)                                                         \
    OPTION(letter, name, FLAG, struct evlist_options, member, NULL, help)

static const struct option_spec output_options[] = {
    SWITCH('v', "verbose", verbose, "show every field of each event's perf_event_attr"),
    SWITCH('F', "freq", frequency, "show each event's sampling frequency or period"),
    SWITCH('g', "group", groups, "show groups in braces"),
    SWITCH(0, "json", json, "print JSON"),
    {0},
};

const struct command evlist_command = {
    .name = "evlist",
    .summary = "list the events of a recording",
    .example = "assay evlist -v",
    .groups =
        (const struct option_group[]){
            {"Output", output_options, 0},
            {"Input", input_options, offsetof(struct evlist_options, analysis.options)},
            {0},
        },
    .refused = PERF_OPTIONS({"--trace-fields", "'assay script' prints a tracepoint's fields"}),
    .run = run,
};
