#include "profile/builder.h"

enum {
    ITEMS_PER_PROGRESS = 1 << 11,
    MOST_BUCKETS_OF_A_WAIT = 1 << 20
};

struct error *profile_create(struct workspace *workspace, const struct profile_options *options,
                             struct profile **profile) {
    struct filter *filter;
    TRY(filter_create(&options->filter, &filter));
    struct profile *made = *profile = NEW(struct profile);
    made->workspace = workspace;
    made->options = *options;
    made->names = names_create(workspace->stacks, options->detail, workspace->workers);
    made->timeline = options->timeline ? timeline_create() : NULL;
    made->builder = NEW(struct profile_builder);
    made->builder->filter = filter;
    const struct filter_options *by = &options->filter;
    made->builder->chooses_samples = by->comms || by->pids || by->tids || by->cpus || by->time;
    made->builder->events = (struct event_matcher){
        .events = &made->events, .wall = options->wall, .merge_cores = options->merge_cores};
    made->builder->paths.paths = &made->paths;
    entry_table_init(&made->builder->entries,
                     (struct entry_sink){.entries = &made->entries,
                                         .moments = options->moments ? &made->moments : NULL,
                                         .timeline = made->timeline,
                                         .names = made->names,
                                         .workers = workspace->workers,
                                         .has_branches = options->dimensions & BY_BRANCH,
                                         .live = workspace->live});
    return NULL;
}

void profile_destroy(struct profile *profile) {
    if (!profile)
        return;
    struct profile_builder *builder = profile->builder;
    entry_table_deinit(&builder->entries);
    stream_destroy(builder->stream);
    filter_destroy(builder->filter);
    vec_free(&builder->observers);
    event_matcher_deinit(&builder->events);
    path_table_clear(&builder->paths);
    free(builder);
    timeline_destroy(profile->timeline);
    names_destroy(profile->names);
    vec_free(&profile->recordings);
    vec_free(&profile->events);
    vec_free(&profile->entries);
    vec_free(&profile->paths);
    vec_free(&profile->moments);
    free(profile);
}

void profile_observe(struct profile *profile, struct profile_observer observer) {
    vec_push(&profile->builder->observers, observer);
}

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
    struct sample sample;
    if (!sample_parse(&item->record, &sample))
        sample = (struct sample){0};
    struct entry_detail detail = {.label = label};
    if (profile->options.dimensions & BY_MEMORY) {
        detail.data_address = sample.head.address;
        detail.data_source = sample.data_source;
        detail.weight = sample.weight;
    }
    if (profile->options.dimensions & BY_BRANCH) {
        add_branches(profile, item, &sample, detail);
        return;
    }
    next_addition(profile)->key.detail =
        entry_table_intern_detail(&profile->builder->entries, &detail);
    commit(profile, item);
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
    uint32_t bucket = options->bucket_ns ? bucket_of(profile, part->time) : 0;
    struct addition *addition = next_addition(profile);
    addition->key = (struct entry_key){
        .stack = sample->stack,
        .comm = sample->comm,
        .pid = options->dimensions & BY_PID ? sample->pid : -1,
        .tid = options->dimensions & BY_TID ? sample->tid : -1,
        .cpu = (int16_t)(options->dimensions & BY_CPU ? sample->cpu : -1),
        .stack_end = (uint16_t)(sample->end_known ? sample->stack_end : STACK_END_COUNT),
        .event = (uint16_t)part->event,
        .recording = (uint16_t)(profile->recordings.count - 1),
        .bucket = bucket};
    addition->time = part->time;
    addition->is_wait = sample->is_wait;
    addition->weights = part->weights;
    if (options->wall)
        addition->weights.period = addition->weights.scaled = part->weights.time_ns;
    if (part->label || (options->dimensions & (BY_BRANCH | BY_MEMORY)))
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

