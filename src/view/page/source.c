#include "view/page/source.h"

#include "analysis/annotation/source_file.h"
#include "base/clock.h"
#include "view/export/timing.h"

enum {
    CONTEXT_LINES = 2,
    LONGEST_LINE = 400,      // in bytes; generated code can have lines of megabytes
    NEGLIGIBLE_ONE_IN = 1000 // of an event's total, for a whole function
};

struct line_cost {
    struct line_cost_key {
        uint32_t function; // the page's
        uint32_t file, line, event;
    } key;
    struct weights self, total;
    const struct entry *last_entry; // so that a recursion counts once
};

struct source_writer {
    const struct export_request *request;
    struct json *json;
    struct string_pool paths;
    VEC(struct source_file) files; // by the number of the path; read when first shown
    VEC(bool) tried;
    struct map costs;
};

static void source_writer_deinit(struct source_writer *writer) {
    string_pool_deinit(&writer->paths);
    VEC_EACH (file, &writer->files)
        source_file_deinit(file);
    vec_free(&writer->files);
    vec_free(&writer->tried);
    map_deinit(&writer->costs);
}

static void count_entry(struct source_writer *writer, const struct page_model *model,
                        const struct entry *entry) {
    const struct stack *stack = entry->key.stack;
    for (uint32_t i = 0; i < stack->depth; i++) {
        const struct place *place =
            names_place(writer->request->profile->names, stack->locations[i]);
        for (const struct frame *frame = place->frames; frame < place->frames + place->frame_count;
             frame++) {
            uint32_t function = model->function_of_id.items[frame->function->id];
            if (!function || !frame->file || !frame->line)
                continue;
            struct line_cost_key key = {function - 1,
                                        string_pool_number(&writer->paths, frame->file),
                                        frame->line, entry->key.event};
            struct line_cost *cost = map_upsert(&writer->costs, &key, NULL);
            if (cost->last_entry == entry)
                continue;
            cost->last_entry = entry;
            weights_add(&cost->total, &entry->weights);
            if (i == 0)
                weights_add(&cost->self, &entry->weights);
        }
    }
}

static const struct source_file *file_of(struct source_writer *writer, uint32_t number) {
    struct source_file *file = &writer->files.items[number];
    if (writer->tried.items[number])
        return file;
    writer->tried.items[number] = true;
    *file = source_file_read(writer->paths.strings.items[number], &writer->request->source_search);
    return file;
}

static int compare_costs(const void *left, const void *right) {
    const struct line_cost_key *a = left, *b = right;
    return a->function != b->function ? compare_u64(a->function, b->function)
           : a->file != b->file       ? compare_u64(a->file, b->file)
           : a->line != b->line       ? compare_u64(a->line, b->line)
                                      : compare_u64(a->event, b->event);
}

// A run of costs.
struct listing_costs {
    const struct line_cost *first, *end;
};

static bool is_negligible(const struct profile *profile, struct listing_costs costs) {
    AUTO_FREE uint64_t *sums = NEW_ARRAY(uint64_t, profile->events.count);
    for (const struct line_cost *cost = costs.first; cost < costs.end; cost++) {
        uint32_t event = cost->key.event;
        sums[event] += cost->total.scaled;
        if (sums[event] > profile->events.items[event].kept.scaled / NEGLIGIBLE_ONE_IN)
            return false;
    }
    return true;
}

// Also writes the costs of that line, and returns the first one after them.
static const struct line_cost *put_line(struct json *json, uint32_t number, const char *text,
                                        struct listing_costs costs) {
    AUTO_FREE char *shown = text ? str_copy_n(text, LONGEST_LINE) : NULL;
    const struct line_cost *cost = costs.first;
    json_object(json, NULL);
    json_u64(json, "number", number);
    json_string(json, "text", shown);
    json_array(json, "costs");
    for (; cost < costs.end && cost->key.line == number; cost++) {
        json_object(json, NULL);
        json_u64(json, "event", cost->key.event);
        json_u64(json, "selfWeight", cost->self.scaled);
        json_u64(json, "selfTime", cost->self.time_ns);
        json_u64(json, "weight", cost->total.scaled);
        json_u64(json, "time", cost->total.time_ns);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    return cost;
}

static bool changed_since_recording(const struct profile *profile, const struct source_file *file) {
    const struct recording *first = profile->recordings.items;
    uint64_t date = recording_wall_time(first, first->tally.last_time) / NS_PER_SECOND;
    return date && file->modified > (time_t)date;
}

// The lines of one function in one file.
static void put_listing(struct source_writer *writer, struct listing_costs costs) {
    const struct source_file *file = file_of(writer, costs.first->key.file);
    struct json *json = writer->json;
    json_object(json, NULL);
    json_u64(json, "func", costs.first->key.function);
    json_string(json, "path", writer->paths.strings.items[costs.first->key.file]);
    json_bool(json, "changed", changed_since_recording(writer->request->profile, file));
    json_array(json, "lines");
    uint64_t line = 1, context_end = 0;
    while (costs.first < costs.end || line < context_end) {
        uint64_t hot = costs.first < costs.end ? costs.first->key.line : UINT64_MAX;
        if (line >= context_end && line + CONTEXT_LINES < hot)
            line = hot - CONTEXT_LINES;
        const char *text = source_file_line(file, (uint32_t)line);
        if (line == hot)
            context_end = line + CONTEXT_LINES + 1;
        if (line == hot || text)
            costs.first = put_line(json, (uint32_t)line, text, costs);
        line++;
    }
    json_end_array(json);
    json_end_object(json);
}

static void note_if_empty(const struct source_writer *writer) {
    struct notes *notes = writer->request->profile->workspace->notes;
    const char *missing = NULL;
    for (size_t i = 0; i < writer->files.count; i++) {
        if (writer->files.items[i].contents)
            return;
        if (writer->tried.items[i] && !missing)
            missing = writer->paths.strings.items[i];
    }
    if (missing)
        notes_add(notes,
                  "the page has no source text, as files such as %s cannot be read; --prefix and "
                  "--prefix-strip say where they are now",
                  missing);
    else if (writer->request->profile->entries.count)
        notes_add(
            notes,
            "the page has no source, as the sampled code has no line numbers; compile it with -g");
}

void page_put_source(const struct page_model *model, const struct export_request *request,
                     struct json *json) {
    CLEANUP(source_writer_deinit)
    struct source_writer writer = {request, json, .costs = MAP_OF(struct line_cost, key)};
    VEC_EACH (entry, &request->profile->entries)
        if (export_includes(request, entry))
            count_entry(&writer, model, entry);
    vec_resize(&writer.files, writer.paths.strings.count);
    vec_resize(&writer.tried, writer.paths.strings.count);
    const struct line_cost *costs = writer.costs.items;
    size_t count = writer.costs.count;
    if (count)
        qsort(writer.costs.items, count, sizeof *costs, compare_costs);

    json_array(json, "source");
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && costs[end].key.function == costs[first].key.function &&
               costs[end].key.file == costs[first].key.file)
            end++;
        struct listing_costs listing = {costs + first, costs + end};
        if (!is_negligible(request->profile, listing))
            put_listing(&writer, listing);
    }
    json_end_array(json);
    note_if_empty(&writer);
}
