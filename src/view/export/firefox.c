// Version 24 of the Gecko profile format, as in docs-developer/gecko-profile-format.md of
// github.com/firefox-devtools/profiler.
#include <math.h>

#include "base/clock.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "view/export/export.h"
#include "view/export/stack_tree.h"
#include "view/export/timing.h"
#include "view/frame_class.h"
#include "view/json.h"

enum {
    GECKO_VERSION = 24,
    FEWEST_REPEATED_SAMPLES = 10000, // for shares to a hundredth of a percent
    MOST_REPEATED_SAMPLES = 1000000
};

// A thread that changes its name goes on as another, so that each sample has the name of its time.
struct gecko_thread {
    struct gecko_thread_key {
        const char *comm;
        int32_t pid, tid;
        uint64_t recording;
    } key;
    VEC(const struct moment *) moments;
};

struct gecko {
    const struct export_request *request;
    struct json json;
    uint64_t *starts;
    uint64_t interval_ns;
    double unit; // the weight that one written sample stands for
    double owed; // the part of a written sample that is carried over to the next
    // Of the thread that is being written.
    struct stack_tree stacks; // labelled with positions in `frames`
    struct map frames;        // of function ids
    struct map leaves;        // of struct leaf
};

struct leaf {
    uint32_t path, node;
};

static double milliseconds(uint64_t ns) {
    return (double)ns / (double)NS_PER_MS;
}

static void put_empty_array(struct json *json, const char *key) {
    json_array(json, key);
    json_end_array(json);
}

static void begin_table(struct json *json, const char *name, const char *const *columns) {
    json_object(json, name);
    json_object(json, "schema");
    for (size_t i = 0; columns[i]; i++)
        json_u64(json, columns[i], i);
    json_end_object(json);
    json_array(json, "data");
}

#define BEGIN_TABLE(json, name, ...) begin_table(json, name, (const char *[]){__VA_ARGS__, NULL})

static void end_table(struct json *json) {
    json_end_array(json);
    json_end_object(json);
}

// Gecko has no root node, so its numbers are one below ours.
static void put_stack(struct json *json, uint32_t node) {
    if (node == TREE_ROOT)
        json_null(json, NULL);
    else
        json_u64(json, NULL, node - 1);
}

static uint32_t node_of(struct gecko *gecko, const struct path *path) {
    bool added;
    struct leaf *leaf = map_upsert(&gecko->leaves, &path->id, &added);
    for (uint32_t i = added ? path->depth : 0; i--;) {
        const void *frame = map_upsert(&gecko->frames, &path->functions[i], NULL);
        leaf->node =
            stack_tree_child(&gecko->stacks, leaf->node, map_position(&gecko->frames, frame));
    }
    return leaf->node;
}

static double moment_weight(const struct export_request *request, const struct moment *moment) {
    const struct weights *entry = &moment_entry(request->profile, moment)->weights;
    switch (request->weight) {
    case WEIGHT_SAMPLES:
        return 1;
    case WEIGHT_TIME:
        return (double)moment->time_ns;
    default: // a moment is scaled as its entry is
        return (double)moment->period * (double)weight_of(entry, request->weight) /
               (double)max_u64(entry->period, 1);
    }
}

// A sample has no weight in this format, so it is written once for each unit that it weighs.
static void put_samples(struct gecko *gecko, const struct gecko_thread *thread) {
    const struct profile *profile = gecko->request->profile;
    struct json *json = &gecko->json;
    uint64_t spacing = gecko->request->weight == WEIGHT_TIME ? gecko->interval_ns : 0, earliest = 0;
    BEGIN_TABLE(json, "samples", "stack", "time", "responsiveness");
    VEC_EACH (each, &thread->moments) {
        const struct moment *moment = *each;
        uint64_t time = moment->time - gecko->starts[thread->key.recording];
        double whole;
        gecko->owed =
            modf(gecko->owed + moment_weight(gecko->request, moment) / gecko->unit, &whole);
        for (uint64_t i = 0, repeats = (uint64_t)fmin(whole, MOST_REPEATED_SAMPLES); i < repeats;
             i++) {
            earliest = max_u64(earliest, time + i * spacing);
            json_array(json, NULL);
            put_stack(json, node_of(gecko, moment_entry(profile, moment)->path));
            json_double(json, NULL, milliseconds(earliest), 4);
            json_u64(json, NULL, 0);
            json_end_array(json);
        }
    }
    end_table(json);
}

static void put_stacks(struct gecko *gecko) {
    struct json *json = &gecko->json;
    BEGIN_TABLE(json, "stackTable", "prefix", "frame");
    for (uint32_t i = TREE_ROOT + 1; i < stack_tree_count(&gecko->stacks); i++) {
        struct tree_node node = stack_tree_node(&gecko->stacks, i);
        json_array(json, NULL);
        put_stack(json, node.parent);
        json_u64(json, NULL, node.label);
        json_end_array(json);
    }
    end_table(json);
}