static inline void add_sample(struct profile *profile, const struct stream_item *sample,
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

void profile_add(struct profile *profile, const struct stream_item *sample) {
    add_sample(profile, sample, &sample->weights, 0);
}

static void add_observed(struct profile *profile, const struct stream_item *item) {
    struct weights weights = item->weights;
    uint32_t label = 0;
    bool kept = item->kind == ITEM_SAMPLE;
    VEC_EACH (each, &profile->builder->observers)
        kept &= each->observe(each->context, profile->builder->stream, item, &weights, &label);
    if (kept)
        add_sample(profile, item, &weights, label);
}

static void update_events(struct profile *profile, bool again) {
    event_matcher_update(&profile->builder->events, profile->builder->stream,
                         vec_last(&profile->recordings), again);
}

struct stream *profile_begin_live(struct profile *profile, struct input *input) {
    struct profile_builder *builder = profile->builder;
    const struct profile_options *options = &profile->options;
    vec_push(&profile->recordings, (struct recording){.name = input->name ? input->name : "live",
                                                      .header = reader_header(input->reader)});
    // An entry needs at least its sampled address.
    bool whole = options->stacks == STACKS_FULL && !(options->dimensions & BY_BRANCH);
    builder->stream = stream_create(
        profile->workspace, input->reader,
        &(struct stream_options){.stacks = whole ? STACKS_FULL : STACKS_LEAF,
                                 .most_frames = options->most_frames,
                                 .other_records = builder->observers.count,
                                 .prepare_names = true,
                                 .by_function = options->functions_only && !options->detail,
                                 .archive = input->archive});
    event_matcher_begin_recording(&builder->events);
    builder->bucket_origin_set = false;
    update_events(profile, false);
    return builder->stream;
}

static int compare_moments(const void *left, const void *right) {
    const struct moment *a = left, *b = right;
    return a->time != b->time ? compare_u64(a->time, b->time) : compare_u64(a->entry, b->entry);
}

// Waits, and samples whose stacks were deferred, come later than their time.
static void sort_moments(struct profile *profile, size_t first) {
    struct moment *moments = profile->moments.items;
    for (size_t i = first + 1; i < profile->moments.count; i++) {
        if (moments[i].time < moments[i - 1].time) {
            qsort(moments + first, profile->moments.count - first, sizeof *moments,
                  compare_moments);
            return;
        }
    }
}

static struct error *check_room(const struct profile *profile, const struct input *input) {
    const struct header *header = reader_header(input->reader);
    if (profile->recordings.count >= UINT16_MAX ||
        profile->events.count > UINT16_MAX - HEADER_MOST_EVENTS)
        return error_new("%s is one recording too many: at most %d, with %d events, can be merged",
                         input->name, UINT16_MAX, UINT16_MAX - HEADER_MOST_EVENTS);
    bool has_waits = false, has_cpus = !header->events.count;
    VEC_EACH (event, &header->events) {
        has_waits |= event_marks_off_cpu(*event);
        has_cpus |= !event_is_dummy(*event) && ((*event)->attr.sample_type & PERF_SAMPLE_CPU);
    }
    if (profile->options.wall && !has_waits)
        return error_new("%s holds no waits, so there is no wall time; record with --off-cpu",
                         input->name);
    if (profile->options.filter.cpus && !has_cpus)
        return error_new(
            "%s does not say on which CPU a sample was taken; record with --sample-cpu",
            input->name);
    return NULL;
}

struct error *profile_read(struct profile *profile, struct input *input) {
    const struct profile_options *options = &profile->options;
    TRY(check_room(profile, input));
    TRY(filter_begin_recording(profile->builder->filter, input->path));
    size_t first_moment = profile->moments.count;
    struct stream *stream = profile_begin_live(profile, input);
    const struct stream_item *item;
    for (size_t count = 1; (item = stream_next(stream)); count++) {
        if (profile->builder->observers.count)
            add_observed(profile, item);
        else if (item->kind == ITEM_SAMPLE)
            profile_add(profile, item);
        if (count % ITEMS_PER_PROGRESS == 0 && options->progress)
            options->progress(options->progress_context, reader_progress(input->reader));
    }
    entry_table_settle(&profile->builder->entries);
    struct error *error = stream_finish(stream);
    update_events(profile, false);
    vec_last(&profile->recordings)->truncated = reader_truncated(input->reader);
    stream_destroy(TAKE(profile->builder->stream));
    sort_moments(profile, first_moment);
    return error;
}

void profile_keep_entries(struct profile *profile,
                          bool (*keep)(const struct profile *profile, const struct entry *entry)) {
    struct profile_builder *builder = profile->builder;
    AUTO_FREE uint32_t *position_after = NEW_ARRAY(uint32_t, profile->entries.count);
    size_t kept = 0, named = 0;
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (!keep(profile, entry))
            continue;
        named += i < builder->named_entries;
        profile->entries.items[kept++] = *entry;
        position_after[i] = (uint32_t)kept;
    }
    profile->entries.count = kept;
    builder->named_entries = named;
    entry_table_reindex(&builder->entries, named);
    if (profile->timeline)
        timeline_renumber(profile->timeline, position_after);

    kept = 0;
    VEC_EACH (moment, &profile->moments) {
        moment->entry = position_after[moment->entry];
        if (moment->entry--)
            profile->moments.items[kept++] = *moment;
    }
    profile->moments.count = kept;
}

bool profile_keeps_function(const struct profile *profile, const struct function *function) {
    return filter_keeps_function(profile->builder->filter, function);
}

static bool is_chosen(const struct profile *profile, const struct entry *entry) {
    const struct path *path = entry->path;
    return filter_keeps_frames(profile->builder->filter, profile->names, path->functions,
                               path->depth, path->self);
}

void profile_finish(struct profile *profile) {
    struct profile_builder *builder = profile->builder;
    entry_table_settle(&builder->entries);
    if (builder->stream)
        update_events(profile, true);
    names_resolve(profile->names);
    filter_forget_functions(builder->filter);
    paths_assign(&builder->paths, profile->names, profile->workspace->workers, &profile->entries,
                 builder->named_entries);
    builder->named_entries = profile->entries.count;
    if (filter_chooses_functions(builder->filter))
        profile_keep_entries(profile, is_chosen);

    VEC_EACH (event, &profile->events)
        event->kept = (struct weights){0};
    VEC_EACH (entry, &profile->entries)
        weights_add(&profile->events.items[entry->key.event].kept, &entry->weights);
}

const struct entry_detail *profile_detail(const struct profile *profile,
                                          const struct entry *entry) {
    return entry_table_detail(&profile->builder->entries, entry->key.detail);
}
