#include "analysis/cells.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/path_tails.h"
#include "analysis/sample_keys.h"
#include "base/clock.h"
#include "base/text.h"
#include "perfdata/arguments.h"
#include "profile/pattern.h"

// The texts of one kind of keys, in their order, then a symbol's letter. Equal texts are equal
// pointers, so tuples compare as bytes.
struct tuples {
    enum sort_key keys[SORT_KEY_COUNT];
    size_t count;
    struct map map;
};

struct known_context {
    struct context_key { // without what does not matter to the keys
        struct entry_key entry;
        const struct path *path;
    } key;
    uint32_t context;
};

struct task_name {
    struct task_key {
        int32_t number;
        uint16_t recording, is_process;
    } key;
    const char *comm;
    struct command_line command_line; // of a process; its last, if any was recorded
};

// The text for a source file's path or for a module.
struct known_text {
    const void *key;
    const char *text;
};

struct cells {
    const struct profile *profile;
    struct sort_keys keys;
    struct string_pool texts;
    struct output scratch;
    struct tuples contexts, sites;
    struct map known_contexts, task_names, known_texts;
    struct path_tails source_paths, module_paths;
    struct pattern *parent;
    bool by_address, by_path, by_time; // contexts depend on it
    struct entry_key last_key;
    uint32_t last_context;
    bool has_last;
};

static bool is_of_frame(enum sort_key key) {
    return sort_key_source(key) == KEY_OF_FRAME;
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

static void gather_command_lines(struct cells *cells) {
    for (size_t i = 0; i < cells->profile->recordings.count; i++) {
        struct cursor lines = command_lines_of(cells->profile->recordings.items[i].header);
        for (struct command_line line; command_line_next(&lines, &line);) {
            struct task_key key = {line.pid, (uint16_t)i, true};
            ((struct task_name *)map_upsert(&cells->task_names, &key, NULL))->command_line = line;
        }
    }
}

// Of the whole profile, so that a file has one text in all tables.
static void gather_source_paths(struct cells *cells) {
    const struct profile *profile = cells->profile;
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
                    map_upsert(&cells->known_texts, &file, &added);
                if (added)
                    path_tails_add(&cells->source_paths, file);
            }
        }
    }
}

static bool is_named_by_its_file(const struct module *module) {
    return str_equal(module->name, path_base(module->identity.path));
}

// Copies of one build are one module, wherever they lie: all go by the path of the first.
static void name_modules(struct cells *cells) {
    struct first_copy {
        struct copy_key {
            const char *name, *build_id;
        } key;
        const char *path;
    };
    CLEANUP(map_deinit) struct map builds = MAP_OF(struct first_copy, key);
    size_t first = cells->known_texts.count;
    for (uint32_t id = 0; id < names_function_count(cells->profile->names); id++) {
        const struct module *module = profile_function_in_turn(cells->profile, id)->module;
        if (map_find(&cells->known_texts, &module) || !is_named_by_its_file(module))
            continue;
        const char *path = module->identity.path;
        if (module->identity.build_id.size) {
            struct copy_key key = {
                string_pool_intern(&cells->texts, module->name),
                string_pool_intern(&cells->texts, build_id_text(&module->identity.build_id).hex)};
            struct first_copy *copy = map_upsert(&builds, &key, NULL);
            path = copy->path = copy->path ? copy->path : path;
        }
        ((struct known_text *)map_upsert(&cells->known_texts, &module, NULL))->text = path;
        path_tails_add(&cells->module_paths, path);
    }
    for (size_t i = first; i < cells->known_texts.count; i++) {
        struct known_text *known = map_at(&cells->known_texts, i);
        known->text = string_pool_intern(&cells->texts,
                                         path_tails_shortest(&cells->module_paths, known->text));
    }
}

static const char *module_text(struct cells *cells, const struct module *module) {
    if (cells->keys.full_module_paths)
        return string_pool_intern(&cells->texts, module->identity.path);
    const struct known_text *known = map_find(&cells->known_texts, &module);
    return known ? known->text : string_pool_intern(&cells->texts, module->name);
}

static const char *source_text(struct cells *cells, const char *file) {
    struct known_text *known = map_upsert(&cells->known_texts, &file, NULL);
    if (!known->text) {
        AUTO_FREE char *plain = path_confined(file);
        AUTO_FREE char *full = *file == '/' ? str_format("/%s", plain) : str_copy(file);
        known->text = string_pool_intern(
            &cells->texts,
            cells->keys.full_source_paths ? full : path_tails_shortest(&cells->source_paths, file));
    }
    return known->text;
}

