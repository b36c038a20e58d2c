#include "analysis/sample_keys.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/data_source.h"
#include "profile/trace_cells.h"

enum {
    CACHE_LINE_SIZE = 64
};

struct named_cgroup {
    uint64_t id;
    uint32_t path; // in `texts`
};

struct sample_keys {
    struct sort_keys keys; // only those of samples
    struct map tuples;     // a uint64_t for each key; a label is a position, plus 1
    struct string_pool texts;
    string_vec trace_keys;
    struct trace_cells *trace_cells;

    // Of the recording that is being read.
    struct workspace *workspace;
    struct stream *stream;
    const struct header *header;
    struct map cgroups;
    struct trace_printer *trace_printer;
};

struct sample_keys *sample_keys_create(const struct sort_keys *keys) {
    AUTO_FREE struct sample_keys *made = NEW(struct sample_keys);
    made->keys = *keys;
    made->keys.count = 0;
    for (size_t i = 0; i < keys->count; i++) {
        enum sort_key key = keys->keys[i];
        if (sort_key_source(key) == KEY_OF_SAMPLE)
            made->keys.keys[made->keys.count++] = key;
        if (key >= SORT_TRACE)
            vec_push(&made->trace_keys, sort_keys_name(&made->keys, key));
    }
    if (!made->keys.count)
        return NULL;
    size_t size = made->keys.count * sizeof(uint64_t);
    made->tuples = (struct map){.item_size = size, .key_size = size};
    made->cgroups = MAP_OF(struct named_cgroup, id);
    if (made->trace_keys.count)
        made->trace_cells = trace_cells_create(made->trace_keys, keys->raw_trace);
    return TAKE(made);
}

void sample_keys_destroy(struct sample_keys *keys) {
    if (!keys)
        return;
    trace_printer_destroy(keys->trace_printer);
    trace_cells_destroy(keys->trace_cells);
    vec_free(&keys->trace_keys);
    map_deinit(&keys->tuples);
    map_deinit(&keys->cgroups);
    string_pool_deinit(&keys->texts);
    free(keys);
}

void sample_keys_begin(struct sample_keys *keys, struct workspace *workspace, struct stream *stream,
                       const struct header *header) {
    keys->workspace = workspace;
    keys->stream = stream;
    keys->header = header;
    map_deinit(&keys->cgroups);
    trace_printer_destroy(TAKE(keys->trace_printer));
    if (keys->trace_cells)
        keys->trace_printer = trace_printer_create(workspace, stream, header);
}

void sample_keys_apply(struct sample_keys *keys, const struct record *record) {
    if (record->type != PERF_RECORD_CGROUP)
        return;
    struct cursor body = record_body(record);
    uint64_t id = cursor_u64(&body);
    const char *path = cursor_string(&body);
    if (!body.failed)
        ((struct named_cgroup *)map_upsert(&keys->cgroups, &id, NULL))->path =
            string_pool_number(&keys->texts, path);
}

// Ids mean nothing across recordings, so the value is the path.
static uint32_t cgroup_path(struct sample_keys *keys, uint64_t id) {
    bool unnamed;
    struct named_cgroup *cgroup = map_upsert(&keys->cgroups, &id, &unnamed);
    if (unnamed) {
        AUTO_FREE char *name = id ? str_format("[cgroup %" PRIu64 "]", id) : str_copy("N/A");
        cgroup->path = string_pool_number(&keys->texts, name);
    }
    return cgroup->path;
}

static uint32_t module_name(struct sample_keys *keys, const struct stream_item *item,
                            uint64_t address) {
    uint32_t location = stream_locate(keys->stream, item, address);
    const char *name = stacks_location(keys->workspace->stacks, location)->module->name;
    return string_pool_number(&keys->texts, *name == '/' ? path_base(name) : name);
}

