#include "cli/commands/record/summary.h"

#include <inttypes.h>
#include <unistd.h>

#include "analysis/quality.h"
#include "base/text.h"

#define MEGABYTE (1024.0 * 1024.0)

void announce(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = str_vformat(format, arguments);
    va_end(arguments);
    AUTO_OUTPUT struct output line = output_to_fd(STDERR_FILENO, "standard error");
    output_str(&line, "[ assay record: ");
    output_text(&line, text);
    output_str(&line, " ]\n");
    error_discard(output_flush(&line));
}

static const char *slower(const struct recorder_outcome *outcome) {
    return outcome->header->events.items[0]->attr.freq ? "lower -F" : "raise -c";
}

static void put_cure_for_full_rings(const struct recorder_outcome *outcome, struct output *text) {
    const struct source_losses *losses = &outcome->losses;
    if (losses->starved_ns)
        output_printf(text,
                      "; busy threads kept the recorder off the CPU for up to %" PRIu64
                      " ms: run the program with nice -n 19%s",
                      losses->starved_ns / NS_PER_MS, geteuid() ? ", or record as root" : "");
    else if (losses->needed_mlock_kb)
        output_printf(text,
                      "; %s, or allow a larger -m: sudo sysctl kernel.perf_event_mlock_kb=%" PRIu64,
                      slower(outcome), losses->needed_mlock_kb);
    else
        output_printf(text, "; raise -m or %s", slower(outcome));
}

static void describe_lost(const struct recorder_outcome *outcome, uint64_t lost,
                          struct output *text) {
    uint64_t ours = min_u64(outcome->losses.samples, lost);
    bool overflowed = outcome->losses.rings_filled && lost > ours;
    const char *where = overflowed ? "in full buffers" : "inside the kernel";
    output_printf(text, "Lost %" PRIu64 " samples (%.2f%%)", lost,
                  100 * (double)lost / (double)(lost + outcome->written->samples));
    if (!ours)
        output_printf(text, " %s", where);
    else if (lost > ours)
        output_printf(text, ": %" PRIu64 " %s, and %" PRIu64, lost - ours, where, ours);
    output_str(text, ours ? " given up to keep pace" : "");
    if (overflowed)
        put_cure_for_full_rings(outcome, text);
    else
        output_printf(text, "; %s", slower(outcome));
}

static void announce_losses(const struct recorder_outcome *outcome) {
    const struct tally *tally = &outcome->written->tally;
    AUTO_OUTPUT struct output text = {0};
    if (tally_lost_samples(tally))
        describe_lost(outcome, tally_lost_samples(tally), &text);
    if (tally->throttles)
        output_printf(&text, "%sThrottled by the kernel %" PRIu64 " times, for %.3f s in all; %s",
                      text.size ? ". " : "", tally->throttles,
                      (double)tally->throttled_ns / (double)NS_PER_SECOND, slower(outcome));
    if (text.size)
        announce("%s", output_string(&text));
    if (outcome->losses.stacks)
        announce("Gave up the stacks of %" PRIu64 " samples to keep pace; %s",
                 outcome->losses.stacks, slower(outcome));
    // A mapping that was lost before a file began is missing from that file too.
    if (tally_lost_side_band(outcome->tally))
        announce("Lost %" PRIu64 " records of mappings and threads, so some names may be missing "
                 "or wrong; %s",
                 tally_lost_side_band(outcome->tally),
                 outcome->losses.needed_mlock_kb ? "record as root, with a larger -m" : "raise -m");
}

// Losses and throttling have their own line.
static bool announce_unsampled(const struct recorder_outcome *outcome) {
    bool announced = false;
    VEC_EACH (event, &outcome->header->events) {
        const struct event_totals *totals = &outcome->events[(*event)->index];
        // Samples that carry counter values are weighed by those, not by their periods.
        if ((*event)->attr.sample_type & PERF_SAMPLE_READ || event_marks_off_cpu(*event))
            continue;
        struct unsampled gap = unsampled_of(totals, outcome->tally, outcome->header);
        if (gap.lost + gap.throttled >= gap.missing / 2)
            continue;
        AUTO_OUTPUT struct output text = {0};
        if (outcome->header->events.count > 1)
            output_printf(&text, "%s: ", (*event)->name);
        unsampled_describe(&gap, &text);
        announce("%s", output_string(&text));
        announced = true;
    }
    return announced;
}

static char *why_no_samples(const struct recorder_options *options,
                            const struct recorder_outcome *outcome) {
    const struct event *event = outcome->header->events.items[0];
    const struct event_totals *totals = &outcome->events[0];
    const struct target_options *target = &options->capture.target;
    uint64_t counted = totals->counted_unscaled;
    const char *faster = event->attr.freq ? "raise -F" : "lower -c";
    if (options->capture.sampling.no_samples)
        return str_copy("-n takes none");
    if (outcome->tally->records[PERF_RECORD_SAMPLE])
        return str_copy("all were taken before the stretch that --keep keeps");
    if (tally_lost_samples(outcome->tally))
        return str_copy("all were lost");
    if (options->capture.sampling.paused && !counted)
        return str_copy("nothing ran while sampling was enabled; see --delay and --control");
    if (counted && event_is_clock(event))
        return str_format("the target ran for only %.2f ms%s; %s, or give it more to do",
                          (double)counted / (double)NS_PER_MS,
                          event->attr.exclude_kernel ? ", kernel time included, which a :u event "
                                                       "does not sample"
                                                     : "",
                          faster);
    if (counted)
        return str_format("%s counted only %" PRIu64 "; %s", event->name, counted, faster);
    if (!event_is_clock(event) && event->attr.type != PERF_TYPE_HARDWARE)
        return str_format("%s did not occur%s", event->name,
                          event->attr.exclude_kernel ? " in user mode" : "");
    if (!totals->has_counted && options->capture.command && !target->pids && !target->tids)
        return str_format("the command was not on a CPU at any sample; %s", faster);
    return str_format("the target was asleep throughout%s; --off-cpu shows where it waits%s",
                      target->cpus ? ", or on other CPUs than those of -C" : "",
                      target->pids && !target->tree ? ", and --tree adds its existing children"
                                                    : "");
}

static void announce_completeness(const struct sampling_options *sampling,
                                  const struct recorder_outcome *outcome) {
    struct completeness stacks =
        completeness_of_ends(outcome->stack_ends, sampling_longest_copy(sampling));
    if (!stacks.judged)
        return;
    announce("%.1f%% of stacks are complete%s%s", stacks.percent, stacks.cure ? "; " : "",
             stacks.cure ? stacks.cure : "");
}

void announce_outcome(const struct recorder_options *options,
                      const struct recorder_outcome *outcome) {
    const struct file_series_totals *written = outcome->written;
    if (outcome->reached_most_bytes)
        announce("Stopped at the size that --max-size allows");
    announce("Captured and wrote %.3f MB %s%s (%" PRIu64 " samples)",
             (double)written->bytes / MEGABYTE, options->files.path,
             options->rotation.stamps_last ? ".<timestamp>" : "", written->samples);
    announce_losses(outcome);
    bool has_waits =
        options->capture.sampling.off_cpu && (written->tally.records[PERF_RECORD_SWITCH] ||
                                              written->tally.records[PERF_RECORD_SWITCH_CPU_WIDE]);
    if (!announce_unsampled(outcome) && !written->tally.records[PERF_RECORD_SAMPLE] && !has_waits) {
        AUTO_FREE char *why = why_no_samples(options, outcome);
        announce("There are no samples: %s", why);
    }
    announce_completeness(&options->capture.sampling, outcome);
}
