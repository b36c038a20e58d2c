// CSV and JSON lines: one row for each host, event, time bucket and distinct stack.
#include "base/clock.h"
#include "base/containers/map.h"
#include "base/text.h"
#include "view/export/export.h"
#include "view/export/spelling.h"
#include "view/export/timing.h"
#include "view/json.h"

enum {
    TEXT_COLUMNS = 5,
    NUMBER_COLUMNS = 4
};

static const char *const text_columns[TEXT_COLUMNS] = {"host", "event", "comm", "dso", "sym"};
static const char *const number_columns[NUMBER_COLUMNS] = {[WEIGHT_SAMPLES] = "samples",
                                                           [WEIGHT_PERIOD] = "period",
                                                           [WEIGHT_SCALED] = "scaled",
                                                           [WEIGHT_TIME] = "time_ns"};

struct table_row {
    struct table_key {
        uint64_t second;
        uint32_t texts[TEXT_COLUMNS], stack; // of the spelling
    } key;
    struct weights weights;
};

static uint64_t bucket_second(const struct profile *profile, const struct entry *entry) {
    const struct recording *recording = &profile->recordings.items[entry->key.recording];
    uint64_t time = recording->first_bucket_time + entry->key.bucket * profile->options.bucket_ns;
    uint64_t wall_time = recording_wall_time(recording, time);
    return (wall_time ? wall_time : time) / NS_PER_SECOND;
}

static struct map gather_rows(const struct export_request *request, struct spelling *spelling) {
    const struct profile *profile = request->profile;
    VEC_EACH (recording, &profile->recordings)
        if (!recording->header->wall_clock_ns)
            notes_add(profile->workspace->notes,
                      "%s holds no date, so its times count from boot; perf record -k mono and "
                      "assay record store one",
                      recording->name);
    spelling->for_people = true;
    struct map rows = MAP_OF(struct table_row, key);
    VEC_EACH (entry, &profile->entries) {
        if (!export_includes(request, entry))
            continue;
        const struct function *symbol = entry_symbol(profile, entry);
        const char *texts[TEXT_COLUMNS] = {profile->recordings.items[entry->key.recording].host,
                                           profile->events.items[entry->key.event].name,
                                           entry->key.comm, symbol->module->name, symbol->name};
        struct table_key key = {.second = bucket_second(profile, entry),
                                .stack = spelling_stack(spelling, entry->path)};
        for (size_t i = 0; i < TEXT_COLUMNS; i++)
            key.texts[i] = spelling_word(spelling, texts[i]);
        weights_add(&((struct table_row *)map_upsert(&rows, &key, NULL))->weights, &entry->weights);
    }
    return rows;
}

// A spreadsheet takes a cell that starts with one of these for a formula, even in quotes. Some
// split cells at ; so each name of a stack is guarded, not only the first.
static void escape_csv(struct output *out, const char *text) {
    AUTO_OUTPUT struct output folded = {0};
    escape_folded(&folded, text);
    char first = text[strspn(text, " \"")];
    if (first && strchr("=+-@", first))
        output_char(out, '\'');
    for (const char *at = output_string(&folded); *at; at++)
        output_repeat(out, *at, *at == '"' ? 2 : 1);
}

void export_csv(const struct export_request *request, struct output *out) {
    AUTO(spelling) *spelling = spelling_create(request->profile, escape_csv);
    CLEANUP(map_deinit) struct map rows = gather_rows(request, spelling);
    output_str(out, "time");
    for (size_t i = 0; i < TEXT_COLUMNS; i++)
        output_printf(out, ",%s", text_columns[i]);
    output_str(out, ",stack");
    for (size_t i = 0; i < NUMBER_COLUMNS; i++)
        output_printf(out, ",%s", number_columns[i]);
    output_char(out, '\n');
    MAP_EACH (struct table_row, row, &rows) {
        output_decimal(out, row->key.second, 0);
        output_str(out, ",\"");
        for (size_t i = 0; i < TEXT_COLUMNS; i++) {
            spelling_write_word(spelling, row->key.texts[i], out);
            output_str(out, "\",\"");
        }
        spelling_write_stack(spelling, row->key.stack, ';', out);
        output_char(out, '"');
        for (unsigned weight = 0; weight < NUMBER_COLUMNS; weight++) {
            output_char(out, ',');
            output_decimal(out, weight_of(&row->weights, (enum export_weight)weight), 0);
        }
        output_char(out, '\n');
    }
}

static void escape_json(struct output *out, const char *text) {
    json_string(&(struct json){.out = out}, NULL, text);
}

static void put_key(struct output *out, const char *key) {
    output_str(out, ",\"");
    output_str(out, key);
    output_str(out, "\":");
}

void export_jsonl(const struct export_request *request, struct output *out) {
    AUTO(spelling) *spelling = spelling_create(request->profile, escape_json);
    CLEANUP(map_deinit) struct map rows = gather_rows(request, spelling);
    MAP_EACH (struct table_row, row, &rows) {
        output_str(out, "{\"time\":");
        output_decimal(out, row->key.second, 0);
        for (size_t i = 0; i < TEXT_COLUMNS; i++) {
            put_key(out, text_columns[i]);
            spelling_write_word(spelling, row->key.texts[i], out);
        }
        put_key(out, "stack");
        output_char(out, '[');
        spelling_write_stack(spelling, row->key.stack, ',', out);
        output_char(out, ']');
        for (unsigned weight = 0; weight < NUMBER_COLUMNS; weight++) {
            put_key(out, number_columns[weight]);
            output_decimal(out, weight_of(&row->weights, (enum export_weight)weight), 0);
        }
        output_str(out, "}\n");
    }
}