static uint64_t value_of(struct sample_keys *keys, enum sort_key key,
                         const struct stream_item *item, const struct sample *sample) {
    switch (key) {
    case SORT_ADDRESS:
        return item->ip;
    case SORT_SOCKET:
        return (uint64_t)socket_of_cpu(keys->header, item->cpu);
    case SORT_CGROUP:
        return cgroup_path(keys, sample->cgroup);
    case SORT_CODE_PAGE_SIZE:
        return sample->code_page_size;
    case SORT_DATA_ADDRESS:
        return sample->head.address;
    case SORT_DATA_DSO:
        return module_name(keys, item, sample->head.address);
    case SORT_CACHE_LINE:
        return sample->head.address / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
    case SORT_PHYSICAL_ADDRESS:
        return sample->physical_address;
    case SORT_DATA_PAGE_SIZE:
        return sample->data_page_size;
    case SORT_WEIGHT:
        return sample->weight;
    case SORT_INSTRUCTION_LATENCY:
        return sample->instruction_latency;
    case SORT_STAGE_CYCLES:
        return sample->third_weight;
    default:
        return sample->data_source;
    }
}

uint32_t sample_keys_label(struct sample_keys *keys, const struct stream_item *item,
                           const struct sample *sample, uint32_t parallelism) {
    uint32_t trace =
        keys->trace_cells ? trace_cells_number(keys->trace_cells, keys->trace_printer, item) : 0;
    uint64_t values[SORT_KEY_COUNT];
    for (size_t i = 0; i < keys->keys.count; i++) {
        enum sort_key key = keys->keys.keys[i];
        values[i] = key >= SORT_TRACE         ? trace
                    : key == SORT_PARALLELISM ? parallelism
                                              : value_of(keys, key, item, sample);
    }
    return map_position(&keys->tuples, map_upsert(&keys->tuples, values, NULL)) + 1;
}

static void write_page_size(uint64_t size, struct output *out) {
    const char *unit = "BKMGT";
    for (; size && size % 1024 == 0 && unit[1]; unit++)
        size /= 1024;
    if (size)
        output_printf(out, "%" PRIu64 "%c", size, *unit);
    else
        output_str(out, "N/A");
}

// One part of "|OP LOAD|LVL L1 hit|SNP None|...".
static void write_source_part(uint64_t source, const char *title, struct output *out) {
    AUTO_OUTPUT struct output whole = {0};
    data_source_describe(&whole, source);
    const char *part = strstr(output_string(&whole), title) + strlen(title);
    part += strspn(part, " ");
    output_bytes(out, part, strcspn(part, "|"));
}

static void write_value(const struct sample_keys *keys, enum sort_key key, uint64_t value,
                        struct output *out) {
    static const char *const source_parts[] = {"|OP", "|LVL", "|SNP", "|TLB", "|LCK", "|BLK"};
    if (key >= SORT_MEMORY_OPERATION && key <= SORT_BLOCKED)
        write_source_part(value, source_parts[key - SORT_MEMORY_OPERATION], out);
    else if (key == SORT_CGROUP || key == SORT_DATA_DSO)
        output_str(out, keys->texts.strings.items[value]);
    else if (key == SORT_CODE_PAGE_SIZE || key == SORT_DATA_PAGE_SIZE)
        write_page_size(value, out);
    else if (key == SORT_SOCKET)
        output_printf(out, "%d", (int32_t)value);
    else if (sort_key_is_number(key))
        output_decimal(out, value, 0);
    else
        output_printf(out, "0x%016" PRIx64, value);
}

void sample_keys_write(const struct sample_keys *keys, uint32_t label, enum sort_key key,
                       struct output *out) {
    size_t at = 0, trace_key = 0;
    for (; keys->keys.keys[at] != key; at++)
        trace_key += keys->keys.keys[at] >= SORT_TRACE;
    uint64_t value = ((const uint64_t *)map_at(&keys->tuples, label - 1))[at];
    if (key >= SORT_TRACE)
        output_str(out, trace_cells_text(keys->trace_cells, (uint32_t)value, trace_key));
    else
        write_value(keys, key, value, out);
}
