// The gzipped protocol buffer of github.com/google/pprof, proto/profile.proto.
#include "base/containers/map.h"
#include "base/text.h"
#include "view/export/export.h"
#include "view/export/gzip.h"
#include "view/export/protobuf.h"
#include "view/export/spelling.h"
#include "view/export/timing.h"

// clang-format off
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
       PROFILE_STRING, PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD,
       PROFILE_COMMENT, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID,
       MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
// clang-format on

struct pprof_mapping {
    const struct module *module;
    uint64_t limit;
    bool has_lines;
};

struct pprof_function {
    struct pprof_function_key {
        uint32_t name, file;
    } key;
};

struct value_type {
    const char *name, *unit;
    enum export_weight weight;
};

struct pprof {
    const struct profile *profile;
    struct output message;
    struct spelling *strings;
    struct map mappings, functions; // an item's id is its position + 1
    uint32_t *location_ids;         // by our own number; 0 until it is written
    uint32_t location_count;
    struct value_type types[4];
    size_t type_count;
};

static void put_string(struct pprof *pprof, struct output *out, uint32_t field, const char *text) {
    protobuf_number(out, field, spelling_word(pprof->strings, text));
}

static void put_type(struct pprof *pprof, uint32_t field, const struct value_type *type) {
    AUTO_OUTPUT struct output message = {0};
    put_string(pprof, &message, TYPE_NAME, type->name);
    put_string(pprof, &message, TYPE_UNIT, type->unit);
    protobuf_nest(&pprof->message, field, &message);
}

// Continuous profilers know "samples" and "cpu" by name, and tools show the last type by default.
static void choose_types(struct pprof *pprof, const struct profile_event *event) {
    bool counts_time = event->period_kind != PERIOD_COUNT;
    const char *unit = counts_time ? "nanoseconds" : "count";
    const char *time_name = event->period_kind == PERIOD_WALL_TIME      ? "wall"
                            : event->period_kind == PERIOD_OFF_CPU_TIME ? event->name
                                                                        : "cpu";
    struct value_type *type = pprof->types;
    *type++ = (struct value_type){"samples", "count", WEIGHT_SAMPLES};
    if (event->multiplexed)
        *type++ = (struct value_type){"unscaled", unit, WEIGHT_PERIOD};
    if (counts_time || event->kept.time_ns)
        *type++ = (struct value_type){time_name, "nanoseconds", WEIGHT_TIME};
    if (!counts_time)
        *type++ = (struct value_type){event->name, unit, WEIGHT_SCALED};
    pprof->type_count = (size_t)(type - pprof->types);
}

static void put_types(struct pprof *pprof, const struct profile_event *event) {
    const struct value_type *main_type = &pprof->types[pprof->type_count - 1];
    for (size_t i = 0; i < pprof->type_count; i++)
        put_type(pprof, PROFILE_SAMPLE_TYPE, &pprof->types[i]);
    put_string(pprof, &pprof->message, PROFILE_DEFAULT_TYPE, main_type->name);
    put_type(pprof, PROFILE_PERIOD_TYPE, main_type);
    if (event->kept.samples)
        protobuf_number(&pprof->message, PROFILE_PERIOD,
                        weight_of(&event->kept, main_type->weight) / event->kept.samples);
    if (event->multiplexed)
        put_string(pprof, &pprof->message, PROFILE_COMMENT,
                   "The event was multiplexed: its counts are estimates.");
    if (event->time_estimated)
        put_string(pprof, &pprof->message, PROFILE_COMMENT,
                   "CPU time is estimated from the gaps between samples.");
    if (event->unsampled.missing) {
        AUTO_OUTPUT struct output text = {0};
        unsampled_describe(&event->unsampled, &text);
        put_string(pprof, &pprof->message, PROFILE_COMMENT, output_string(&text));
    }
}

