#include "perfdata/write/framing.h"

#include "perfdata/attr.h"
#include "perfdata/write/encode.h"

enum {
    ATTR_STRIDE = ATTR_WRITTEN_SIZE + SECTION_SIZE,
    PLACES_IN_A_RECORD = 2000
};

void envelope_deinit(struct envelope *envelope) {
    VEC_EACH (feature, &envelope->early)
        free(feature->payload.bytes);
    vec_free(&envelope->early);
}

static void put_section(struct output *out, uint64_t offset, uint64_t size) {
    put_u64(out, offset);
    put_u64(out, size);
}

static size_t ids_size(const struct event *event) {
    return event->ids.count * sizeof *event->ids.items;
}

static size_t count_ids(const struct header *header) {
    size_t count = 0;
    VEC_EACH (event, &header->events)
        count += (*event)->ids.count;
    return count;
}

// `base` is where the first byte of `out` lies in the file.
static void put_attrs(struct envelope *envelope, uint64_t base, struct output *out) {
    const struct header *header = envelope->header;
    output_repeat(out, 0, -(base + out->size) % 8);
    uint64_t ids_offset = base + out->size;
    VEC_EACH (event, &header->events)
        output_bytes(out, (*event)->ids.items, ids_size(*event));
    envelope->attrs_offset = base + out->size;
    VEC_EACH (event, &header->events) {
        feature_write_attr(out, &(*event)->attr);
        put_section(out, ids_offset, ids_size(*event));
        ids_offset += ids_size(*event);
    }
    envelope->events = header->events.count;
    envelope->ids = count_ids(header);
}

static void put_file_header(const struct envelope *envelope, uint64_t records_size,
                            const uint64_t *bitmap, struct output *out) {
    output_str(out, FILE_MAGIC);
    put_u64(out, FILE_HEADER_SIZE);
    put_u64(out, ATTR_STRIDE);
    put_section(out, envelope->attrs_offset, envelope->events * ATTR_STRIDE);
    put_section(out, envelope->records_offset, records_size);
    put_section(out, 0, 0);
    output_bytes(out, bitmap, FEATURE_BITS / 8);
}

void envelope_begin_file(struct envelope *envelope, struct output *out) {
    AUTO_OUTPUT struct output rest = {0};
    output_str(&rest, EARLY_FEATURES_MAGIC);
    for (uint32_t bit = 1; bit < FEATURE_BITS; bit++) {
        AUTO_OUTPUT struct output payload = {0};
        if (!feature_write(&payload, bit, envelope->header, &envelope->facts))
            continue;
        size_t size = payload.size;
        put_section(&rest, bit, size);
        uint64_t offset = FILE_HEADER_SIZE + rest.size;
        output_bytes(&rest, payload.data, size);
        vec_push(&envelope->early,
                 (struct early_feature){bit, offset, {(uint8_t *)output_take(&payload), size}});
    }
    put_u64(&rest, 0);
    put_attrs(envelope, FILE_HEADER_SIZE, &rest);
    envelope->records_offset = FILE_HEADER_SIZE + rest.size;
    put_file_header(envelope, 0, (uint64_t[FEATURE_BITS / 64]){0}, out);
    output_bytes(out, rest.data, rest.size);
}

// Where the same payload lies before the records, or 0.
static uint64_t early_offset(const struct envelope *envelope, uint32_t bit,
                             struct output *payload) {
    VEC_EACH (early, &envelope->early)
        if (early->bit == bit && early->payload.size == payload->size &&
            memcmp(early->payload.bytes, output_string(payload), payload->size) == 0)
            return early->offset;
    return 0;
}

void envelope_end_file(struct envelope *envelope, uint64_t records_end, struct output *tail,
                       struct output *header) {
    struct placed {
        bool early;
        uint64_t offset, size; // in the file if early, else in `late`
    };
    AUTO_VEC VEC(struct placed) table = {0};
    AUTO_OUTPUT struct output late = {0};
    uint64_t bitmap[FEATURE_BITS / 64] = {0};
    for (uint32_t bit = 1; bit < FEATURE_BITS; bit++) {
        AUTO_OUTPUT struct output payload = {0};
        if (!feature_write(&payload, bit, envelope->header, &envelope->facts))
            continue;
        bitmap[bit / 64] |= UINT64_C(1) << bit % 64;
        uint64_t early = early_offset(envelope, bit, &payload);
        vec_push(&table, (struct placed){early != 0, early ? early : late.size, payload.size});
        if (!early)
            output_bytes(&late, payload.data, payload.size);
    }
    uint64_t late_offset = records_end + table.count * SECTION_SIZE;
    VEC_EACH (entry, &table)
        put_section(tail, entry->offset + (entry->early ? 0 : late_offset), entry->size);
    output_bytes(tail, late.data, late.size);
    if (envelope->events != envelope->header->events.count ||
        envelope->ids != count_ids(envelope->header))
        put_attrs(envelope, records_end, tail);
    put_file_header(envelope, records_end - envelope->records_offset, bitmap, header);
}

