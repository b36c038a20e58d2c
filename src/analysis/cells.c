#include "analysis/cells.h"

#include <ctype.h>
#include <inttypes.h>

#include "analysis/sample_keys.h"
#include "base/clock.h"
#include "base/text.h"
#include "perfdata/arguments.h"
#include "profile/pattern.h"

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

struct cells {
    const struct profile *profile;
    struct sort_keys keys;
    struct string_pool texts;
    struct output scratch;
    struct sites *sites;
    struct sort_keys context_keys;
    struct map contexts; // of their texts, which compare as pointers
    struct map known_contexts, task_names;
    struct pattern *parent;
    bool by_address, by_path, by_time; // contexts depend on it
    struct entry_key last_key;
    uint32_t last_context;
    bool has_last;
};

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

struct cells *cells_create(const struct profile *profile, const struct sort_keys *keys,
                           struct sites *sites) {
    struct cells *cells = NEW(struct cells);
    cells->profile = profile;
    cells->keys = *keys;
    cells->sites = sites;
    cells->context_keys = sort_keys_select(keys, false);
    size_t size = (cells->context_keys.count + 1) * sizeof(const char *);
    cells->contexts = (struct map){.item_size = size, .key_size = size};
    cells->known_contexts = MAP_OF(struct known_context, key);
    cells->task_names = MAP_OF(struct task_name, key);
    cells->by_address = sort_keys_have(keys, SORT_SYMBOL_OFFSET);
    cells->by_path = sort_keys_have(keys, SORT_PARENT);
    cells->by_time = sort_keys_have(keys, SORT_TIME);
    error_free(pattern_create("--parent", keys->parent, &cells->parent));
    if (sort_keys_have(keys, SORT_ARGUMENTS))
        gather_command_lines(cells);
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
    map_deinit(&cells->contexts);
    map_deinit(&cells->known_contexts);
    map_deinit(&cells->task_names);
    pattern_destroy(cells->parent);
    free(cells);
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
        output_str(out, sites_module_text(cells->sites, target_of(cells, entry)->module));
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
        for (size_t i = 0; i < cells->context_keys.count; i++) {
            write_entry_cell(cells, cells->context_keys.keys[i], entry);
            texts[i] = take_scratch(cells);
        }
        known->context = map_position(&cells->contexts, map_upsert(&cells->contexts, texts, NULL));
    }
    cells->has_last = true;
    return cells->last_context = known->context;
}

void cells_texts(const struct cells *cells, uint32_t context, uint32_t site, const char **texts) {
    const char **of_context = map_at(&cells->contexts, context);
    const char *const *of_site = sites_texts(cells->sites, site);
    for (size_t i = 0; i < cells->keys.count; i++)
        texts[i] =
            sort_key_source(cells->keys.keys[i]) == KEY_OF_FRAME ? *of_site++ : *of_context++;
}