static void put_span(struct pprof *pprof) {
    const struct recording *first = pprof->profile->recordings.items;
    uint64_t duration = 0;
    VEC_EACH (recording, &pprof->profile->recordings)
        duration = max_u64(duration, recording->tally.last_time - recording->tally.first_time);
    protobuf_number(&pprof->message, PROFILE_TIME,
                    recording_wall_time(first, first->tally.first_time));
    protobuf_number(&pprof->message, PROFILE_DURATION, duration);
}

// The first mapping is taken for the program: the file with most samples that is no library.
static void reserve_main_mapping(struct pprof *pprof, const struct export_request *request) {
    struct candidate {
        const struct module *module;
        uint64_t samples;
    } best = {0};
    CLEANUP(map_deinit) struct map candidates = MAP_OF(struct candidate, module);
    VEC_EACH (entry, &pprof->profile->entries) {
        for (uint32_t i = export_includes(request, entry) ? entry->path->depth : 0; i--;) {
            const struct module *module =
                profile_function(pprof->profile, entry->path->functions[i])->module;
            if (module->identity.kind != MODULE_FILE || strstr(module->name, ".so"))
                continue;
            struct candidate *candidate = map_upsert(&candidates, &module, NULL);
            candidate->samples += entry->weights.samples;
            if (candidate->samples > best.samples)
                best = *candidate;
            break;
        }
    }
    if (best.module)
        map_upsert(&pprof->mappings, &best.module, NULL);
}

static uint32_t function_id(struct pprof *pprof, const struct frame *frame) {
    struct pprof_function_key key;
    key.name = spelling_word(pprof->strings, frame->function->label);
    key.file = frame->file ? spelling_word(pprof->strings, frame->file) : 0;
    return map_position(&pprof->functions, map_upsert(&pprof->functions, &key, NULL)) + 1;
}

// Each module is mapped at 0, so that an address is its offset in every process alike.
static void put_address(struct pprof *pprof, const struct location *location,
                        const struct place *place, struct output *message) {
    uint64_t address = location->offset - (location->kind == LOCATION_RETURN && location->offset);
    struct pprof_mapping *mapping = map_upsert(&pprof->mappings, &location->module, NULL);
    mapping->limit = max_u64(mapping->limit, address + 1);
    mapping->has_lines |= place->frames[0].file != NULL;
    protobuf_number(message, LOCATION_MAPPING, map_position(&pprof->mappings, mapping) + 1);
    protobuf_number(message, LOCATION_ADDRESS, address);
}

static uint32_t location_id(struct pprof *pprof, uint32_t number) {
    uint32_t *id = &pprof->location_ids[number];
    if (*id)
        return *id;
    *id = ++pprof->location_count;
    const struct place *place = names_place(pprof->profile->names, number);
    AUTO_OUTPUT struct output message = {0};
    AUTO_OUTPUT struct output line = {0};
    protobuf_number(&message, LOCATION_ID, *id);
    if (place_symbol(place)->kind != FUNCTION_MARKER)
        put_address(pprof, stacks_location(pprof->profile->workspace->stacks, number), place,
                    &message);
    for (uint32_t i = 0; i < place->frame_count; i++) {
        protobuf_number(&line, LINE_FUNCTION, function_id(pprof, &place->frames[i]));
        protobuf_number(&line, LINE_NUMBER, place->frames[i].line);
        protobuf_nest(&message, LOCATION_LINE, &line);
    }
    protobuf_nest(&pprof->message, PROFILE_LOCATION, &message);
    return *id;
}

static void put_label(struct pprof *pprof, struct output *sample, const char *key, const char *text,
                      int32_t number) {
    if (text ? !*text : number <= 0)
        return;
    AUTO_OUTPUT struct output label = {0};
    put_string(pprof, &label, LABEL_KEY, key);
    if (text)
        put_string(pprof, &label, LABEL_TEXT, text);
    else
        protobuf_number(&label, LABEL_NUMBER, (uint64_t)number);
    protobuf_nest(sample, SAMPLE_LABEL, &label);
}