static struct error *put_attr_records(struct envelope *envelope, struct output *out) {
    for (; envelope->events < envelope->header->events.count; envelope->events++) {
        const struct event *event = envelope->header->events.items[envelope->events];
        size_t start = encode_begin(out, RECORD_HEADER_ATTR, 0);
        feature_write_attr(out, &event->attr);
        output_bytes(out, event->ids.items, ids_size(event));
        if (!encode_end(out, start, NULL))
            return error_new("an event is open %zu times, which is more than the pipe format can "
                             "hold; write to a file, or choose fewer threads or CPUs",
                             event->ids.count);
    }
    return NULL;
}

// EVENT_DESC has the names too, but comes only once and may be too large for a record.
static void put_name_records(const struct envelope *envelope, size_t first, struct output *out) {
    for (size_t i = first; i < envelope->events; i++) {
        const struct event *event = envelope->header->events.items[i];
        if (!event->ids.count)
            continue;
        size_t start = encode_begin(out, RECORD_EVENT_UPDATE, 0);
        put_u64(out, EVENT_UPDATE_NAME);
        put_u64(out, event->ids.items[0]);
        put_text(out, event->name);
        encode_end(out, start, NULL);
    }
}

// perf 6.1 refuses later features in a pipe. The list has no end marker, as no two versions of
// perf agree on its number.
static void put_feature_records(const struct envelope *envelope, struct output *out) {
    for (uint32_t bit = FEATURE_HOSTNAME; bit <= FEATURE_PMU_CAPS; bit++) {
        size_t start = encode_begin(out, RECORD_HEADER_FEATURE, 0);
        put_u64(out, bit);
        if (feature_write(out, bit, envelope->header, &envelope->facts))
            encode_end(out, start, NULL);
        else
            out->size = start;
    }
}

static void put_tracing_data(struct blob data, struct output *out) {
    size_t padded = round_up(data.size, 8);
    size_t start = encode_begin(out, RECORD_HEADER_TRACING_DATA, 0);
    put_u32(out, (uint32_t)padded);
    encode_end(out, start, NULL);
    output_bytes(out, data.bytes, data.size);
    output_repeat(out, 0, padded - data.size);
}

struct error *envelope_begin_pipe(struct envelope *envelope, struct output *out) {
    output_str(out, FILE_MAGIC);
    put_u64(out, PIPE_HEADER_SIZE);
    TRY(put_attr_records(envelope, out));
    put_feature_records(envelope, out);
    if (envelope->header->tracing_data.size)
        put_tracing_data(envelope->header->tracing_data, out);
    put_name_records(envelope, 0, out);
    return NULL;
}

static void put_id_index(struct envelope *envelope, struct output *out) {
    const struct header *header = envelope->header;
    while (envelope->id_places < header->id_places.count) {
        size_t count = min_u64(header->id_places.count - envelope->id_places, PLACES_IN_A_RECORD);
        size_t start = encode_begin(out, RECORD_ID_INDEX, 0);
        put_u64(out, count);
        for (; count; count--) {
            const struct id_place *place = &header->id_places.items[envelope->id_places++];
            put_u64(out, place->id);
            put_u64(out, place->ring);
            put_u64(out, (uint64_t)(int64_t)place->cpu);
            put_u64(out, (uint64_t)(int64_t)place->tid);
        }
        encode_end(out, start, NULL);
    }
}

struct error *envelope_catch_up(struct envelope *envelope, bool pipe, struct output *out) {
    const struct header *header = envelope->header;
    if (pipe) {
        size_t first_new = envelope->events;
        TRY(put_attr_records(envelope, out));
        put_name_records(envelope, first_new, out);
        while (envelope->build_ids < header->build_ids.count)
            feature_write_build_id(out, RECORD_HEADER_BUILD_ID,
                                   &header->build_ids.items[envelope->build_ids++]);
    }
    put_id_index(envelope, out);
    return NULL;
}
