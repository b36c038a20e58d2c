#include "files/rewrite.h"

#include "base/text.h"
#include "perfdata/write/encode.h"

#define COPY_FIELDS ((uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))

struct rewrite {
    const struct header *source;
    struct header header;
    bool unwind;
    size_t build_ids_taken;
    struct output encoded;
    u64_vec shortened;
    uint64_t stack_ends[STACK_END_COUNT];
};

bool event_copies_stacks(const struct event *event) {
    return (event->attr.sample_type & COPY_FIELDS) == COPY_FIELDS;
}

static void add_event(struct rewrite *rewrite, const struct event *source) {
    struct perf_event_attr attr = source->attr;
    if (rewrite->unwind && event_copies_stacks(source)) {
        // sample_stack_user stays: see event_is_unwound.
        attr.sample_type = (attr.sample_type & ~COPY_FIELDS) | PERF_SAMPLE_CALLCHAIN;
        attr.sample_regs_user = 0;
        attr.exclude_callchain_user = 0;
    }
    struct event *event = header_add_event(&rewrite->header, &attr, source->name);
    event->cpu_wide = source->cpu_wide;
    event->defers_callchain = source->defers_callchain;
    VEC_EACH (id, &source->ids)
        header_add_id(&rewrite->header, event, *id);
}

void rewrite_update_header(struct rewrite *rewrite) {
    const struct header *source = rewrite->source;
    struct header *header = &rewrite->header;
    while (header->events.count < source->events.count)
        add_event(rewrite, source->events.items[header->events.count]);
    VEC_EACH (each, &source->events) {
        const struct event *event = *each;
        struct event *copy = header->events.items[event->index];
        if (!str_equal(copy->name, event->name))
            header_rename_event(header, copy, event->name);
        if (event->group_size != copy->group_size)
            header_set_group(header, event->index, event->group_size, event->group_name);
    }
    while (rewrite->build_ids_taken < source->build_ids.count) {
        struct build_id_entry entry = source->build_ids.items[rewrite->build_ids_taken++];
        entry.path = str_copy(entry.path);
        vec_push(&header->build_ids, entry);
    }
}

struct rewrite *rewrite_create(const struct header *source, bool unwind) {
    struct rewrite *rewrite = NEW(struct rewrite);
    rewrite->source = source;
    rewrite->unwind = unwind;
    header_copy_features(&rewrite->header, source);
    rewrite->build_ids_taken = rewrite->header.build_ids.count;
    rewrite_update_header(rewrite);
    return rewrite;
}

void rewrite_destroy(struct rewrite *rewrite) {
    if (!rewrite)
        return;
    header_deinit(&rewrite->header);
    output_deinit(&rewrite->encoded);
    vec_free(&rewrite->shortened);
    free(rewrite);
}

struct header *rewrite_header(struct rewrite *rewrite) {
    return &rewrite->header;
}

const uint64_t *rewrite_stack_ends(const struct rewrite *rewrite) {
    return rewrite->stack_ends;
}

// Gives up the outer half of a chain that does not fit into a record beside the other fields.
static bool shorten_chain(struct rewrite *rewrite, const struct copied_record *copied,
                          struct sample *sample) {
    size_t kept = sample->chain_length / 2;
    if (kept < 2)
        return false;
    vec_resize(&rewrite->shortened, kept);
    memcpy(rewrite->shortened.items, copied->chain, kept * sizeof *copied->chain);
    *vec_last(&rewrite->shortened) = STACK_END_ADDRESS + STACK_TOO_DEEP;
    sample->chain = (const uint8_t *)rewrite->shortened.items;
    sample->chain_length = kept;
    return true;
}

static bool encode_unwound(struct rewrite *rewrite, const struct copied_record *copied,
                           struct record *result) {
    const struct record *record = &copied->record;
    struct sample sample;
    // The stream reports a sample that is too short for its layout.
    if (!sample_parse(record, &sample))
        return false;
    if (record->event->index >= rewrite->header.events.count)
        rewrite_update_header(rewrite);
    result->event = rewrite->header.events.items[record->event->index];
    enum stack_end end = copied->stack_end;
    sample.chain = (const uint8_t *)copied->chain;
    sample.chain_length = copied->chain_length;
    rewrite->encoded.size = 0;
    while (!encode_sample(&rewrite->encoded, &result->event->attr, record->misc, &sample)) {
        if (!shorten_chain(rewrite, copied, &sample))
            return false;
        end = STACK_TOO_DEEP;
    }
    result->bytes = (const uint8_t *)rewrite->encoded.data;
    result->size = (uint16_t)rewrite->encoded.size;
    result->chunk = NULL;
    rewrite->stack_ends[end] += copied->end_known && !event_marks_wakeups(record->event);
    return true;
}

bool rewrite_record(struct rewrite *rewrite, const struct copied_record *copied,
                    struct record *result) {
    *result = copied->record;
    if (!rewrite->unwind || result->type != PERF_RECORD_SAMPLE)
        return true;
    if (!result->event) // it might hold a stack copy
        return false;
    return !event_copies_stacks(result->event) || encode_unwound(rewrite, copied, result);
}

void rewrite_write(const struct record *record, struct writer *writer) {
    if (record->type == RECORD_FINISHED_ROUND)
        writer_end_round(writer);
    else
        writer_copy(writer, record);
}