static void put_frames(struct gecko *gecko) {
    enum {
        UNUSED_COLUMNS = 4
    };
    struct json *json = &gecko->json;
    CLEANUP(string_pool_deinit) struct string_pool names = {0};
    BEGIN_TABLE(json, "frameTable", "location", "relevantForJS", "innerWindowID", "implementation",
                "optimizations", "line", "column", "category", "subcategory");
    MAP_EACH (uint32_t, id, &gecko->frames) {
        const struct function *function = profile_function(gecko->request->profile, *id);
        json_array(json, NULL);
        json_u64(json, NULL, string_pool_number(&names, function->label));
        json_bool(json, NULL, false);
        json_u64(json, NULL, 0);
        for (int i = 0; i < UNUSED_COLUMNS; i++)
            json_null(json, NULL);
        json_u64(json, NULL, frame_class_of(function));
        json_u64(json, NULL, 0);
        json_end_array(json);
    }
    end_table(json);
    json_array(json, "stringTable");
    VEC_EACH (name, &names.strings)
        json_string(json, NULL, *name);
    json_end_array(json);
}

static void put_thread(struct gecko *gecko, const struct gecko_thread *thread) {
    struct json *json = &gecko->json;
    gecko->stacks = stack_tree_new();
    json_object(json, NULL);
    json_string(json, "name", thread->key.comm);
    json_string(json, "processType", "default");
    json_i64(json, "pid", thread->key.pid);
    json_i64(json, "tid", thread->key.tid);
    json_u64(json, "registerTime", 0);
    json_null(json, "unregisterTime");
    BEGIN_TABLE(json, "markers", "name", "startTime", "endTime", "phase", "category", "data");
    end_table(json);
    put_samples(gecko, thread);
    put_stacks(gecko);
    put_frames(gecko);
    json_end_object(json);
    stack_tree_deinit(&gecko->stacks);
    map_deinit(&gecko->frames);
    map_deinit(&gecko->leaves);
}

static void put_threads(struct gecko *gecko) {
    const struct profile *profile = gecko->request->profile;
    CLEANUP(map_deinit) struct map threads = MAP_OF(struct gecko_thread, key);
    VEC_EACH (moment, &profile->moments) {
        const struct entry *entry = moment_entry(profile, moment);
        if (!export_includes(gecko->request, entry))
            continue;
        struct gecko_thread_key key = {entry->key.comm, entry->key.pid, entry->key.tid,
                                       entry->key.recording};
        struct gecko_thread *thread = map_upsert(&threads, &key, NULL);
        vec_push(&thread->moments, moment);
    }
    json_array(&gecko->json, "threads");
    MAP_EACH (struct gecko_thread, thread, &threads) {
        put_thread(gecko, thread);
        vec_free(&thread->moments);
    }
    json_end_array(&gecko->json);
}

static void put_categories(struct json *json) {
    json_array(json, "categories");
    for (enum frame_class category = FRAME_USER; category < FRAME_THREAD; category++) {
        json_object(json, NULL);
        json_string(json, "name", frame_class_name(category));
        json_string(json, "color", frame_class_colour(category)->firefox);
        json_array(json, "subcategories");
        json_string(json, NULL, "Other");
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void put_meta(struct gecko *gecko, const struct profile_event *event) {
    const struct recording *first = gecko->request->profile->recordings.items;
    struct json *json = &gecko->json;
    json_object(json, "meta");
    json_u64(json, "version", GECKO_VERSION);
    json_string(json, "product", event->name);
    json_double(json, "interval", milliseconds(gecko->interval_ns), 6);
    json_double(json, "startTime", milliseconds(recording_wall_time(first, gecko->starts[0])), 3);
    json_null(json, "shutdownTime");
    json_u64(json, "processType", 0);
    json_u64(json, "stackwalk", event->has_stacks);
    json_u64(json, "debug", 0);
    json_u64(json, "gcpoison", 0);
    json_u64(json, "asyncstack", 0);
    json_bool(json, "presymbolicated", true);
    put_categories(json);
    put_empty_array(json, "markerSchema");
    json_end_object(json);
}

static void choose_unit(struct gecko *gecko, const struct weights *total) {
    enum export_weight weight = gecko->request->weight;
    if (weight == WEIGHT_TIME) {
        gecko->interval_ns = max_u64(NS_PER_MS, total->time_ns / MOST_REPEATED_SAMPLES + 1);
        gecko->unit = (double)gecko->interval_ns;
        return;
    }
    uint64_t written =
        max_u64(total->samples, weight == WEIGHT_SAMPLES ? 1 : FEWEST_REPEATED_SAMPLES);
    gecko->interval_ns = total->time_ns > written ? total->time_ns / written : NS_PER_MS;
    gecko->unit = (double)max_u64(weight_of(total, weight), 1) / (double)written;
}

void export_firefox(const struct export_request *request, struct output *out) {
    const struct profile_event *event = &request->profile->events.items[request->event];
    AUTO_FREE uint64_t *starts = recording_starts(request->profile);
    struct gecko gecko = {
        .request = request,
        .json = {.out = out},
        .starts = starts,
        .owed = 0.5,
        .frames = {.item_size = sizeof(uint32_t), .key_size = sizeof(uint32_t)},
        .leaves = MAP_OF(struct leaf, path),
    };
    choose_unit(&gecko, &event->kept);
    json_object(&gecko.json, NULL);
    put_meta(&gecko, event);
    put_empty_array(&gecko.json, "libs");
    put_empty_array(&gecko.json, "pausedRanges");
    put_empty_array(&gecko.json, "processes");
    put_threads(&gecko);
    json_end_object(&gecko.json);
    json_finish(&gecko.json);
}
