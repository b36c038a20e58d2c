#include "view/page/encode.h"

#include "view/export/protobuf.h"
#include "view/frame_class.h"

// Writes the nodes depth first, which makes each subtree a run, and renumbers the rows' nodes so.
static void put_nodes(struct page_model *model, struct output *columns) {
    struct placed {
        uint32_t size, position, next_child, depth;
    };
    uint32_t count = stack_tree_count(&model->tree);
    AUTO_FREE struct placed *nodes = NEW_ARRAY(struct placed, count);
    AUTO_FREE uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = count - 1; i > TREE_ROOT; i--)
        nodes[stack_tree_node(&model->tree, i).parent].size += ++nodes[i].size;
    nodes[TREE_ROOT].next_child = 1;
    for (uint32_t i = TREE_ROOT + 1; i < count; i++) {
        struct placed *parent = &nodes[stack_tree_node(&model->tree, i).parent];
        nodes[i].position = parent->next_child;
        nodes[i].next_child = nodes[i].position + 1;
        nodes[i].depth = parent->depth + 1;
        parent->next_child += nodes[i].size;
        order[nodes[i].position] = i;
    }
    for (uint32_t i = 1; i < count; i++)
        protobuf_varint(columns, nodes[order[i - 1]].depth + 1 - nodes[order[i]].depth);
    for (uint32_t i = 1; i < count; i++)
        protobuf_varint(columns, stack_tree_node(&model->tree, order[i]).label);
    VEC_EACH (row, &model->rows)
        row->node = nodes[row->node].position;
}

static int compare_rows(const void *left, const void *right) {
    const struct page_row *a = left, *b = right;
    return a->track != b->track ? compare_u64(a->track, b->track)
           : a->step != b->step ? compare_u64(a->step, b->step)
           : a->node != b->node ? compare_u64(a->node, b->node)
           : a->span != b->span ? compare_u64(a->span, b->span)
                                : compare_u64(a->self, b->self);
}

static void merge_rows(struct page_model *model) {
    vec_sort(&model->rows, compare_rows);
    size_t kept = 0;
    VEC_EACH (row, &model->rows) {
        struct page_row *last = kept ? &model->rows.items[kept - 1] : NULL;
        if (last && compare_rows(last, row) == 0) {
            page_row_add(last, row);
        } else {
            ((struct page_track *)map_at(&model->tracks, row->track))->rows++;
            model->rows.items[kept++] = *row;
        }
    }
    model->rows.count = kept;
}

// Like goes with like, and mostly as a small difference or as zero, which compresses best.
static void put_rows(const struct page_model *model, struct output *columns) {
    enum {
        COLUMN_COUNT = 7
    };
    struct output parts[COLUMN_COUNT] = {0};
    struct page_row last = {0};
    VEC_EACH (row, &model->rows) {
        if (row->track != last.track)
            last = (struct page_row){0};
        const uint64_t values[COLUMN_COUNT] = {row->step - last.step,
                                               row->step == last.step ? row->node - last.node
                                                                      : row->node,
                                               row->span,
                                               row->self,
                                               row->samples,
                                               row->weight,
                                               row->time_ns == row->weight ? 0 : row->time_ns + 1};
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            protobuf_varint(&parts[i], values[i]);
        last = *row;
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        output_bytes(columns, parts[i].data, parts[i].size);
        output_deinit(&parts[i]);
    }
}

static void put_functions(const struct page_model *model, struct json *json) {
    json_array(json, "modules");
    VEC_EACH (module, &model->modules.strings)
        json_string(json, NULL, *module);
    json_end_array(json);
    json_array(json, "functions");
    MAP_EACH (struct page_function, function, &model->functions) {
        json_array(json, NULL);
        json_string(json, NULL, model->names.strings.items[function->key.name]);
        json_u64(json, NULL, function->module);
        json_string(json, NULL, frame_class_name((enum frame_class)function->category));
        json_end_array(json);
    }
    json_end_array(json);
}

static void put_tracks(const struct page_model *model, struct json *json) {
    json_array(json, "threads");
    MAP_EACH (struct page_thread, thread, &model->threads) {
        json_object(json, NULL);
        json_string(json, "name", thread->comm);
        json_i64(json, "tid", thread->key.tid);
        json_i64(json, "recording", thread->key.recording);
        json_end_object(json);
    }
    json_end_array(json);
    json_array(json, "tracks");
    MAP_EACH (struct page_track, track, &model->tracks) {
        json_object(json, NULL);
        json_u64(json, "event", track->key.event);
        json_u64(json, "thread", track->key.thread);
        json_u64(json, "state", track->key.state);
        json_u64(json, "rows", track->rows);
        json_end_object(json);
    }
    json_end_array(json);
}

void page_encode(struct page_model *model, struct json *json, struct output *columns) {
    put_nodes(model, columns);
    merge_rows(model);
    put_rows(model, columns);
    json_u64(json, "stepNs", model->step_ns);
    json_u64(json, "steps", model->steps);
    json_u64(json, "nodes", stack_tree_count(&model->tree));
    json_u64(json, "rows", model->rows.count);
    put_functions(model, json);
    put_tracks(model, json);
}
