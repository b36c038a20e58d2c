#include "analysis/cells.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/data_source.h"

// The texts of one kind of keys, in their order, then a symbol's letter. Equal texts are equal
// pointers, so tuples compare as bytes.
struct tuples {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
    struct map map;
};

struct known_context {
    struct entry_key key; // without what does not matter to the keys
    uint32_t context;
};

struct task_name {
    struct task_key {
        int32_t number;
        uint16_t recording, is_process;
    } key;
    const char *comm;
};

struct cells {
    const struct profile *profile;
    struct sort_keys keys;
    struct string_pool texts;
    struct output scratch;
    struct tuples contexts, sites;
    struct map known_contexts, task_names;
    struct known_context last;
    bool has_last;
};

static bool is_of_frame(enum sort_key key) {
    return key == SORT_DSO || key == SORT_SYMBOL || key == SORT_SRCLINE || key == SORT_SRCFILE ||
           key == SORT_DSO_FROM || key == SORT_SYMBOL_FROM;
}

static void tuples_init(struct tuples *tuples, const struct sort_keys *keys, bool of_frame) {
    for (size_t i = 0; i < keys->count; i++)
        if (is_of_frame(keys->keys[i]) == of_frame)
            tuples->keys[tuples->count++] = keys->keys[i];
    size_t size = (tuples->count + 1) * sizeof(const char *);
    tuples->map = (struct map){.item_size = size, .key_size = size};
}

// A task is shown under the last name that it was sampled with.
static void name_task(struct cells *cells, const struct entry_key *entry, bool is_process) {
    struct task_key key = {is_process ? entry->pid : entry->tid, entry->recording, is_process};
    struct task_name *name = map_upsert(&cells->task_names, &key, NULL);
    bool of_main_thread = !is_process || entry->pid == entry->tid;
    if (of_main_thread || !name->comm)
        name->comm = entry->comm;
}

struct cells *cells_create(const struct profile *profile, const struct sort_keys *keys) {
    struct cells *cells = NEW(struct cells);
    cells->profile = profile;
    cells->keys = *keys;
    tuples_init(&cells->contexts, keys, false);
    tuples_init(&cells->sites, keys, true);
    cells->known_contexts = MAP_OF(struct known_context, key);
    cells->task_names = MAP_OF(struct task_name, key);
    bool processes = sort_keys_have(keys, SORT_PID), threads = sort_keys_have(keys, SORT_TID);
    for (size_t i = 0; (processes || threads) && i < profile->entries.count; i++) {
        if (processes)
            name_task(cells, &profile->entries.items[i].key, true);
        if (threads)
            name_task(cells, &profile->entries.items[i].key, false);
    }
    return cells;
}

void cells_destroy(struct cells *cells) {
    string_pool_deinit(&cells->texts);
    output_deinit(&cells->scratch);
    map_deinit(&cells->contexts.map);
    map_deinit(&cells->sites.map);
    map_deinit(&cells->known_contexts);
    map_deinit(&cells->task_names);
    free(cells);
}

bool cells_need_lines(const struct cells *cells) {
    return sort_keys_have(&cells->keys, SORT_SRCLINE) || sort_keys_have(&cells->keys, SORT_SRCFILE);
}

static void write_task(struct cells *cells, struct task_key key) {
    const struct task_name *name = map_find(&cells->task_names, &key);
    output_printf(&cells->scratch, "%d:%s", key.number, name->comm);
}

static const struct function *target_of(const struct cells *cells, const struct entry *entry) {
    const struct profile *profile = cells->profile;
    return place_symbol(names_place(profile->names, profile_detail(profile, entry)->branch_target));
}

