#include "view/page/model.h"

#include "analysis/diff/matching.h"
#include "analysis/quality.h"
#include "view/export/timing.h"

// Grows the tree of one or two profiles.
struct tree_builder {
    struct page_model model;
    struct stack_tree tree;  // labelled with positions in the model's functions
    const struct diff *diff; // or NULL
    const struct profile *profile;
    int side;
    struct map leaves; // of struct known_leaf
};

struct known_leaf {
    struct tree_node key; // the node of the thread's name, and a path's id
    uint32_t node;
};

static struct tree_builder builder_new(const struct diff *diff) {
    return (struct tree_builder){.model = {.functions = MAP_OF(struct page_function, key),
                                           .threads = MAP_OF(struct page_thread, id),
                                           .tracks = MAP_OF(struct page_track, key),
                                           .step_ns = 1,
                                           .steps = 1},
                                 .tree = stack_tree_new(),
                                 .diff = diff,
                                 .leaves = MAP_OF(struct known_leaf, key)};
}

void page_model_deinit(struct page_model *model) {
    string_pool_deinit(&model->names);
    string_pool_deinit(&model->modules);
    map_deinit(&model->functions);
    map_deinit(&model->threads);
    map_deinit(&model->tracks);
    vec_free(&model->nodes);
    vec_free(&model->rows);
    vec_free(&model->function_of_id);
}

static void begin_profile(struct tree_builder *builder, const struct profile *profile, int side) {
    builder->profile = profile;
    builder->side = side;
    map_deinit(&builder->leaves);
    builder->model.function_of_id.count = 0;
    vec_resize(&builder->model.function_of_id, names_function_count(profile->names));
}

static uint32_t add_function(struct tree_builder *builder, const char *name, const char *module,
                             enum frame_class category) {
    struct page_model *model = &builder->model;
    uint32_t module_number = string_pool_number(&model->modules, module);
    struct page_function_key key = {.name = string_pool_number(&model->names, name),
                                    .module = builder->diff ? 0 : module_number,
                                    .category = builder->diff ? 0 : category};
    bool added;
    struct page_function *function = map_upsert(&model->functions, &key, &added);
    // In a comparison, a function is called inlined only if it is so everywhere.
    if (added || category != FRAME_INLINED) {
        function->module = module_number;
        function->category = category;
    }
    return map_position(&model->functions, function);
}

static uint32_t function_of(struct tree_builder *builder, uint32_t id) {
    uint32_t *known = &builder->model.function_of_id.items[id];
    if (!*known) {
        const struct function *function = profile_function(builder->profile, id);
        enum frame_class category = frame_class_of(function);
        const char *name =
            builder->diff ? diff_function_name(builder->diff, builder->side, id) : function->label;
        const char *module = category == FRAME_MARKER ? "" : matching_module_name(function->module);
        *known = 1 + add_function(builder, name, module, category);
    }
    return *known - 1;
}

static uint32_t leaf_of(struct tree_builder *builder, uint32_t node, const struct path *path) {
    struct known_leaf *leaf =
        map_upsert(&builder->leaves, &(struct tree_node){node, path->id}, NULL);
    for (uint32_t i = leaf->node ? 0 : path->depth; i--; leaf->node = node)
        node = stack_tree_child(&builder->tree, node, function_of(builder, path->functions[i]));
    return leaf->node;
}

// Numbers the nodes depth first. In the growing tree, a parent comes before its children.
static struct page_model builder_finish(struct tree_builder *builder) {
    struct placed {
        uint32_t size, position, next_child;
    };
    struct page_model *model = &builder->model;
    uint32_t count = stack_tree_count(&builder->tree);
    AUTO_FREE struct placed *placed = NEW_ARRAY(struct placed, count);
    for (uint32_t i = count - 1; i > TREE_ROOT; i--)
        placed[stack_tree_node(&builder->tree, i).parent].size += ++placed[i].size;
    vec_resize(&model->nodes, count);
    model->nodes.items[TREE_ROOT].end = count;
    placed[TREE_ROOT].next_child = 1;
    for (uint32_t i = TREE_ROOT + 1; i < count; i++) {
        struct tree_node node = stack_tree_node(&builder->tree, i);
        struct placed *parent = &placed[node.parent];
        uint32_t position = placed[i].position = parent->next_child;
        placed[i].next_child = position + 1;
        parent->next_child += placed[i].size;
        model->nodes.items[position] =
            (struct page_node){.parent = parent->position,
                               .function = node.label,
                               .depth = model->nodes.items[parent->position].depth + 1,
                               .end = parent->next_child};
    }
    VEC_EACH (row, &model->rows)
        row->node = placed[row->node].position;
    stack_tree_deinit(&builder->tree);
    map_deinit(&builder->leaves);
    return *model;
}