struct cells *cells_create(const struct profile *profile, const struct sort_keys *keys) {
    struct cells *cells = NEW(struct cells);
    cells->profile = profile;
    cells->keys = *keys;
    tuples_init(&cells->contexts, keys, false);
    tuples_init(&cells->sites, keys, true);
    cells->known_contexts = MAP_OF(struct known_context, key);
    cells->task_names = MAP_OF(struct task_name, key);
    cells->known_texts = MAP_OF(struct known_text, key);
    cells->by_address = sort_keys_have(keys, SORT_SYMBOL_OFFSET);
    cells->by_path = sort_keys_have(keys, SORT_PARENT);
    cells->by_time = sort_keys_have(keys, SORT_TIME);
    error_free(pattern_create("--parent", keys->parent, &cells->parent));
    name_modules(cells);
    if (sort_keys_have(keys, SORT_ARGUMENTS))
        gather_command_lines(cells);
    if (cells_need_lines(cells))
        gather_source_paths(cells);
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
    map_deinit(&cells->known_texts);
    path_tails_deinit(&cells->source_paths);
    path_tails_deinit(&cells->module_paths);
    pattern_destroy(cells->parent);
    free(cells);
}

bool cells_need_lines(const struct cells *cells) {
    return sort_keys_have(&cells->keys, SORT_SRCLINE) || sort_keys_have(&cells->keys, SORT_SRCFILE);
}

static void write_task(struct cells *cells, struct task_key key) {
    const struct task_name *name = map_find(&cells->task_names, &key);
    output_printf(&cells->scratch, "%d:%s", key.number, name->comm);
}

static void write_command_line(struct cells *cells, const struct entry_key *entry) {
    const struct task_name *name =
        map_find(&cells->task_names, &(struct task_key){entry->pid, entry->recording, true});
    if (!name || !name->command_line.size) {
        output_str(&cells->scratch, entry->comm);
        return;
    }
    AUTO_VEC string_vec words = command_line_split(&name->command_line);
    VEC_EACH (word, &words)
        output_printf(&cells->scratch, "%s%s", word == words.items ? "" : " ", *word);
}

static const struct function *target_of(const struct cells *cells, const struct entry *entry) {
    const struct profile *profile = cells->profile;
    return place_symbol(names_place(profile->names, profile_detail(profile, entry)->branch_target));
}

// "kworker/3:1" and "kworker/12:0" are both "kworker/<N>:<N>".
static void write_without_digits(const char *comm, struct output *out) {
    for (const char *at = comm; *at; at++) {
        if (!isdigit((unsigned char)*at))
            output_char(out, *at);
        else if (!isdigit((unsigned char)at[1]))
            output_str(out, "<N>");
    }
}

uint64_t cells_time(const struct profile *profile, const struct entry *entry) {
    return profile->recordings.items[entry->key.recording].first_bucket_time +
           entry->key.bucket * profile->options.bucket_ns;
}

static void write_time(struct cells *cells, const struct entry *entry) {
    uint64_t time = cells_time(cells->profile, entry), fraction = time % NS_PER_SECOND;
    bool in_full = cells->keys.nanoseconds || cells->profile->options.bucket_ns % 1000;
    output_printf(&cells->scratch, "%" PRIu64 ".%0*" PRIu64, (uint64_t)(time / NS_PER_SECOND),
                  in_full ? 9 : 6, in_full ? fraction : fraction / 1000);
}

static const char *parent_of(struct cells *cells, const struct path *path) {
    const struct names *names = cells->profile->names;
    uint32_t at = cells->parent ? pattern_find(cells->parent, names, path->functions, path->depth)
                                : path->depth;
    return at < path->depth ? names_function(names, path->functions[at])->label : "[other]";
}

static void write_symbol_offset(struct cells *cells, const struct entry *entry) {
    const struct place *place = names_place(cells->profile->names, entry->key.stack->locations[0]);
    output_printf(&cells->scratch, "%s+0x%" PRIx64, place_symbol(place)->label,
                  place->symbol_offset);
}

