#include "view/page/encode.h"

#include "analysis/waits/reason.h"
#include "base/text.h"
#include "view/export/protobuf.h"
#include "view/short_name.h"

// For each node, how far to climb from the node before it to its parent; then its function.
static void put_nodes(const struct page_model *model, struct output *columns) {
    const struct page_node *nodes = model->nodes.items;
    for (size_t i = 1; i < model->nodes.count; i++)
        protobuf_varint(columns, nodes[i - 1].depth + 1 - nodes[i].depth);
    for (size_t i = 1; i < model->nodes.count; i++)
        protobuf_varint(columns, nodes[i].function);
}

static int compare_rows(const void *left, const void *right) {
    const struct page_row *a = left, *b = right;
    return a->track != b->track ? compare_u64(a->track, b->track)
           : a->step != b->step ? compare_u64(a->step, b->step)
           : a->node != b->node ? compare_u64(a->node, b->node)
           : a->span != b->span ? compare_u64(a->span, b->span)
                                : compare_u64(a->inlined, b->inlined);
}

static void merge_rows(struct page_model *model) {
    vec_sort(&model->rows, compare_rows);
    size_t kept = 0;
    VEC_EACH (row, &model->rows) {
        struct page_row *last = kept ? &model->rows.items[kept - 1] : NULL;
        if (last && compare_rows(last, row) == 0) {
            last->samples += row->samples;
            last->weight += row->weight;
            last->time_ns += row->time_ns;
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
                                               row->inlined,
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
    CLEANUP(string_pool_deinit) struct string_pool pool = {0};
    AUTO_FREE const char **shortened =
        short_names(model->names.strings.items, model->names.strings.count, &pool);
    json_array(json, "functions");
    MAP_EACH (struct page_function, function, &model->functions) {
        const char *name = model->names.strings.items[function->key.name];
        const char *brief = shortened[function->key.name], *base = short_name_base(brief);
        json_array(json, NULL);
        json_string(json, NULL, name);
        json_u64(json, NULL, function->module);
        json_string(json, NULL, frame_class_name((enum frame_class)function->category));
        if (!str_equal(base, name)) {
            AUTO_FREE char *scope = str_copy_n(brief, (size_t)(base - brief));
            json_string(json, NULL, scope);
            json_string(json, NULL, base);
        }
        json_end_array(json);
    }
    json_end_array(json);
}

static void put_tracks(const struct page_model *model, struct json *json) {
    json_array(json, "tracks");
    MAP_EACH (struct page_track, track, &model->tracks) {
        json_object(json, NULL);
        json_u64(json, "event", track->key.event);
        json_u64(json, "thread", track->key.thread);
        json_string(json, "wait", track->key.state ? wait_reason_name(track->key.state - 1) : "");
        json_bool(json, "complete", track->key.complete);
        json_u64(json, "rows", track->rows);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_tints(struct json *json) {
    json_object(json, "tints");
    for (enum frame_class category = 0; category < FRAME_CLASS_COUNT; category++) {
        struct tint tint = frame_class_colour(category)->tint;
        json_array(json, frame_class_name(category));
        json_i64(json, NULL, tint.hue);
        json_i64(json, NULL, tint.saturation);
        json_i64(json, NULL, tint.lightness);
        json_end_array(json);
    }
    json_end_object(json);
}

void page_encode(struct page_model *model, struct json *json, struct output *columns) {
    put_nodes(model, columns);
    merge_rows(model);
    put_rows(model, columns);
    json_u64(json, "stepNs", model->step_ns);
    json_u64(json, "steps", model->steps);
    json_u64(json, "nodes", model->nodes.count);
    json_u64(json, "rows", model->rows.count);
    put_functions(model, json);
    put_tracks(model, json);
    put_tints(json);
}
