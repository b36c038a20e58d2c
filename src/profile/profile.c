#include <stdatomic.h>

#include "profile/builder.h"
#include "profile/worker_counting.h"

enum {
    ENTRIES_PER_TASK = 4096,
    READ_AHEAD = 16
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
    made->builder->preparation = preparation_of(workspace->workers);
    const struct filter_options *by = &options->filter;
    made->builder->chooses_samples = by->comms || by->pids || by->tids || by->cpus || by->time;
    made->builder->events = (struct event_matcher){
        .events = &made->events, .wall = options->wall, .merge_cores = options->merge_cores};
    made->builder->paths.paths = &made->paths;
    made->builder->paths.workers = workspace->workers;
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
    preparation_finish(&builder->preparation);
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

static void update_events(struct profile *profile, bool again) {
    event_matcher_update(&profile->builder->events, profile->builder->stream,
                         vec_last(&profile->recordings), again);
    struct recording *recording = vec_last(&profile->recordings);
    recording->chosen_ns =
        filter_chosen_ns(profile->builder->filter, (struct time_range){recording->tally.first_time,
                                                                       recording->tally.last_time});
}

static struct stream *begin_recording(struct profile *profile, struct input *input,
                                      struct sample_counter counter) {
    struct profile_builder *builder = profile->builder;
    const struct profile_options *options = &profile->options;
    vec_push(&profile->recordings, (struct recording){.name = input->name ? input->name : "live",
                                                      .header = reader_header(input->reader)});
    // An entry needs at least its sampled address.
    bool whole = options->stacks == STACKS_FULL && !(options->dimensions & BY_BRANCH);
    // A filter may leave whole binaries out.
    preparation_want_detail(&builder->preparation, builder->chooses_samples ? 0 : options->detail,
                            reader_size(input->reader));
    builder->stream =
        stream_create(profile->workspace, input->reader,
                      &(struct stream_options){
                          .stacks = whole ? STACKS_FULL : STACKS_LEAF,
                          .most_frames = options->most_frames,
                          .other_records = builder->observers.count,
                          .prepare_names = true,
                          .preparation = profile->workspace->live ? NULL : &builder->preparation,
                          .by_function = options->functions_only && !options->detail,
                          .without_time = options->without_time && !options->wall,
                          .counter = counter,
                          .progress = options->progress,
                          .progress_context = options->progress_context,
                          .archive = input->archive});
    event_matcher_begin_recording(&builder->events);
    builder->bucket_origin_set = false;
    update_events(profile, false);
    return builder->stream;
}

struct stream *profile_begin_live(struct profile *profile, struct input *input) {
    return begin_recording(profile, input, (struct sample_counter){0});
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
    TRY(check_room(profile, input));
    TRY(filter_begin_recording(profile->builder->filter, input->path));
    size_t first_moment = profile->moments.count;
    uint32_t earlier_stacks = stacks_count(profile->workspace->stacks);
    CLEANUP(worker_counting_deinit) struct worker_counting counting = {.profile = profile};
    struct sample_counter counter =
        worker_counting_counter(&counting, reader_header(input->reader));
    struct stream *stream = begin_recording(profile, input, counter);
    if (counter.count)
        worker_counting_begin(&counting);
    const struct stream_item *item;
    while ((item = stream_next(stream))) {
        struct weights weights;
        uint32_t label;
        if (item->kind != ITEM_IDLE && profile_label(profile, item, &weights, &label))
            profile_add(profile, item, &weights, label);
    }
    entry_table_settle(&profile->builder->entries);
    struct error *error = stream_finish(stream);
    update_events(profile, false);
    vec_last(&profile->recordings)->truncated = reader_truncated(input->reader);
    stream_destroy(TAKE(profile->builder->stream));
    // The next recording would index the stacks again, which only so much growth makes up for.
    if (stacks_count(profile->workspace->stacks) / 2 >= earlier_stacks)
        stacks_rest(profile->workspace->stacks);
    if (counter.count)
        worker_counting_end(&counting);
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

// Entries may then have equal keys, which no view minds.
static void cut_callees(struct profile *profile) {
    struct profile_builder *builder = profile->builder;
    for (size_t i = builder->named_entries; i < profile->entries.count; i++) {
        struct entry_key *key = &profile->entries.items[i].key;
        key->stack = filter_cut_callees(builder->filter, profile->names, profile->workspace->stacks,
                                        key->stack);
    }
    entry_table_reindex(&builder->entries, profile->entries.count);
}

struct reuse_count {
    const struct profile *profile;
    _Atomic(uint64_t) samples;
};

static void count_some_reused(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    struct reuse_count *count = context;
    const struct profile *profile = count->profile;
    const struct entry *entries = profile->entries.items;
    uint64_t samples = 0;
    for (size_t i = start; i < end; i++) {
        if (i + READ_AHEAD < end)
            prefetch(entries[i + READ_AHEAD].key.stack);
        if (names_is_reused(profile->names, entries[i].key.stack->locations[0]))
            samples += entries[i].weights.samples;
    }
    count->samples += samples;
}

// Paths no longer tell this, as a function may lie partly in reused code.
static uint64_t count_in_reused_code(const struct profile *profile) {
    struct reuse_count count = {.profile = profile};
    if (names_has_reused(profile->names) && !profile->workspace->live)
        workers_for_slices(profile->workspace->workers, profile->entries.count, ENTRIES_PER_TASK,
                           count_some_reused, &count);
    return count.samples;
}

void profile_finish(struct profile *profile) {
    struct profile_builder *builder = profile->builder;
    entry_table_settle(&builder->entries);
    if (builder->stream)
        update_events(profile, true);
    names_resolve(profile->names);
    preparation_finish(&builder->preparation);
    profile->in_reused_code = count_in_reused_code(profile);
    filter_forget_functions(builder->filter);
    if (filter_cuts_callees(builder->filter))
        cut_callees(profile);
    if (profile->options.functions_only && !(profile->options.detail & NAME_LINES))
        paths_replace_stacks(&builder->paths, profile->names, profile->workspace->stacks,
                             &profile->entries);
    else
        paths_assign(&builder->paths, profile->names, &profile->entries, builder->named_entries);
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
