#include "files/statistics.h"

#include "base/clock.h"

// A clock's periods are CPU time. Any other event samples at its frequency while its task runs.
static double busy_cpus(const struct statistics *statistics,
                        const struct event_statistics *figures) {
    const struct event_totals *totals = &figures->totals;
    const struct weights *weights = &totals->weights;
    if (totals->event->cpu_wide || totals->is_wait || weights->samples < 2 ||
        !statistics->duration_ns)
        return -1;
    if (event_is_clock(totals->event))
        return (double)weights->time_ns / (double)statistics->duration_ns;
    if (!figures->frequency || !weights->period || totals->event->attr.type == PERF_TYPE_SOFTWARE ||
        totals->event->attr.type == PERF_TYPE_TRACEPOINT)
        return -1;
    double seconds = (double)statistics->duration_ns / (double)NS_PER_SECOND;
    double unmultiplexed =
        (double)weights->samples * (double)weights->scaled / (double)weights->period;
    return unmultiplexed / seconds / (double)figures->frequency;
}

static void add_event(struct statistics *statistics, const struct header *header,
                      const struct event_totals *totals) {
    const struct event *event = totals->event;
    uint64_t samples = totals->weights.samples;
    struct event_statistics figures = {
        .totals = *totals,
        .unsampled = unsampled_of(totals, &statistics->tally, header),
        .frequency = tally_frequency(header, event),
        .why_no_ratio = totals->is_wait
                            ? "one sample for each wait"
                            : tally_why_no_ratio(&statistics->tally, header, event, samples),
    };
    if (!figures.why_no_ratio &&
        tally_sampling_ratio(&statistics->tally, header, event, samples, &figures.sampling_ratio))
        figures.rate = figures.sampling_ratio / 100 * (double)figures.frequency;
    figures.busy_cpus = busy_cpus(statistics, &figures);
    vec_push(&statistics->events, figures);
}

struct error *statistics_gather(struct workspace *workspace, struct input *input,
                                struct statistics *statistics) {
    AUTO(stream) *stream = stream_create(
        workspace, input->reader,
        &(struct stream_options){
            .stacks = STACKS_NONE, .wakeups = true, .without_time = true, .only_totals = true});
    while (stream_next(stream))
        continue;
    TRY(stream_finish(stream));
    const struct header *header = reader_header(input->reader);
    *statistics = (struct statistics){.input = input, .tally = *stream_tally(stream)};
    statistics->tally.throttled = (struct map){0};
    statistics->samples = statistics->tally.records[PERF_RECORD_SAMPLE];
    statistics->duration_ns = statistics->tally.last_time - statistics->tally.first_time;
    statistics->cpus = header->cpus_recorded ? header->cpus_recorded : header->cpus_online;
    VEC_EACH (event, &header->events)
        add_event(statistics, header, stream_totals(stream, *event));
    return NULL;
}

void statistics_deinit(struct statistics *statistics) {
    vec_free(&statistics->events);
}
