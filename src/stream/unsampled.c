#include "stream/unsampled.h"

#include <inttypes.h>

#include "base/clock.h"

enum {
    LEAST_SHARE = 50, // one part in this many
    FEWEST_PERIODS = 8,
    LEAST_CAUSE_SHARE = 10 // of what is missing, for a cause to be named
};

static uint64_t usual_period(const struct event_totals *totals) {
    const struct perf_event_attr *attr = &totals->event->attr;
    if (!attr->freq)
        return attr->sample_period;
    if (event_is_clock(totals->event))
        return NS_PER_SECOND / max_u64(attr->sample_freq, 1);
    return totals->weights.samples ? totals->weights.period / totals->weights.samples : 1;
}

// Takes at most `count` periods from what is left.
static uint64_t take(uint64_t *left, uint64_t count, uint64_t period) {
    uint64_t taken = count > *left / period ? *left : count * period;
    *left -= taken;
    return taken;
}

struct unsampled unsampled_of(const struct event_totals *totals, const struct tally *tally,
                              const struct header *header) {
    const struct event *event = totals->event;
    uint64_t counted = totals->counted_unscaled, period = usual_period(totals);
    uint64_t left = counted - min_u64(totals->weights.period, counted);
    if (!period || totals->is_wait || left <= counted / LEAST_SHARE ||
        left / period < FEWEST_PERIODS)
        return (struct unsampled){0};

    struct unsampled result = {.event = event, .counted = counted, .missing = left};
    bool is_clock = event_is_clock(event);
    result.lost = take(&left, tally_lost_samples(tally), period);
    result.throttled = take(&left, is_clock ? tally->throttled_ns : 0, 1);
    // A clock counts kernel time even where it may not sample it. Then only what short tasks
    // usually drop is put down to them, one period each; else all that they can, one on each CPU.
    bool hides_kernel = is_clock && event->attr.exclude_kernel;
    uint64_t exits = event->cpu_wide ? 0 : tally->records[PERF_RECORD_EXIT];
    result.short_tasks =
        take(&left, exits * (hides_kernel ? 1 : max_u64(header->cpus_online, 1)), period);
    *(hides_kernel ? &result.kernel : &result.unexplained) = left;
    return result;
}

void unsampled_add(struct unsampled *sum, const struct unsampled *more) {
    sum->event = sum->event ? sum->event : more->event;
    sum->counted += more->counted;
    sum->missing += more->missing;
    sum->lost += more->lost;
    sum->throttled += more->throttled;
    sum->short_tasks += more->short_tasks;
    sum->kernel += more->kernel;
    sum->unexplained += more->unexplained;
}

static void put_amount(struct output *out, const struct event *event, uint64_t amount) {
    if (event_is_clock(event))
        output_printf(out, "%.3f s", (double)amount / NS_PER_SECOND);
    else
        output_grouped(out, amount, 0);
}

static void put_cause(struct output *out, const struct unsampled *unsampled, uint64_t amount,
                      const char *text, const char *option) {
    if (!amount || amount < unsampled->missing / LEAST_CAUSE_SHARE)
        return;
    output_str(out, " About ");
    put_amount(out, unsampled->event, amount);
    output_printf(out, " %s%s.", text, option);
}

void unsampled_describe(const struct unsampled *unsampled, struct output *out) {
    const struct event *event = unsampled->event;
    const char *slower = event->attr.freq ? "a lower -F" : "a larger -c";
    output_str(out, "The samples miss ");
    put_amount(out, event, unsampled->missing);
    output_str(out, " of the ");
    put_amount(out, event, unsampled->counted);
    output_printf(out, " that were counted (%.0f%%).",
                  100.0 * (double)unsampled->missing / (double)unsampled->counted);
    put_cause(out, unsampled, unsampled->short_tasks,
              "went to short tasks, which exit before their next sample: record with -a, or with ",
              event->attr.freq ? "a higher -F" : "a smaller -c");
    put_cause(out, unsampled, unsampled->kernel,
              event->cpu_wide ? "was idle or kernel time" : "was kernel time",
              ", which a :u event does not sample; 'assay doctor' says how to include it");
    put_cause(out, unsampled, unsampled->lost, "was in lost samples: record with ", slower);
    put_cause(out, unsampled, unsampled->throttled,
              "passed while the kernel throttled sampling: record with ", slower);
    put_cause(out, unsampled, unsampled->unexplained,
              "came while no sample could be taken, as when interrupts are off, ",
              event->cpu_wide ? "a CPU is idle, or a hypervisor has it"
                              : "or a hypervisor has the CPU");
}
