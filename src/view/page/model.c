#include "view/page/model.h"

#include "view/export/timing.h"
#include "view/frame_class.h"

enum {
    MOST_STEPS = 4000, // more than a screen has pixels
    SHORTEST_STEP_NS = 1000
};

void page_model_init(struct page_model *model) {
    *model = (struct page_model){.functions = MAP_OF(struct page_function, key),
                                 .threads = MAP_OF(struct page_thread, key),
                                 .tracks = MAP_OF(struct page_track, key),
                                 .tree = stack_tree_new(),
                                 .step_ns = SHORTEST_STEP_NS,
                                 .steps = 1};
}

void page_model_deinit(struct page_model *model) {
    string_pool_deinit(&model->names);
    string_pool_deinit(&model->modules);
    map_deinit(&model->functions);
    map_deinit(&model->threads);
    map_deinit(&model->tracks);
    stack_tree_deinit(&model->tree);
    vec_free(&model->rows);
}

static uint32_t label_of(struct page_model *model, const char *name, const char *module,
                         enum frame_class category, bool name_alone) {
    uint32_t module_number = string_pool_number(&model->modules, module);
    struct page_function_key key = {.name = string_pool_number(&model->names, name),
                                    .module = name_alone ? 0 : module_number,
                                    .category = name_alone ? 0 : category};
    struct page_function *function = map_upsert(&model->functions, &key, NULL);
    function->module = module_number;
    function->category = category;
    return map_position(&model->functions, function);
}

// For each entry that is included, a row that says where its samples go.
static struct page_row *place_entries(struct page_model *model,
                                      const struct export_request *request, bool name_alone) {
    const struct profile *profile = request->profile;
    struct page_row *places = NEW_ARRAY(struct page_row, profile->entries.count);
    AUTO_FREE uint32_t *labels = NEW_ARRAY(uint32_t, names_function_count(profile->names)); // + 1
    struct leaf {
        struct tree_node key; // the node of the thread's name, and a path's id
        uint32_t node;
    };
    CLEANUP(map_deinit) struct map leaves = MAP_OF(struct leaf, key);
    VEC_EACH (entry, &profile->entries) {
        if (!export_includes(request, entry))
            continue;
        const struct path *path = entry->path;
        uint32_t node = TREE_ROOT;
        if (!name_alone)
            node = stack_tree_child(&model->tree, node,
                                    label_of(model, entry->key.comm, "", FRAME_THREAD, false));
        struct leaf *leaf = map_upsert(&leaves, &(struct tree_node){node, path->id}, NULL);
        for (uint32_t i = leaf->node ? 0 : path->depth; i--; leaf->node = node) {
            uint32_t *label = &labels[path->functions[i]];
            if (!*label) {
                const struct function *function = profile_function(profile, path->functions[i]);
                enum frame_class category = frame_class_of(function);
                // Each process has a JIT module of its own, but runs the same functions.
                const char *module = category == FRAME_MARKER ? ""
                                     : category == FRAME_JIT  ? "[JIT]"
                                                              : function->module->name;
                *label = 1 + label_of(model, function->name, module, category, name_alone);
            }
            node = stack_tree_child(&model->tree, node, *label - 1);
        }
        places[entry - profile->entries.items] =
            (struct page_row){.node = leaf->node, .self = path->self};
    }
    return places;
}

static uint32_t track_of(struct page_model *model, struct page_track_key key) {
    return map_position(&model->tracks, map_upsert(&model->tracks, &key, NULL));
}

void page_model_add_side(struct page_model *model, const struct export_request *request,
                         uint32_t side) {
    const struct profile *profile = request->profile;
    AUTO_FREE struct page_row *places = place_entries(model, request, true);
    uint32_t track = track_of(model, (struct page_track_key){.event = side});
    VEC_EACH (entry, &profile->entries) {
        if (!export_includes(request, entry))
            continue;
        struct page_row row = places[entry - profile->entries.items];
        row.track = track;
        row.samples = entry->weights.samples;
        row.weight = weight_of(&entry->weights, request->weight);
        row.time_ns = entry->weights.time_ns;
        vec_push(&model->rows, row);
    }
}

// All that a moment needs to know of its entry, side by side, since moments come in no order.
struct source {
    uint64_t origin; // the first moment of its recording
    uint64_t scaled_left, period_left;
    uint32_t cell;
    bool included, waits;
};

// Entries whose samples the page cannot tell apart.
struct cell {
    struct cell_key {
        uint32_t track, node, self;
    } key;
    size_t after_last_row; // 0 while it has none
};

