#include "analysis/sites.h"

#include <inttypes.h>

#include "analysis/path_tails.h"
#include "base/text.h"
#include "base/threads/shared_set.h"

enum {
    FUNCTIONS_PER_TASK = 1024
};

// The text for a source file's path or for a module.
struct known_text {
    const void *key;
    const char *text;
};

// A site's tuple has its texts, and then a symbol's letter. Equal texts are equal pointers, so
// tuples compare as bytes.
struct sites {
    const struct profile *profile;
    struct sort_keys keys; // only those of a frame
    size_t tuple_size;
    struct map of_frames;      // the tuples, if lines are needed
    const char **of_functions; // or else these
    struct shared_set texts;
    struct map known_texts;
    struct path_tails source_paths, module_paths;
};

// Texts.

// Of the whole profile, so that a file has one text in all tables.
static void gather_source_paths(struct sites *sites) {
    const struct profile *profile = sites->profile;
    AUTO_FREE bool *seen = NEW_ARRAY(bool, stacks_location_count(profile->workspace->stacks));
    VEC_EACH (entry, &profile->entries) {
        for (uint32_t i = 0; i < entry->key.stack->depth; i++) {
            uint32_t location = entry->key.stack->locations[i];
            const struct place *place =
                seen[location] ? NULL : names_place(profile->names, location);
            seen[location] = true;
            for (uint32_t j = 0; place && j < place->frame_count; j++) {
                const char *file = place->frames[j].file;
                bool added = false;
                if (file)
                    map_upsert(&sites->known_texts, &file, &added);
                if (added)
                    path_tails_add(&sites->source_paths, file);
            }
        }
    }
}

static bool is_named_by_its_file(const struct module *module) {
    return str_equal(module->name, path_base(module->identity.path));
}

// Copies of one build are one module, wherever they lie: all go by the path of the first.
static void name_modules(struct sites *sites) {
    struct first_copy {
        struct copy_key {
            const char *name, *build_id;
        } key;
        const char *path;
    };
    CLEANUP(map_deinit) struct map builds = MAP_OF(struct first_copy, key);
    size_t first = sites->known_texts.count;
    MAP_EACH (const struct module *, each, names_modules(sites->profile->names)) {
        const struct module *module = *each;
        if (!is_named_by_its_file(module))
            continue;
        const char *path = module->identity.path;
        if (module->identity.build_id.size) {
            struct copy_key key = {
                shared_set_intern(&sites->texts, module->name),
                shared_set_intern(&sites->texts, build_id_text(&module->identity.build_id).hex)};
            struct first_copy *copy = map_upsert(&builds, &key, NULL);
            path = copy->path = copy->path ? copy->path : path;
        }
        ((struct known_text *)map_upsert(&sites->known_texts, &module, NULL))->text = path;
        path_tails_add(&sites->module_paths, path);
    }
    for (size_t i = first; i < sites->known_texts.count; i++) {
        struct known_text *known = map_at(&sites->known_texts, i);
        known->text = shared_set_intern(&sites->texts,
                                        path_tails_shortest(&sites->module_paths, known->text));
    }
}

const char *sites_module_text(struct sites *sites, const struct module *module) {
    if (sites->keys.full_module_paths)
        return shared_set_intern(&sites->texts, module->identity.path);
    const struct known_text *known = map_find(&sites->known_texts, &module);
    return known ? known->text : shared_set_intern(&sites->texts, module->name);
}

static const char *source_text(struct sites *sites, const char *file) {
    struct known_text *known = map_upsert(&sites->known_texts, &file, NULL);
    if (!known->text) {
        AUTO_FREE char *plain = path_confined(file);
        AUTO_FREE char *full = *file == '/' ? str_format("/%s", plain) : str_copy(file);
        known->text = shared_set_intern(
            &sites->texts,
            sites->keys.full_source_paths ? full : path_tails_shortest(&sites->source_paths, file));
    }
    return known->text;
}

static const char *take_text(struct sites *sites, char *text) {
    const char *kept = shared_set_intern(&sites->texts, text);
    free(text);
    return kept;
}

// Any thread may ask, unless the key needs lines.
static const char *frame_text(struct sites *sites, enum sort_key key, const struct frame *frame) {
    const struct function *function = frame->function;
    const struct module_identity *identity = &function->module->identity;
    switch (key) {
    case SORT_DSO:
    case SORT_DSO_FROM:
        return sites_module_text(sites, function->module);
    case SORT_DSO_SIZE:
        return take_text(sites, str_format("%" PRIu64, identity->map_end - identity->map_start));
    case SORT_SYMBOL_SIZE:
        return take_text(sites, str_format("%" PRIu64, function->size));
    case SORT_SRCFILE:
        return frame->file ? source_text(sites, frame->file)
                           : shared_set_intern(&sites->texts, "[unknown]");
    case SORT_SRCLINE: // code without lines is still told apart by its function
        return take_text(
            sites, frame->file
                       ? str_format("%s:%" PRIu32, source_text(sites, frame->file), frame->line)
                       : str_format("%s:?", function->label));
    default:
        return function->label; // names keeps each once
    }
}

