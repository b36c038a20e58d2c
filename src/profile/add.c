// Adds samples to a profile in the order in which the stream delivers them.
#include "profile/builder.h"

enum {

    MOST_BUCKETS_OF_A_WAIT = 1 << 20
};

static struct addition *next_addition(struct profile *profile) {
    return entry_table_next(&profile->builder->entries);
}

// Counts the addition that was just filled in.
static inline void commit(struct profile *profile, const struct stream_item *sample) {
    struct profile_builder *builder = profile->builder;
    const struct addition *addition = next_addition(profile);
    weights_add(&profile->events.items[addition->key.event].total, &addition->weights);
    if (!builder->chooses_samples ||
        filter_keeps_thread(builder->filter, sample->comm, sample->pid, sample->tid))
        entry_table_commit(&builder->entries);
}

// As in perf, each branch counts once, whatever the period of its sample.
static void add_branches(struct profile *profile, const struct stream_item *item,
                         const struct sample *sample, struct entry_detail detail) {
    struct stream *stream = profile->builder->stream;
    struct addition each = *next_addition(profile);
    for (uint64_t i = 0; i < sample->branch_count; i++) {
        struct branch branch = sample_branch(sample, i);
        each.key.stack =
            stacks_alone(profile->workspace->stacks, stream_locate(stream, item, branch.from));
        detail.branch_target = stream_locate(stream, item, branch.to);
        detail.mispredicted = branch.mispredicted ? 'Y' : branch.predicted ? 'N' : 0;
        if (profile->options.dimensions & BY_BRANCH_FLAGS) {
            detail.branch_cycles = branch.cycles;
            detail.aborted = branch.aborted;
            detail.in_transaction = branch.in_transaction;
        }
        each.key.detail = entry_table_intern_detail(&profile->builder->entries, &detail);
        each.weights = (struct weights){1, 1, 1, item->weights.time_ns / sample->branch_count};
        *next_addition(profile) = each;
        commit(profile, item);
    }
}

static void add_detailed(struct profile *profile, const struct stream_item *item, uint32_t label) {
    struct entry_detail detail = {.label = label};
    struct sample sample;
    if (!(profile->options.dimensions & BY_BRANCH)) {
        next_addition(profile)->key.detail =
            entry_table_intern_detail(&profile->builder->entries, &detail);
        commit(profile, item);
    } else if (sample_parse(&item->record, &sample)) {
        add_branches(profile, item, &sample, detail);
    }
}

static uint32_t bucket_of(struct profile *profile, uint64_t time) {
    struct recording *recording = vec_last(&profile->recordings);
    uint64_t size = profile->options.bucket_ns;
    if (!profile->builder->bucket_origin_set) {
        // A wait is delivered when it ends, so it may have begun before the first sample.
        uint64_t first = stream_tally(profile->builder->stream)->first_time;
        first = first ? min_u64(first, time) : time;
        const struct header *header = recording->header;
        uint64_t shift = profile->options.bucket_on_sample_clock
                             ? 0
                             : header->wall_clock_ns - header->sample_clock_ns;
        recording->first_bucket_time = first - (first + shift) % size;
        profile->builder->bucket_origin_set = true;
    }
    int64_t since = (int64_t)(time - recording->first_bucket_time);
    return since < 0 ? 0 : (uint32_t)min_u64((uint64_t)since / size, UINT32_MAX);
}

// The whole of a sample, or the part of a wait that begins at `time`.
struct part {
    uint64_t time;
    struct weights weights;
    uint32_t event, label;
};

static inline void add_part(struct profile *profile, const struct stream_item *sample,
                            const struct part *part) {
    const struct profile_options *options = &profile->options;
    struct addition *addition = next_addition(profile);
    addition->key = profile_key_of(profile, sample, part->event);
    addition->key.bucket = options->bucket_ns ? bucket_of(profile, part->time) : 0;
    addition->time = part->time;
    addition->is_wait = sample->is_wait;
    addition->weights = part->weights;
    if (options->wall)
        addition->weights.period = addition->weights.scaled = part->weights.time_ns;
    if (part->label || (options->dimensions & BY_BRANCH))
        add_detailed(profile, sample, part->label);
    else
        commit(profile, sample);
}

// Where the part of a wait that begins at `start` must end, so as to lie in one bucket.
static uint64_t end_in_bucket(struct profile *profile, uint64_t start, uint64_t end) {
    uint64_t size = profile->options.bucket_ns;
    if (!size)
        return end;
    uint64_t next = ((uint64_t)bucket_of(profile, start) + 1) * size;
    next += vec_last(&profile->recordings)->first_bucket_time;
    return next > start ? min_u64(next, end) : end;
}

static uint64_t share_of(uint64_t value, uint64_t part, uint64_t whole) {
    return part == whole ? value : (uint64_t)((__uint128_t)value * part / whole);
}

// A wait is a span. Each chosen window and each bucket gets the time that falls into it, and the
// first of them also counts the wait.
static void add_wait(struct profile *profile, const struct stream_item *wait, struct part part) {
    struct time_range whole = wait_range(wait), chosen = whole;
    const struct weights weights = part.weights;
    size_t parts = 0;
    while (filter_clip(profile->builder->filter, &chosen)) {
        part.time = chosen.start;
        if (++parts == MOST_BUCKETS_OF_A_WAIT)
            notes_add(profile->workspace->notes,
                      "a wait spans more than %d buckets; the rest of it is in the last of those",
                      MOST_BUCKETS_OF_A_WAIT);
        if (parts < MOST_BUCKETS_OF_A_WAIT)
            chosen.end = end_in_bucket(profile, chosen.start, chosen.end);
        uint64_t length = chosen.end - chosen.start, all = whole.end - whole.start;
        part.weights = (struct weights){parts == 1, share_of(weights.period, length, all),
                                        share_of(weights.scaled, length, all),
                                        share_of(weights.time_ns, length, all)};
        add_part(profile, wait, &part);
        if (chosen.end == whole.end)
            return;
        chosen = (struct time_range){chosen.end, whole.end};
    }
}

void profile_add(struct profile *profile, const struct stream_item *sample,
                 const struct weights *weights, uint32_t label) {
    struct profile_builder *builder = profile->builder;
    if (sample->event->index >= builder->events.event_of_index.count)
        event_matcher_match(&builder->events, builder->stream,
                            vec_last(&profile->recordings)->header);
    struct part part = {sample->record.time, *weights,
                        builder->events.event_of_index.items[sample->event->index], label};
    if (part.event == NO_EVENT ||
        (builder->chooses_samples && !filter_keeps_time(builder->filter, sample)))
        return;
    if (sample->is_wait)
        add_wait(profile, sample, part);
    else
        add_part(profile, sample, &part);
}

bool profile_label(struct profile *profile, const struct stream_item *item, struct weights *weights,
                   uint32_t *label) {
    bool kept = item->kind == ITEM_SAMPLE;
    *weights = item->weights;
    *label = 0;
    VEC_EACH (each, &profile->builder->observers)
        kept &= each->observe(each->context, profile->builder->stream, item, weights, label);
    return kept;
}