// A wait lasts from its moment's time on. Any other sample is an instant.
static uint64_t length_of(const struct source *source, const struct moment *moment) {
    return source->waits ? min_u64(moment->time_ns, UINT64_MAX - moment->time) : 0;
}

// Steps are 1, 2 or 5 times a power of ten, so that the edges of a chosen span are round numbers.
static void choose_step(struct page_model *model, const struct profile *profile,
                        const struct source *sources) {
    uint64_t duration = 0;
    VEC_EACH (moment, &profile->moments) {
        const struct source *source = &sources[moment->entry];
        if (source->included)
            duration = max_u64(duration, moment->time - source->origin + length_of(source, moment));
    }
    for (unsigned i = 0; duration / model->step_ns >= MOST_STEPS; i++)
        model->step_ns = i % 3 == 1 ? model->step_ns / 2 * 5 : model->step_ns * 2;
    model->steps = duration / model->step_ns + 1;
}

static uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole) {
    return part >= whole ? amount : (uint64_t)((__uint128_t)amount * part / whole);
}

// A wait is cut where it enters and leaves whole steps, so any span of steps has its exact time.
static void add_wait(struct page_model *model, struct page_row rest, uint64_t start,
                     uint64_t length) {
    uint64_t step = model->step_ns;
    while (length) {
        uint64_t piece = start % step || length < step ? min_u64(length, step - start % step)
                                                       : length - length % step;
        struct page_row row = rest;
        row.step = (uint32_t)(start / step);
        row.span = (uint32_t)((piece - 1) / step);
        row.weight = share_of(rest.weight, piece, length);
        row.time_ns = piece;
        vec_push(&model->rows, row);
        rest.samples = 0;
        rest.weight -= row.weight;
        start += piece;
        length -= piece;
    }
}

static struct source *make_sources(struct page_model *model, const struct export_request *request,
                                   struct map *cells) {
    const struct profile *profile = request->profile;
    AUTO_FREE uint64_t *starts = recording_starts(profile);
    AUTO_FREE struct page_row *places = place_entries(model, request, false);
    struct source *sources = NEW_ARRAY(struct source, profile->entries.count);
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (!export_includes(request, entry))
            continue;
        struct page_thread_key who = {entry->key.recording, entry->key.pid, entry->key.tid};
        struct page_thread *thread = map_upsert(&model->threads, &who, NULL);
        thread->comm = entry->key.comm;
        struct page_track_key track = {entry->key.event, map_position(&model->threads, thread),
                                       entry_state(profile, entry)};
        struct cell_key cell = {track_of(model, track), places[i].node, places[i].self};
        sources[i] = (struct source){.origin = starts[entry->key.recording],
                                     .scaled_left = entry->weights.scaled,
                                     .period_left = entry->weights.period,
                                     .cell = map_position(cells, map_upsert(cells, &cell, NULL)),
                                     .included = true,
                                     .waits = track.state != THREAD_RUNNING};
    }
    return sources;
}

// Moments come in the order of time, so only the cell's last row can be of the same step.
static void add_instant(struct page_model *model, struct cell *cell, const struct page_row *row) {
    if (cell->after_last_row && model->rows.items[cell->after_last_row - 1].step == row->step) {
        page_row_add(&model->rows.items[cell->after_last_row - 1], row);
        return;
    }
    vec_push(&model->rows, *row);
    cell->after_last_row = model->rows.count;
}

void page_model_add_moments(struct page_model *model, const struct export_request *request) {
    CLEANUP(map_deinit) struct map cells = MAP_OF(struct cell, key);
    AUTO_FREE struct source *sources = make_sources(model, request, &cells);
    choose_step(model, request->profile, sources);
    VEC_EACH (moment, &request->profile->moments) {
        struct source *source = &sources[moment->entry];
        if (!source->included)
            continue;
        struct cell *cell = map_at(&cells, source->cell);
        uint64_t time = moment->time - source->origin, length = length_of(source, moment);
        // A moment has no scaled period. It gets its share of what its entry has left, so that
        // each entry adds up exactly.
        struct page_row row = {
            .track = cell->key.track,
            .step = (uint32_t)(time / model->step_ns),
            .node = cell->key.node,
            .self = cell->key.self,
            .samples = 1,
            .weight = share_of(source->scaled_left, moment->period, source->period_left),
            .time_ns = moment->time_ns};
        source->scaled_left -= row.weight;
        source->period_left -= moment->period;
        if (length)
            add_wait(model, row, time, length);
        else
            add_instant(model, cell, &row);
    }
}
