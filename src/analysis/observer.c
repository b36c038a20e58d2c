#include "analysis/observer.h"

#include <math.h>

#include "analysis/event_choice.h"
#include "analysis/parallelism.h"
#include "base/text.h"
#include "target/cpus.h"

struct observer {
    struct observer_options options;
    const struct profile *profile;
    struct sample_keys *keys; // or NULL
    struct tasks tasks;
    u32_vec kept_parallelism, kept_sockets;
    bool counts_threads;

    // Of the recording that is being read.
    size_t recordings;
    const struct header *header;
    struct parallelism parallelism;
    bool switched_on;
};

static void begin_recording(struct observer *observer, struct stream *stream) {
    const struct profile *profile = observer->profile;
    observer->recordings = profile->recordings.count;
    observer->header = vec_last(&profile->recordings)->header;
    observer->switched_on = !observer->options.switch_on;
    parallelism_deinit(&observer->parallelism);
    if (observer->keys)
        sample_keys_begin(observer->keys, profile->workspace, stream, observer->header);
}

static bool is_event(const struct event *event, const char *name) {
    return name && event_name_matches(event->name, name);
}

static bool passes_switches(struct observer *observer, const struct event *event) {
    const struct observer_options *options = &observer->options;
    if (!is_event(event, observer->switched_on ? options->switch_off : options->switch_on))
        return observer->switched_on;
    observer->switched_on = !observer->switched_on;
    return options->show_switch_events;
}

// The sampled thread runs, and no lost switch-out can make more run than there are CPUs.
static uint32_t plausible(uint32_t running, const struct header *header) {
    uint32_t cpus = header->cpus_available ? header->cpus_available : UINT32_MAX;
    return (uint32_t)min_u64(max_u64(running, 1), cpus);
}

static bool is_listed(const u32_vec *list, uint32_t number) {
    return !list->count || cpus_contain(list, number);
}

static bool observe(void *context, struct stream *stream, const struct stream_item *item,
                    struct weights *weights, uint32_t *label) {
    struct observer *observer = context;
    const struct observer_options *options = &observer->options;
    if (item->kind == ITEM_IDLE)
        return true;
    if (observer->recordings != observer->profile->recordings.count)
        begin_recording(observer, stream);
    bool is_wait = item->kind == ITEM_SAMPLE && item->is_wait;
    uint32_t running =
        observer->counts_threads && !is_wait ? parallelism_apply(&observer->parallelism, item) : 0;
    if (item->kind == ITEM_RECORD) {
        if (observer->keys)
            sample_keys_apply(observer->keys, &item->record);
        if (options->tracks_tasks)
            tasks_apply(&observer->tasks, item);
        return true;
    }

    struct sample sample;
    if (item->record.type != PERF_RECORD_SAMPLE || !sample_parse(&item->record, &sample))
        sample = (struct sample){0};
    running = plausible(running, observer->header);
    if (!passes_switches(observer, item->event) || (is_wait && observer->counts_threads) ||
        !is_listed(&observer->kept_parallelism, running) ||
        !is_listed(&observer->kept_sockets, (uint32_t)socket_of_cpu(observer->header, item->cpu)) ||
        (options->operations && !(sample.data_source & options->operations)))
        return false;
    if (options->weighting == WEIGH_BY_LATENCY)
        weights->scaled = weights->period * LATENCY_PARTS / running;
    else if (options->weighting == WEIGH_BY_COST) // some CPUs give stores no weight
        weights->scaled = weights->period = max_u64(sample.weight, 1);
    if (observer->keys)
        *label = sample_keys_label(observer->keys, item, &sample, running);
    return true;
}

static struct error *parse_list(const char *option, const char *text, u32_vec *numbers) {
    if (text && error_discard(cpus_parse(text, numbers)))
        return error_new("%s '%s' is not a list of numbers, such as 1,4-6", option, text);
    return NULL;
}

struct error *observer_create(const struct observer_options *options, struct sort_keys *keys,
                              struct observer **observer) {
    struct sample_keys *sample_keys = sample_keys_create(keys);
    *observer = NULL;
    if (!sample_keys && !options->weighting && !options->switch_on && !options->switch_off &&
        !options->parallelism && !options->sockets && !options->operations &&
        !options->tracks_tasks)
        return NULL;
    struct observer *made = *observer = NEW(struct observer);
    *made = (struct observer){.options = *options,
                              .keys = sample_keys,
                              .tasks = tasks_empty(false),
                              .parallelism = parallelism_empty(),
                              .counts_threads = options->weighting == WEIGH_BY_LATENCY ||
                                                options->parallelism ||
                                                sort_keys_have(keys, SORT_PARALLELISM)};
    keys->sample_values = sample_keys;
    TRY(parse_list("--parallelism", options->parallelism, &made->kept_parallelism));
    return parse_list("--socket-filter", options->sockets, &made->kept_sockets);
}

void observer_destroy(struct observer *observer) {
    if (!observer)
        return;
    sample_keys_destroy(observer->keys);
    tasks_deinit(&observer->tasks);
    parallelism_deinit(&observer->parallelism);
    vec_free(&observer->kept_parallelism);
    vec_free(&observer->kept_sockets);
    free(observer);
}

static struct error *check_header(const struct observer *observer,
                                  const struct recording *recording) {
    const struct observer_options *options = &observer->options;
    bool has_switches = false, has_cpus = false, has_on = false, has_off = false;
    VEC_EACH (event, &recording->header->events) {
        has_switches |= (*event)->attr.context_switch;
        has_cpus |= !event_is_dummy(*event) && ((*event)->attr.sample_type & PERF_SAMPLE_CPU);
        has_on |= is_event(*event, options->switch_on);
        has_off |= is_event(*event, options->switch_off);
    }
    if (observer->counts_threads && !has_switches)
        return error_new("%s has no context switches, so the number of running threads is "
                         "unknown; record with --latency",
                         recording->name);
    if (options->sockets && !has_cpus)
        return error_new("%s has no CPU numbers; record with --sample-cpu", recording->name);
    if ((options->switch_on && !has_on) || (options->switch_off && !has_off))
        return error_new("%s has no event '%s'; 'assay evlist' lists its events", recording->name,
                         options->switch_on && !has_on ? options->switch_on : options->switch_off);
    return NULL;
}

void observer_attach(struct observer *observer, struct profile *profile) {
    observer->profile = profile;
    profile_observe(profile, (struct profile_observer){observe, observer});
}

struct error *observer_check(const struct observer *observer) {
    VEC_EACH (recording, &observer->profile->recordings)
        TRY(check_header(observer, recording));
    return NULL;
}

const struct tasks *observer_tasks(const struct observer *observer) {
    return &observer->tasks;
}

uint64_t weights_latency_ns(const struct weights *weights) {
    if (!weights->period)
        return 0;
    double mean_inverse = (double)weights->scaled / LATENCY_PARTS / (double)weights->period;
    return (uint64_t)fmin(round(mean_inverse * (double)weights->time_ns), 0x1p63);
}
