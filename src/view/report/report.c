#include "view/report/report.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/quality.h"
#include "base/text.h"

static bool keep_all(void *context, const struct entry *entry) {
    (void)context;
    (void)entry;
    return true;
}

struct rows_options report_rows_options(const struct profile *profile,
                                        const struct report_options *options, uint32_t event) {
    uint32_t count = 1;
    if (options->grouping == GROUPS_ALL_IN_ONE)
        count = (uint32_t)profile->events.count - event;
    else if (options->grouping == GROUPS_AS_RECORDED && event < profile->events.count)
        count = profile->events.items[event].group_size;
    return (struct rows_options){.keys = options->keys,
                                 .event = event,
                                 .event_count = count,
                                 .children = options->children,
                                 .keep = options->relative ? keep_all : NULL};
}

static double seconds(uint64_t ns) {
    return (double)ns / 1e9;
}

// Begins a line about one event, which is named if the table has several.
static void begin_fact(const struct rows *rows, const struct profile_event *event, const char *what,
                       struct output *out) {
    output_printf(out, "# %s", what);
    if (rows->options.event_count > 1) {
        output_str(out, " of ");
        output_text(out, event->name);
    }
    output_str(out, ": ");
}

static void print_time(const struct rows *rows, const struct profile_event *event,
                       struct output *out) {
    begin_fact(rows, event,
               rows->profile->options.wall ? "Wall time "
               : event->is_wait            ? "Time waited "
                                           : "CPU time ",
               out);
    output_printf(out, "%.6f (sec)", seconds(event->kept.time_ns));
    if (event->time_estimated)
        output_str(
            out, event->time_capped
                     ? ", an estimate from the gaps between samples, with long gaps taken for sleep"
                     : ", an estimate from the time run between samples");
    output_char(out, '\n');
}

static void print_completeness(const struct rows *rows, uint32_t index, struct output *out) {
    struct completeness stacks = profile_completeness(rows->profile, index);
    if (!stacks.judged)
        return;
    // Never rounded up to all of them.
    double percent = floor(1000.0 * (double)stacks.complete / (double)stacks.judged) / 10;
    begin_fact(rows, &rows->profile->events.items[index], "Complete stacks", out);
    output_printf(out, "%.1f%% (%" PRIu64 " of %" PRIu64 "%s)\n", percent, stacks.complete,
                  stacks.judged,
                  stacks.estimated ? ", an estimate from the names of their roots" : "");
    if (stacks.cure)
        output_printf(out, "# For more, %s\n", stacks.cure);
}

static void print_event_facts(const struct rows *rows, uint32_t index, bool show_time,
                              struct output *out) {
    const struct profile_event *event = &rows->profile->events.items[index];
    if (event->multiplexed) {
        begin_fact(rows, event, "Multiplexing", out);
        output_printf(out,
                      "counted %.2f%% of the time; sampled %" PRIu64 ", scaled %" PRIu64
                      " (an estimate)\n",
                      100.0 * (double)event->running_ns / (double)event->enabled_ns,
                      event->total.period, event->total.scaled);
    }
    if (event->kept.samples != event->total.samples) {
        begin_fact(rows, event, "Kept by the filters", out);
        output_printf(out, "%" PRIu64 " samples (%.2f%%)\n", event->kept.samples,
                      weights_percent(&event->kept, &event->total));
    }
    if (show_time)
        print_time(rows, event, out);
}

static void print_metrics(const struct row_metrics *metrics, struct output *out) {
    for (size_t i = 0; i < metrics->metrics.count; i++) {
        output_str(out, "# Metric ");
        output_text(out, metrics->metrics.items[i]->name);
        output_str(out, " = ");
        output_text(out, metrics->metrics.items[i]->formula);
        if (isfinite(metrics->totals[i].value))
            output_printf(out, ": %s%.2f in total\n", metrics->totals[i].few_samples ? "~" : "",
                          metrics->totals[i].value);
        else
            output_str(out, ": it divides by zero\n");
    }
    if (metrics->metrics.count)
        output_printf(out, "# A ~ marks a value that rests on fewer than %d samples of an event\n",
                      METRIC_LEAST_SAMPLES);
}