static uint32_t track_of(struct page_model *model, struct page_track_key key) {
    return map_position(&model->tracks, map_upsert(&model->tracks, &key, NULL));
}

uint32_t page_model_thread(struct page_model *model, struct task_id id, const char *comm) {
    struct page_thread *thread = map_upsert(&model->threads, &id, NULL);
    thread->comm = comm ? comm : thread->comm;
    return map_position(&model->threads, thread);
}

uint64_t page_origin(const struct profile *profile, uint32_t recording) {
    const struct timeline *timeline = profile->timeline;
    uint64_t first =
        recording < timeline->extents.count ? timeline->extents.items[recording].first : 0;
    return first - first % timeline->step_ns;
}

// Where the cells of an entry go.
struct entry_place {
    uint32_t track, node; // the node is the root for an entry that is left out
};

static struct entry_place place_entry(struct tree_builder *builder, const struct entry *entry,
                                      struct wait_reasons *reasons) {
    struct page_model *model = &builder->model;
    enum wait_reason reason;
    struct page_track_key track = {.event = entry->key.event,
                                   .thread =
                                       page_model_thread(model, entry_task(entry), entry->key.comm),
                                   .state = entry_waits(reasons, entry, &reason) ? 1 + reason : 0,
                                   .complete = entry_stack_is_complete(builder->profile, entry)};
    uint32_t top = stack_tree_child(&builder->tree, TREE_ROOT,
                                    add_function(builder, entry->key.comm, "", FRAME_THREAD));
    return (struct entry_place){track_of(model, track), leaf_of(builder, top, entry->path)};
}

struct page_model page_model_of_profile(const struct export_request *request) {
    const struct profile *profile = request->profile;
    struct tree_builder builder = builder_new(NULL);
    struct page_model *model = &builder.model;
    begin_profile(&builder, profile, 0);
    CLEANUP(wait_reasons_deinit) struct wait_reasons reasons = wait_reasons_new(profile);
    AUTO_FREE struct entry_place *places = NEW_ARRAY(struct entry_place, profile->entries.count);
    VEC_EACH (entry, &profile->entries)
        if (export_includes(request, entry))
            places[entry - profile->entries.items] = place_entry(&builder, entry, &reasons);

    model->step_ns = profile->timeline->step_ns;
    model->steps = timeline_step_count(profile->timeline);
    vec_reserve(&model->rows, profile->timeline->cells.count);
    MAP_EACH (struct timeline_cell, cell, &profile->timeline->cells) {
        const struct entry *entry = &profile->entries.items[cell->key.entry];
        struct entry_place place = places[cell->key.entry];
        if (place.node == TREE_ROOT)
            continue;
        uint64_t first_step = page_origin(profile, entry->key.recording) / model->step_ns;
        vec_push(&model->rows, (struct page_row){.track = place.track,
                                                 .step = (uint32_t)(cell->key.step - first_step),
                                                 .span = cell->key.more_steps,
                                                 .node = place.node,
                                                 .inlined = entry->path->self,
                                                 .samples = cell->weights.samples,
                                                 .weight = cell->weights.scaled,
                                                 .time_ns = cell->weights.time_ns});
    }
    return builder_finish(&builder);
}

struct page_model page_model_of_diff(const struct diff *diff) {
    struct tree_builder builder = builder_new(diff);
    enum export_weight weight = diff->options.measure == MEASURE_TIME ? WEIGHT_TIME : WEIGHT_SCALED;
    for (int side = 0; side < SIDES; side++) {
        const struct diff_side *chosen = &diff->options.sides[side];
        begin_profile(&builder, chosen->profile, side);
        VEC_EACH (entry, &chosen->profile->entries) {
            if (entry->key.event != chosen->event)
                continue;
            struct page_track_key track = {.event = (uint32_t)side,
                                           .complete =
                                               entry_stack_is_complete(chosen->profile, entry)};
            struct page_row row = {.track = track_of(&builder.model, track),
                                   .node = leaf_of(&builder, TREE_ROOT, entry->path),
                                   .inlined = entry->path->self,
                                   .samples = entry->weights.samples,
                                   .weight = weight_of(&entry->weights, weight),
                                   .time_ns = entry->weights.time_ns};
            vec_push(&builder.model.rows, row);
        }
    }
    return builder_finish(&builder);
}