static void write_entry_cell(struct cells *cells, enum sort_key key, const struct entry *entry) {
    struct output *out = &cells->scratch;
    const struct entry_detail *detail = profile_detail(cells->profile, entry);
    switch (key) {
    case SORT_COMM:
        output_str(out, entry->key.comm);
        break;
    case SORT_COMM_WITHOUT_DIGITS:
        write_without_digits(entry->key.comm, out);
        break;
    case SORT_TIME:
        write_time(cells, entry);
        break;
    case SORT_PARENT:
        output_str(out, parent_of(cells, entry->path));
        break;
    case SORT_SYMBOL_OFFSET:
        write_symbol_offset(cells, entry);
        break;
    case SORT_PID:
        write_task(cells, (struct task_key){entry->key.pid, entry->key.recording, true});
        break;
    case SORT_TID:
        write_task(cells, (struct task_key){entry->key.tid, entry->key.recording, false});
        break;
    case SORT_ARGUMENTS:
        write_command_line(cells, &entry->key);
        break;
    case SORT_CPU:
        output_printf(out, "%.3d", entry->key.cpu);
        break;
    case SORT_HOST:
        output_str(out, cells->profile->recordings.items[entry->key.recording].host);
        break;
    case SORT_DSO_TO:
        output_str(out, module_text(cells, target_of(cells, entry)->module));
        break;
    case SORT_SYMBOL_TO:
        output_str(out, target_of(cells, entry)->label);
        break;
    case SORT_MISPREDICT:
        output_str(out, detail->mispredicted == 'Y' ? "Y" : detail->mispredicted ? "N" : "N/A");
        break;
    case SORT_BRANCH_CYCLES:
        output_decimal(out, detail->branch_cycles, 0);
        break;
    case SORT_BRANCH_ABORT:
        output_str(out, detail->aborted ? "A" : ".");
        break;
    case SORT_BRANCH_IN_TRANSACTION:
        output_str(out, detail->in_transaction ? "T" : ".");
        break;
    default:
        sample_keys_write(cells->keys.sample_values, detail->label, key, out);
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

// Most entries differ from the one before only in their stacks.
static bool is_like_last(const struct cells *cells, const struct entry *entry) {
    const size_t rest = offsetof(struct entry_key, comm);
    return cells->has_last && !cells->by_address && !cells->by_path &&
           memcmp((const char *)&entry->key + rest, (const char *)&cells->last_key + rest,
                  sizeof entry->key - rest) == 0;
}

uint32_t cells_context(struct cells *cells, const struct entry *entry) {
    if (is_like_last(cells, entry))
        return cells->last_context;
    struct entry_key key = cells->last_key = entry->key;
    key.stack = cells->by_address ? key.stack : NULL;
    key.bucket = cells->by_time ? key.bucket : 0;
    key.event = 0;
    struct context_key wanted = {key, cells->by_path ? entry->path : NULL};
    bool added;
    struct known_context *known = map_upsert(&cells->known_contexts, &wanted, &added);
    if (added) {
        const char *texts[SORT_KEY_COUNT + 1] = {0};
        for (size_t i = 0; i < cells->contexts.count; i++) {
            write_entry_cell(cells, cells->contexts.keys[i], entry);
            texts[i] = take_scratch(cells);
        }
        known->context = intern_tuple(&cells->contexts, texts);
    }
    cells->has_last = true;
    return cells->last_context = known->context;
}

static const char *frame_cell(struct cells *cells, enum sort_key key, const struct frame *frame) {
    const struct function *function = frame->function;
    switch (key) {
    case SORT_DSO:
    case SORT_DSO_FROM:
        return module_text(cells, function->module);
    case SORT_DSO_SIZE:
        output_decimal(&cells->scratch,
                       function->module->identity.map_end - function->module->identity.map_start,
                       0);
        return take_scratch(cells);
    case SORT_SYMBOL_SIZE:
        output_decimal(&cells->scratch, function->size, 0);
        return take_scratch(cells);
    case SORT_SRCFILE:
        return frame->file ? source_text(cells, frame->file)
                           : string_pool_intern(&cells->texts, "[unknown]");
    case SORT_SRCLINE:
        // Code without lines is still told apart by its function.
        if (frame->file)
            output_printf(&cells->scratch, "%s:%" PRIu32, source_text(cells, frame->file),
                          frame->line);
        else
            output_printf(&cells->scratch, "%s:?", function->label);
        return take_scratch(cells);
    default:
        return function->label; // names keeps each once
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
