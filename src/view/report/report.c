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
                                 .sort_event = options->sort_event,
                                 .by_mode = options->by_mode,
                                 .children = options->children,
                                 .keep = options->relative ? keep_all : NULL};
}

bool report_shows_event(const struct profile *profile, const struct report_options *options,
                        uint32_t event) {
    VEC_EACH (chosen, &options->events)
        if (*chosen == event)
            return true;
    return !options->events.count &&
           !(options->table.weighting == WEIGH_BY_LATENCY &&
             profile->events.items[event].period_kind == PERIOD_OFF_CPU_TIME);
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
               event->period_kind == PERIOD_WALL_TIME      ? "Wall time "
               : event->period_kind == PERIOD_OFF_CPU_TIME ? "Time waited "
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
    begin_fact(rows, &rows->profile->events.items[index], "Complete stacks", out);
    output_printf(out, "%.1f%%%s (%" PRIu64 " of %" PRIu64 "%s)\n", stacks.percent,
                  stacks.by_time ? " of the time" : "", stacks.complete, stacks.judged,
                  stacks.estimated ? ", estimated from their outermost frames" : "");
    if (stacks.cure)
        output_printf(out, "# For more, %s\n", stacks.cure);
}

static void print_event_facts(const struct rows *rows, uint32_t index,
                              const struct table_options *table, struct output *out) {
    const struct profile_event *event = &rows->profile->events.items[index];
    if (event->kinds_of_core > 1) {
        begin_fact(rows, event, "Hybrid CPU", out);
        output_printf(out, "%" PRIu32 " kinds of core are added up; --split-cores shows each\n",
                      event->kinds_of_core);
    }
    if (event->multiplexed) {
        begin_fact(rows, event, "Multiplexing", out);
        output_printf(out, "counted %.2f%% of the time",
                      100.0 * (double)event->running_ns / (double)event->enabled_ns);
        if (table->weighting == WEIGH_BY_PERIOD)
            output_printf(out, "; sampled %" PRIu64 ", scaled %" PRIu64 " (an estimate)",
                          event->total.period, event->total.scaled);
        output_char(out, '\n');
    }
    if (event->unsampled.missing) {
        begin_fact(rows, event, "Not sampled", out);
        unsampled_describe(&event->unsampled, out);
        output_char(out, '\n');
    }
    if (event->kept.samples != event->total.samples) {
        begin_fact(rows, event, "Kept by the filters", out);
        output_printf(out, "%" PRIu64 " samples (%.2f%%)\n", event->kept.samples,
                      weights_percent(&event->kept, &event->total));
    }
    if (table->show_time)
        print_time(rows, event, out);
    if (table->weighting == WEIGH_BY_LATENCY) {
        begin_fact(rows, event, "Latency", out);
        output_printf(out, "%.6f (sec) in which some thread was running\n",
                      seconds(weights_latency_ns(&event->kept)));
    }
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

static void print_heading(const struct rows *rows, const struct row_metrics *metrics,
                          const struct table_options *table, struct output *out) {
    const struct profile *profile = rows->profile;
    uint32_t first = rows->options.event, count = rows->options.event_count;
    struct weights total = {0};
    for (uint32_t i = 0; i < count; i++)
        weights_add(&total, &rows->total[i]);
    output_printf(out, "# Samples: %" PRIu64 " of event%s '", total.samples, count > 1 ? "s" : "");
    for (uint32_t i = first; i < first + count; i++) {
        output_str(out, i > first ? ", " : "");
        output_text(out, profile->events.items[i].name);
    }
    output_printf(out, "'\n# %s: %" PRIu64 "\n",
                  table->weighting == WEIGH_BY_COST ? "Total weight " : "Event count (approx.)",
                  total.period);
    if (profile->options.dimensions & BY_BRANCH)
        output_str(
            out,
            "# Each branch counts as a sample; --no-branch-stack counts the samples themselves\n");
    if (table->show_time) {
        uint64_t span = 0;
        VEC_EACH (recording, &profile->recordings)
            span += recording->chosen_ns;
        output_printf(out, "# Total sampling time : %.6f (sec)\n", seconds(span));
    }
    for (uint32_t i = first; i < first + count; i++)
        print_event_facts(rows, i, table, out);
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
        print_heading(rows, &metrics, &table, out);
    report_table_print(rows, &metrics, &table, out);
    output_str(out, "\n\n");
}

static bool has_samples(const struct profile *profile, const struct rows_options *table) {
    for (uint32_t i = 0; i < table->event_count; i++)
        if (weights_any(&profile->events.items[table->event + i].total))
            return true;
    return false;
}

static void print_losses(const struct profile *profile, struct output *out) {
    output_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n", profile_lost(profile));
    if (profile_lost_side_band(profile))
        output_printf(out,
                      "# Lost mmap, comm and task records: %" PRIu64 ", so names may be wrong\n",
                      profile_lost_side_band(profile));
    output_str(out, "#\n");
}

void report_print(const struct profile *profile, const struct report_options *options,
                  struct output *out) {
    if (!options->table.quiet)
        print_losses(profile, out);
    struct rows_options wanted;
    for (uint32_t event = 0; event < profile->events.count; event += wanted.event_count) {
        wanted = report_rows_options(profile, options, event);
        if (!report_shows_event(profile, options, event))
            continue;
        if (has_samples(profile, &wanted)) {
            print_table(profile, options, &wanted, out);
        } else if (!options->table.quiet && !options->table.skip_empty) {
            output_str(out, "# No samples of event '");
            output_text(out, profile->events.items[event].name);
            output_str(out, "'\n\n");
        }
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
    const struct filter_options *filter = &profile->options.filter;
    if (!recorded && counts_only)
        return "the recording has no samples: it holds the counts of 'stat record', which 'assay "
               "stat report' prints";
    if (!recorded)
        return profile->events.count && !profile->events.items[0].event->attr.freq
                   ? "the recording has no samples: the program was idle or ended too soon, or the "
                     "event occurred less often than its period; try a smaller -c"
                   : "the recording has no samples: the program was idle or ended too soon, or the "
                     "event never occurred; try a higher -F";
    if (chosen)
        return filter->comms || filter->dsos || filter->symbols
                   ? "no sample passes the filters; names in --comms, --dsos and --symbols must "
                     "match in full"
                   : "no sample passes the filters";
    if (filter->time || filter->cpus)
        return "no sample lies in the chosen --time and --cpu; 'assay report --header-only' shows "
               "the times of the recording";
    if (profile->options.dimensions & BY_BRANCH)
        return "no sample has a branch; record with -b, or report with --no-branch-stack";
    return "the options leave no sample to show; 'assay data stat' lists what the recording holds";
}
