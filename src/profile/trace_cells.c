#include "profile/trace_cells.h"

#include "base/text.h"

#define RAW_SUFFIX "/raw"

struct trace_key {
    char *name; // without the suffix
    bool raw;
};

struct trace_cells {
    VEC(struct trace_key) keys;
    struct string_pool texts;
    struct map tuples; // each is one number in `texts` for each key
    u32_vec tuple;     // the one at hand
};

static char *without_suffix(const char *key) {
    return str_copy_n(key, strlen(key) - (str_ends(key, RAW_SUFFIX) ? strlen(RAW_SUFFIX) : 0));
}

// The field that the key names in this event, or NULL if it is a key of other events.
static const char *field_of_key(const char *key, const struct event *event) {
    const char *dot = strrchr(key, '.');
    if (!dot)
        return key;
    return memmem(event->name, strlen(event->name), key, (size_t)(dot - key)) ? dot + 1 : NULL;
}

bool trace_key_exists(const struct header *header, const char *typed) {
    AUTO_FREE char *key = without_suffix(typed);
    AUTO(trace_formats) *formats = NULL;
    error_discard(trace_formats_create(header->tracing_data, &formats));
    VEC_EACH (event, &header->events) {
        const struct trace_format *format = trace_format_of(formats, *event);
        const char *field = field_of_key(key, *event);
        if (format && field && (str_equal(key, "trace") || trace_field_named(format, field)))
            return true;
    }
    return false;
}

struct trace_cells *trace_cells_create(string_vec keys, bool all_raw) {
    struct trace_cells *cells = NEW(struct trace_cells);
    size_t size = keys.count * sizeof(uint32_t);
    VEC_EACH (key, &keys)
        vec_push(&cells->keys,
                 (struct trace_key){without_suffix(*key), all_raw || str_ends(*key, RAW_SUFFIX)});
    cells->tuples = (struct map){.item_size = size, .key_size = size};
    vec_resize(&cells->tuple, keys.count);
    return cells;
}

void trace_cells_destroy(struct trace_cells *cells) {
    if (!cells)
        return;
    VEC_EACH (key, &cells->keys)
        free(key->name);
    vec_free(&cells->keys);
    string_pool_deinit(&cells->texts);
    map_deinit(&cells->tuples);
    vec_free(&cells->tuple);
    free(cells);
}

uint32_t trace_cells_number(struct trace_cells *cells, struct trace_printer *printer,
                            const struct stream_item *sample) {
    for (size_t i = 0; i < cells->keys.count; i++) {
        const char *key = cells->keys.items[i].name, *field = field_of_key(key, sample->event);
        const char *text =
            field ? trace_printer_text(printer, sample, str_equal(key, "trace") ? NULL : field,
                                       cells->keys.items[i].raw)
                  : "";
        cells->tuple.items[i] = string_pool_number(&cells->texts, *text ? text : "N/A");
    }
    return map_position(&cells->tuples, map_upsert(&cells->tuples, cells->tuple.items, NULL));
}

const char *trace_cells_text(const struct trace_cells *cells, uint32_t number, size_t key) {
    const uint32_t *tuple = map_at(&cells->tuples, number);
    return cells->texts.strings.items[tuple[key]];
}