static struct weights total_of(const struct profile *profile, const struct rows_options *table) {
    struct weights sum = {0};
    for (uint32_t i = 0; i < table->event_count; i++)
        weights_add(&sum, &profile->events.items[table->event + i].total);
    return sum;
}

static void print_heading(const struct rows *rows, const struct row_metrics *metrics,
                          bool show_time, struct output *out) {
    const struct profile *profile = rows->profile;
    uint32_t first = rows->options.event, count = rows->options.event_count;
    struct weights total = total_of(profile, &rows->options);
    output_printf(out, "# Samples: %" PRIu64 " of event%s '", total.samples, count > 1 ? "s" : "");
    for (uint32_t i = first; i < first + count; i++) {
        output_str(out, i > first ? ", " : "");
        output_text(out, profile->events.items[i].name);
    }
    output_printf(out, "'\n# Event count (approx.): %" PRIu64 "\n", total.period);
    if (profile->options.dimensions & BY_BRANCH)
        output_str(
            out,
            "# Each branch counts as a sample; --no-branch-stack counts the samples themselves\n");
    if (show_time) {
        uint64_t span = 0;
        VEC_EACH (recording, &profile->recordings)
            span += recording->tally.last_time - recording->tally.first_time;
        output_printf(out, "# Total sampling time : %.6f (sec)\n", seconds(span));
    }
    for (uint32_t i = first; i < first + count; i++)
        print_event_facts(rows, i, show_time, out);
    print_completeness(rows, first, out);
    print_metrics(metrics, out);
    output_str(out, "#\n");
}

static void print_table(const struct profile *profile, const struct report_options *options,
                        const struct rows_options *wanted, struct output *out) {
    AUTO(rows) *rows = rows_create(profile, wanted);
    CLEANUP(row_metrics_deinit)
    struct row_metrics metrics = row_metrics_of(rows, &options->metrics);
    struct table_options table = options->table;
    if (!profile->events.items[wanted->event].has_stacks)
        table.graph.style = GRAPH_NONE;
    if (!table.quiet)
        print_heading(rows, &metrics, table.show_time, out);
    report_table_print(rows, &metrics, &table, out);
    output_str(out, "\n\n");
}

void report_print(const struct profile *profile, const struct report_options *options,
                  struct output *out) {
    if (!options->table.quiet)
        output_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n", profile_lost(profile));
    for (uint32_t event = 0; event < profile->events.count;) {
        struct rows_options wanted = report_rows_options(profile, options, event);
        if (total_of(profile, &wanted).samples) {
            print_table(profile, options, &wanted, out);
        } else if (!options->table.quiet) {
            output_str(out, "# No samples of event '");
            output_text(out, profile->events.items[event].name);
            output_str(out, "'\n\n");
        }
        event += wanted.event_count;
    }
}

const char *report_why_empty(const struct profile *profile) {
    if (profile->entries.count)
        return NULL;
    uint64_t recorded = 0, chosen = 0;
    bool counts_only = false;
    VEC_EACH (recording, &profile->recordings) {
        recorded += recording->tally.records[PERF_RECORD_SAMPLE];
        counts_only |= header_feature(recording->header, FEATURE_STAT) != NULL;
    }
    VEC_EACH (event, &profile->events)
        chosen += event->total.samples;
    if (!recorded)
        return counts_only
                   ? "the recording has no samples: it holds the counts of 'perf stat record'"
                   : "the recording has no samples: the program was idle or ended too soon, or the "
                     "event never occurred; try a higher -F";
    if (chosen)
        return "no sample passes the filters --comms, --dsos, --symbols, --pid and --tid; names "
               "must match in full";
    if (profile->options.filter.time || profile->options.filter.cpus)
        return "no sample lies in the chosen --time and --cpu; 'assay report --header-only' shows "
               "the times of the recording";
    if (profile->options.dimensions & BY_BRANCH)
        return "no sample has a branch; record with -b, or report with --no-branch-stack";
    return "the recording's samples count for no event; 'assay data stat' shows what it holds";
}
