#include "profile/worker_counting.h"

#include "profile/builder.h"

void worker_counting_deinit(struct worker_counting *counting) {
    entry_counts_destroy(counting->counts);
    vec_free(&counting->event_of_index);
    free(counting->left_out);
}

static bool can_count_on_workers(const struct profile *profile) {
    const struct profile_options *options = &profile->options;
    return !options->bucket_ns && !options->moments && !options->timeline &&
           !(options->dimensions & BY_BRANCH) && !profile->builder->observers.count;
}

// False if the filters leave the sample out.
static bool weigh(const struct worker_counting *counting, size_t worker,
                  const struct stream_item *item, uint32_t event, struct stack_sample *sample) {
    const struct profile *profile = counting->profile;
    const struct filter *filter =
        profile->builder->chooses_samples ? profile->builder->filter : NULL;
    struct weights *weights = &sample->weights;
    // The samples of a run have their ranks' times. One that is alone may have been held back.
    uint64_t time = sample->is_first ? item->record.time : sample->rank.time;
    if (filter && !(item->is_wait ? filter_keeps_time(filter, item)
                                  : filter_keeps_moment(filter, time, item->cpu)))
        return false;
    if (filter && item->is_wait)
        weights->period = weights->scaled = weights->time_ns =
            filter_chosen_ns(filter, wait_range(item));
    if (profile->options.wall)
        weights->period = weights->scaled = weights->time_ns;
    if (!filter || filter_keeps_thread(filter, item->comm, item->pid, item->tid))
        return true;
    weights_add(&counting->left_out[worker * counting->event_count + event], weights);
    return false;
}

static void count_samples(void *context, size_t worker, const struct stream_item *item,
                          struct stack_sample *samples, size_t count) {
    struct worker_counting *counting = context;
    const struct profile *profile = counting->profile;
    uint32_t event = counting->event_of_index.items[item->event->index];
    if (event == NO_EVENT)
        return;
    if (profile->builder->chooses_samples || profile->options.wall) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (weigh(counting, worker, item, event, &samples[i]))
                samples[kept++] = samples[i];
        count = kept;
    }
    struct entry_key key = profile_key_of(profile, item, event);
    key.stack = NULL;
    for (size_t start = 0, end = 0; start < count; start = end) {
        const struct stack_sample *first = &samples[start];
        while (end < count && samples[end].stack_end == first->stack_end)
            end++;
        key.stack_end = first->stack_end;
        entry_counts_add(counting->counts, worker,
                         entry_counts_context(counting->counts, worker, &key), first, end - start);
    }
}

struct sample_counter worker_counting_counter(struct worker_counting *counting,
                                              const struct header *header) {
    if (!can_count_on_workers(counting->profile))
        return (struct sample_counter){0};
    return (struct sample_counter){count_samples, counting, (uint32_t)header->events.count};
}

void worker_counting_begin(struct worker_counting *counting) {
    const struct profile *profile = counting->profile;
    struct workers *workers = profile->workspace->workers;
    counting->counts = entry_counts_create(workers);
    VEC_EACH (event, &profile->builder->events.event_of_index)
        vec_push(&counting->event_of_index, *event);
    counting->event_count = profile->events.count;
    counting->left_out = NEW_ARRAY(struct weights, workers_count(workers) * counting->event_count);
}

void worker_counting_end(struct worker_counting *counting) {
    struct profile *profile = counting->profile;
    struct profile_event *events = profile->events.items;
    size_t first = profile->entries.count;
    entry_counts_finish(counting->counts, &profile->entries);
    for (size_t i = first; i < profile->entries.count; i++)
        weights_add(&events[profile->entries.items[i].key.event].total,
                    &profile->entries.items[i].weights);
    for (size_t i = 0; i < workers_count(profile->workspace->workers) * counting->event_count; i++)
        weights_add(&events[i % counting->event_count].total, &counting->left_out[i]);
}
