#include "view/data/statistics.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/json.h"

enum {
    NUMBER_WIDTH = 20,
    LABEL_WIDTH = 26
};

static void print_records(const struct statistics *statistics, struct output *out) {
    const struct tally *tally = &statistics->tally;
    output_str(out, "Total event stats for '");
    output_text(out, statistics->input->name);
    output_printf(out, "' file:\n\n%20s events: %10" PRIu64 "\n", "TOTAL", tally_total(tally));
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
        if (tally->records[type])
            output_printf(out, "%20s events: %10" PRIu64 "\n", record_type_name(type),
                          tally->records[type]);
    if (tally->unknown_records)
        output_printf(out, "%20s events: %10" PRIu64 "\n", "UNKNOWN", tally->unknown_records);
}

// A line that goes on with a remark is padded up to it.
static void print_figure(struct output *out, uint64_t value, const char *label, bool remark) {
    output_grouped(out, value, NUMBER_WIDTH);
    output_repeat(out, ' ', 6);
    output_text_padded(out, label, remark ? -LABEL_WIDTH : 0);
    output_str(out, remark ? "#   " : "\n");
}

static double counted_percent(const struct event_totals *totals) {
    if (!totals->multiplexed || !totals->enabled_ns)
        return 100;
    return 100.0 * (double)totals->running_ns / (double)totals->enabled_ns;
}

static void print_event(const struct event_statistics *event, struct output *out) {
    const struct event_totals *totals = &event->totals;
    print_figure(out, totals->weights.period, totals->name, false);
    if (totals->multiplexed) {
        print_figure(out, totals->weights.scaled, "scaled", true);
        output_printf(out, "an estimate: counted %.2f%% of the time\n", counted_percent(totals));
    }
    if (totals->has_counted) {
        print_figure(out, totals->counted, "counted", true);
        output_printf(out, "the final value of its counters%s\n",
                      totals->multiplexed ? ", scaled" : "");
    }
    print_figure(out, totals->weights.samples, "samples", true);
    if (event->why_no_ratio)
        output_printf(out, "no sampling ratio: %s\n", event->why_no_ratio);
    else
        output_printf(out, "sampling ratio %7.3f%% (%.0f/%" PRIu64 ")\n", event->sampling_ratio,
                      event->rate, event->frequency);
    if (event->busy_cpus >= 0)
        output_printf(out, "%*.3f      CPUs kept busy%s\n", NUMBER_WIDTH, event->busy_cpus,
                      event_is_clock(totals->event) ? "" : ", estimated from the rate");
    if (event->unsampled.missing) {
        output_char(out, '\n');
        unsampled_describe(&event->unsampled, out);
        output_char(out, '\n');
    }
    output_char(out, '\n');
}

static void print_seconds(struct output *out, uint64_t ns, const char *label) {
    output_printf(out, "%10" PRIu64 ".%09" PRIu64 " second time %s\n", ns / NS_PER_SECOND,
                  ns % NS_PER_SECOND, label);
}

void statistics_print(const struct statistics *statistics, struct output *out) {
    const struct tally *tally = &statistics->tally;
    print_records(statistics, out);
    output_str(out, "\nSample event stats:\n\n");
    VEC_EACH (event, &statistics->events)
        print_event(event, out);
    if (tally->last_time)
        print_seconds(out, statistics->duration_ns, "sampled");
    else if (statistics->samples)
        output_printf(out, "%*s the samples have no times\n", NUMBER_WIDTH, "");
    if (tally->throttles) {
        AUTO_FREE char *label = str_format("throttled (%" PRIu64 " times)", tally->throttles);
        print_seconds(out, tally->throttled_ns, label);
    }
    output_grouped(out, tally_lost_samples(tally), NUMBER_WIDTH);
    output_str(out, " lost samples\n");
    if (tally_lost_side_band(tally)) {
        output_grouped(out, tally_lost_side_band(tally), NUMBER_WIDTH);
        output_str(out, " lost records of mappings, names, forks and exits\n");
    }
    if (tally->filtered) {
        output_grouped(out, tally->filtered, NUMBER_WIDTH);
        output_str(out, " samples dropped by a filter\n");
    }
}

static void put_unsampled(const struct unsampled *unsampled, struct json *json) {
    json_object(json, "unsampled");
    json_u64(json, "total", unsampled->missing);
    json_u64(json, "short_tasks", unsampled->short_tasks);
    json_u64(json, "kernel", unsampled->kernel);
    json_u64(json, "lost", unsampled->lost);
    json_u64(json, "throttled", unsampled->throttled);
    json_u64(json, "unexplained", unsampled->unexplained);
    json_end_object(json);
}

static void put_event(const struct event_statistics *event, struct json *json) {
    const struct event_totals *totals = &event->totals;
    json_object(json, NULL);
    json_string(json, "name", totals->name);
    json_u64(json, "samples", totals->weights.samples);
    json_u64(json, "period", totals->weights.period);
    if (totals->has_counted)
        json_u64(json, "counted", totals->counted);
    if (event->unsampled.missing)
        put_unsampled(&event->unsampled, json);
    json_u64(json, "scaled", totals->weights.scaled);
    json_double(json, "counted_percent", counted_percent(totals), 2);
    json_double(json, "sampling_ratio", event->why_no_ratio ? NAN : event->sampling_ratio, 3);
    json_string(json, "why_no_ratio", event->why_no_ratio);
    json_double(json, "busy_cpus", event->busy_cpus < 0 ? NAN : event->busy_cpus, 3);
    json_end_object(json);
}

void statistics_print_json(const struct statistics *statistics, struct output *out) {
    const struct tally *tally = &statistics->tally;
    struct json json = {.out = out};
    json_object(&json, NULL);
    json_object(&json, "records");
    for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
        if (tally->records[type])
            json_u64(&json, record_type_name(type), tally->records[type]);
    if (tally->unknown_records)
        json_u64(&json, "UNKNOWN", tally->unknown_records);
    json_end_object(&json);
    json_u64(&json, "cpus", statistics->cpus);
    json_u64(&json, "duration_ns", statistics->duration_ns);
    json_u64(&json, "lost", tally_lost_samples(tally));
    json_u64(&json, "lost_side_band", tally_lost_side_band(tally));
    json_u64(&json, "filtered", tally->filtered);
    json_u64(&json, "throttles", tally->throttles);
    json_u64(&json, "throttled_ns", tally->throttled_ns);
    json_bool(&json, "truncated", reader_truncated(statistics->input->reader));
    json_array(&json, "events");
    VEC_EACH (event, &statistics->events)
        put_event(event, &json);
    json_end_array(&json);
    json_end_object(&json);
    json_finish(&json);
}