static void write_entry_cell(struct cells *cells, enum sort_key key, const struct entry *entry) {
    struct output *out = &cells->scratch;
    const struct entry_detail *detail = profile_detail(cells->profile, entry);
    switch (key) {
    case SORT_COMM:
        output_str(out, entry->key.comm);
        break;
    case SORT_PID:
        write_task(cells, (struct task_key){entry->key.pid, entry->key.recording, true});
        break;
    case SORT_TID:
        write_task(cells, (struct task_key){entry->key.tid, entry->key.recording, false});
        break;
    case SORT_CPU:
        output_printf(out, "%.3d", entry->key.cpu);
        break;
    case SORT_HOST:
        output_str(out, cells->profile->recordings.items[entry->key.recording].host);
        break;
    case SORT_DSO_TO:
        output_str(out, target_of(cells, entry)->module->name);
        break;
    case SORT_SYMBOL_TO:
        output_str(out, target_of(cells, entry)->name);
        break;
    case SORT_MISPREDICT:
        output_str(out, detail->mispredicted == 'Y' ? "Y" : detail->mispredicted ? "N" : "N/A");
        break;
    case SORT_DATA_ADDRESS:
        output_printf(out, "0x%016" PRIx64, detail->data_address);
        break;
    case SORT_MEMORY_LEVEL:
        data_source_level(out, detail->data_source);
        break;
    default:
        output_decimal(out, detail->weight, 0);
        break;
    }
}

static const char *take_scratch(struct cells *cells) {
    const char *text = string_pool_intern(&cells->texts, output_string(&cells->scratch));
    cells->scratch.size = 0;
    return text;
}

static uint32_t intern_tuple(struct tuples *tuples, const char **texts) {
    return map_position(&tuples->map, map_upsert(&tuples->map, texts, NULL));
}

uint32_t cells_context(struct cells *cells, const struct entry *entry) {
    struct entry_key key = entry->key;
    key.stack = NULL;
    key.bucket = key.event = 0;
    if (cells->has_last && memcmp(&key, &cells->last.key, sizeof key) == 0)
        return cells->last.context;
    bool added;
    struct known_context *known = map_upsert(&cells->known_contexts, &key, &added);
    if (added) {
        const char *texts[SORT_KEY_COUNT + 1] = {0};
        for (size_t i = 0; i < cells->contexts.count; i++) {
            write_entry_cell(cells, cells->contexts.keys[i], entry);
            texts[i] = take_scratch(cells);
        }
        known->context = intern_tuple(&cells->contexts, texts);
    }
    cells->last = *known;
    cells->has_last = true;
    return known->context;
}

static const char *frame_cell(struct cells *cells, enum sort_key key, const struct frame *frame) {
    const struct function *function = frame->function;
    switch (key) {
    case SORT_DSO:
    case SORT_DSO_FROM:
        return string_pool_intern(&cells->texts, function->module->name);
    case SORT_SRCFILE:
        return string_pool_intern(&cells->texts,
                                  frame->file ? path_base(frame->file) : "[unknown]");
    case SORT_SRCLINE:
        // Code without lines is still told apart by its function.
        if (frame->file)
            output_printf(&cells->scratch, "%s:%" PRIu32, path_base(frame->file), frame->line);
        else
            output_printf(&cells->scratch, "%s:?", function->name);
        return take_scratch(cells);
    default:
        return function->name; // names keeps each once
    }
}

uint32_t cells_site(struct cells *cells, const struct frame *frame) {
    const char *texts[SORT_KEY_COUNT + 1] = {0};
    struct tuples *sites = &cells->sites;
    for (size_t i = 0; i < sites->count; i++) {
        texts[i] = frame_cell(cells, sites->keys[i], frame);
        if (sites->keys[i] == SORT_SYMBOL || sites->keys[i] == SORT_SYMBOL_FROM)
            texts[sites->count] = (const char *)(uintptr_t)function_mode_letter(frame->function);
    }
    return intern_tuple(sites, texts);
}

void cells_texts(const struct cells *cells, uint32_t context, uint32_t site, const char **texts) {
    const char **of_context = map_at(&cells->contexts.map, context);
    const char **of_site = map_at(&cells->sites.map, site);
    for (size_t i = 0; i < cells->keys.count; i++)
        texts[i] = is_of_frame(cells->keys.keys[i]) ? *of_site++ : *of_context++;
}