static void put_sample(struct pprof *pprof, const struct entry *entry) {
    AUTO_OUTPUT struct output sample = {0};
    AUTO_OUTPUT struct output packed = {0};
    for (uint32_t i = 0; i < entry->key.stack->depth; i++)
        protobuf_varint(&packed, location_id(pprof, entry->key.stack->locations[i]));
    protobuf_nest(&sample, SAMPLE_LOCATIONS, &packed);
    for (size_t i = 0; i < pprof->type_count; i++)
        protobuf_varint(&packed, weight_of(&entry->weights, pprof->types[i].weight));
    protobuf_nest(&sample, SAMPLE_VALUES, &packed);
    put_label(pprof, &sample, "host", pprof->profile->recordings.items[entry->key.recording].host,
              0);
    put_label(pprof, &sample, "comm", entry->key.comm, 0);
    put_label(pprof, &sample, "pid", NULL, entry->key.pid);
    put_label(pprof, &sample, "tid", NULL, entry->key.tid);
    protobuf_nest(&pprof->message, PROFILE_SAMPLE, &sample);
}

static void put_tables(struct pprof *pprof) {
    AUTO_OUTPUT struct output item = {0};
    MAP_EACH (struct pprof_mapping, mapping, &pprof->mappings) {
        const struct module_identity *identity = &mapping->module->identity;
        protobuf_number(&item, MAPPING_ID, map_position(&pprof->mappings, mapping) + 1);
        protobuf_number(&item, MAPPING_LIMIT, mapping->limit);
        put_string(pprof, &item, MAPPING_FILE, identity->path);
        put_string(pprof, &item, MAPPING_BUILD_ID, build_id_text(&identity->build_id).hex);
        protobuf_number(&item, MAPPING_HAS_FUNCTIONS, true);
        protobuf_number(&item, MAPPING_HAS_FILES, mapping->has_lines);
        protobuf_number(&item, MAPPING_HAS_LINES, mapping->has_lines);
        protobuf_number(&item, MAPPING_HAS_INLINES,
                        mapping->has_lines && pprof->profile->options.detail & NAME_INLINES);
        protobuf_nest(&pprof->message, PROFILE_MAPPING, &item);
    }
    MAP_EACH (struct pprof_function, function, &pprof->functions) {
        protobuf_number(&item, FUNCTION_ID, map_position(&pprof->functions, function) + 1);
        protobuf_number(&item, FUNCTION_NAME, function->key.name);
        protobuf_number(&item, FUNCTION_FILE, function->key.file);
        protobuf_nest(&pprof->message, PROFILE_FUNCTION, &item);
    }
    VEC_EACH (string, &pprof->strings->words.strings)
        protobuf_bytes(&pprof->message, PROFILE_STRING, *string, strlen(*string));
}

static void pprof_deinit(struct pprof *pprof) {
    output_deinit(&pprof->message);
    spelling_destroy(pprof->strings);
    map_deinit(&pprof->mappings);
    map_deinit(&pprof->functions);
    free(pprof->location_ids);
}

void export_pprof(const struct export_request *request, struct output *out) {
    const struct profile *profile = request->profile;
    CLEANUP(pprof_deinit)
    struct pprof pprof = {
        .profile = profile,
        .strings = spelling_create(profile, output_text),
        .mappings = MAP_OF(struct pprof_mapping, module),
        .functions = MAP_OF(struct pprof_function, key),
        .location_ids = NEW_ARRAY(uint32_t, stacks_location_count(profile->workspace->stacks)),
    };
    spelling_word(pprof.strings, ""); // must be the first
    choose_types(&pprof, &profile->events.items[request->event]);
    put_types(&pprof, &profile->events.items[request->event]);
    put_span(&pprof);
    reserve_main_mapping(&pprof, request);
    VEC_EACH (entry, &profile->entries)
        if (export_includes(request, entry))
            put_sample(&pprof, entry);
    put_tables(&pprof);
    output_gzip(out, &pprof.message);
}