static void fill_tuple(struct sites *sites, const struct frame *frame, const char **tuple) {
    tuple[sites->keys.count] = NULL;
    for (size_t i = 0; i < sites->keys.count; i++) {
        enum sort_key key = sites->keys.keys[i];
        tuple[i] = frame_text(sites, key, frame);
        if (key == SORT_SYMBOL || key == SORT_SYMBOL_FROM)
            tuple[sites->keys.count] =
                (const char *)(uintptr_t)function_mode_letter(frame->function);
    }
}

struct sites *sites_create(const struct profile *profile, const struct sort_keys *keys) {
    struct sites *sites = NEW(struct sites);
    sites->profile = profile;
    sites->keys = sort_keys_select(keys, true);
    sites->tuple_size = (sites->keys.count + 1) * sizeof(const char *);
    sites->of_frames = (struct map){.item_size = sites->tuple_size, .key_size = sites->tuple_size};
    sites->known_texts = MAP_OF(struct known_text, key);
    name_modules(sites);
    if (sites_need_lines(sites))
        gather_source_paths(sites);
    return sites;
}

void sites_destroy(struct sites *sites) {
    map_deinit(&sites->of_frames);
    free(sites->of_functions);
    shared_set_deinit(&sites->texts);
    map_deinit(&sites->known_texts);
    path_tails_deinit(&sites->source_paths);
    path_tails_deinit(&sites->module_paths);
    free(sites);
}

bool sites_need_lines(const struct sites *sites) {
    return sort_keys_have(&sites->keys, SORT_SRCLINE) || sort_keys_have(&sites->keys, SORT_SRCFILE);
}

uint32_t sites_of_frame(struct sites *sites, const struct frame *frame) {
    const char *tuple[SORT_KEY_COUNT + 1];
    fill_tuple(sites, frame, tuple);
    return map_position(&sites->of_frames, map_upsert(&sites->of_frames, tuple, NULL));
}

static const char **tuple_of_function(const struct sites *sites, size_t id) {
    return sites->of_functions + id * (sites->keys.count + 1);
}

const char *const *sites_texts(const struct sites *sites, uint32_t site) {
    return sites->of_functions ? tuple_of_function(sites, site) : map_at(&sites->of_frames, site);
}

// Workers enter the functions in a hash table with a slot for each tuple, which ends up with the
// lowest of its ids, whoever came first.

struct matching {
    struct sites *sites;
    _Atomic(uint32_t) *slots; // an id plus 1, or 0
    size_t slot_count;
    uint32_t *of_function; // its slot, and later its site
};

static uint32_t enter_function(const struct matching *matching, uint32_t id) {
    const struct sites *sites = matching->sites;
    const char **tuple = tuple_of_function(sites, id);
    for (size_t at = hash_bytes(tuple, sites->tuple_size) % matching->slot_count;;) {
        uint32_t held = matching->slots[at];
        if (held && memcmp(tuple_of_function(sites, held - 1), tuple, sites->tuple_size) != 0)
            at = (at + 1) % matching->slot_count;
        else if ((held && held <= id) ||
                 atomic_compare_exchange_weak(&matching->slots[at], &held, id + 1))
            return (uint32_t)at;
    }
}

static void enter_functions(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    const struct matching *matching = context;
    struct sites *sites = matching->sites;
    for (uint32_t id = (uint32_t)start; id < end; id++) {
        struct frame frame = {.function = profile_function_in_turn(sites->profile, id)};
        fill_tuple(sites, &frame, tuple_of_function(sites, id));
        matching->of_function[id] = profile_keeps_function(sites->profile, frame.function)
                                        ? enter_function(matching, id)
                                        : NO_SITE;
    }
}

static void read_slots(void *context, size_t start, size_t end, size_t worker) {
    (void)worker;
    const struct matching *matching = context;
    for (uint32_t *each = matching->of_function + start; each < matching->of_function + end; each++)
        if (*each != NO_SITE)
            *each = matching->slots[*each] - 1;
}

uint32_t *sites_of_functions(struct sites *sites) {
    struct workers *workers = sites->profile->workspace->workers;
    size_t count = names_function_count(sites->profile->names);
    sites->of_functions = mem_resize(NULL, count, sites->tuple_size);
    AUTO_FREE _Atomic(uint32_t) *slots = mem_zeroed(2 * count, sizeof *slots);
    struct matching matching = {sites, slots, 2 * count, mem_resize(NULL, count, sizeof(uint32_t))};
    workers_for_slices(workers, count, FUNCTIONS_PER_TASK, enter_functions, &matching);
    workers_for_slices(workers, count, FUNCTIONS_PER_TASK, read_slots, &matching);
    return matching.of_function;
}
