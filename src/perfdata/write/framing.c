#include "perfdata/write/framing.h"

#include "perfdata/attr.h"
#include "perfdata/write/encode.h"

enum {
    ATTR_STRIDE = ATTR_WRITTEN_SIZE + SECTION_SIZE,
    PLACES_IN_A_RECORD = 2000
};

void framing_deinit(struct framing *framing) {
    VEC_EACH (feature, &framing->early)
        free(feature->payload.bytes);
    vec_free(&framing->early);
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
static void put_attrs(struct framing *framing, uint64_t base, struct output *out) {
    const struct header *header = framing->header;
    output_repeat(out, 0, -(base + out->size) % 8);
    uint64_t ids_offset = base + out->size;
    VEC_EACH (event, &header->events)
        output_bytes(out, (*event)->ids.items, ids_size(*event));
    framing->attrs_offset = base + out->size;
    VEC_EACH (event, &header->events) {
        feature_write_attr(out, &(*event)->attr);
        put_section(out, ids_offset, ids_size(*event));
        ids_offset += ids_size(*event);
    }
    framing->events = header->events.count;
    framing->ids = count_ids(header);
}

static void put_file_header(const struct framing *framing, uint64_t records_size,
                            const uint64_t *bitmap, struct output *out) {
    output_str(out, FILE_MAGIC);
    put_u64(out, FILE_HEADER_SIZE);
    put_u64(out, ATTR_STRIDE);
    put_section(out, framing->attrs_offset, framing->events * ATTR_STRIDE);
    put_section(out, framing->records_offset, records_size);
    put_section(out, 0, 0);
    output_bytes(out, bitmap, FEATURE_BITS / 8);
}

void framing_begin_file(struct framing *framing, struct output *out) {
    AUTO_OUTPUT struct output rest = {0};
    output_str(&rest, EARLY_FEATURES_MAGIC);
    for (uint32_t bit = 1; bit < FEATURE_BITS; bit++) {
        AUTO_OUTPUT struct output payload = {0};
        if (!feature_write(&payload, bit, framing->header, &framing->facts))
            continue;
        size_t size = payload.size;
        put_section(&rest, bit, size);
        uint64_t offset = FILE_HEADER_SIZE + rest.size;
        output_bytes(&rest, payload.data, size);
        vec_push(&framing->early,
                 (struct early_feature){bit, offset, {(uint8_t *)output_take(&payload), size}});
    }
    put_u64(&rest, 0);
    put_attrs(framing, FILE_HEADER_SIZE, &rest);
    framing->records_offset = FILE_HEADER_SIZE + rest.size;
    put_file_header(framing, 0, (uint64_t[FEATURE_BITS / 64]){0}, out);
    output_bytes(out, rest.data, rest.size);
}

// Where the same payload lies before the records, or 0.
static uint64_t early_offset(const struct framing *framing, uint32_t bit, struct output *payload) {
    VEC_EACH (early, &framing->early)
        if (early->bit == bit && early->payload.size == payload->size &&
            memcmp(early->payload.bytes, output_string(payload), payload->size) == 0)
            return early->offset;
    return 0;
}

void framing_end_file(struct framing *framing, uint64_t records_end, struct output *tail,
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
        if (!feature_write(&payload, bit, framing->header, &framing->facts))
            continue;
        bitmap[bit / 64] |= UINT64_C(1) << bit % 64;
        uint64_t early = early_offset(framing, bit, &payload);
        vec_push(&table, (struct placed){early != 0, early ? early : late.size, payload.size});
        if (!early)
            output_bytes(&late, payload.data, payload.size);
    }
    uint64_t late_offset = records_end + table.count * SECTION_SIZE;
    VEC_EACH (entry, &table)
        put_section(tail, entry->offset + (entry->early ? 0 : late_offset), entry->size);
    output_bytes(tail, late.data, late.size);
    if (framing->events != framing->header->events.count ||
        framing->ids != count_ids(framing->header))
        put_attrs(framing, records_end, tail);
    put_file_header(framing, records_end - framing->records_offset, bitmap, header);
}

static struct error *put_attr_records(struct framing *framing, struct output *out) {
    for (; framing->events < framing->header->events.count; framing->events++) {
        const struct event *event = framing->header->events.items[framing->events];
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
static void put_name_records(const struct framing *framing, size_t first, struct output *out) {
    for (size_t i = first; i < framing->events; i++) {
        const struct event *event = framing->header->events.items[i];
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
static void put_feature_records(const struct framing *framing, struct output *out) {
    for (uint32_t bit = FEATURE_HOSTNAME; bit <= FEATURE_PMU_CAPS; bit++) {
        size_t start = encode_begin(out, RECORD_HEADER_FEATURE, 0);
        put_u64(out, bit);
        if (feature_write(out, bit, framing->header, &framing->facts))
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

struct error *framing_begin_pipe(struct framing *framing, struct output *out) {
    output_str(out, FILE_MAGIC);
    put_u64(out, PIPE_HEADER_SIZE);
    TRY(put_attr_records(framing, out));
    put_feature_records(framing, out);
    if (framing->header->tracing_data.size)
        put_tracing_data(framing->header->tracing_data, out);
    put_name_records(framing, 0, out);
    return NULL;
}

static void put_id_index(struct framing *framing, struct output *out) {
    const struct header *header = framing->header;
    while (framing->id_places < header->id_places.count) {
        size_t count = min_u64(header->id_places.count - framing->id_places, PLACES_IN_A_RECORD);
        size_t start = encode_begin(out, RECORD_ID_INDEX, 0);
        put_u64(out, count);
        for (; count; count--) {
            const struct id_place *place = &header->id_places.items[framing->id_places++];
            put_u64(out, place->id);
            put_u64(out, place->ring);
            put_u64(out, (uint64_t)(int64_t)place->cpu);
            put_u64(out, (uint64_t)(int64_t)place->tid);
        }
        encode_end(out, start, NULL);
    }
}

struct error *framing_catch_up(struct framing *framing, bool pipe, struct output *out) {
    const struct header *header = framing->header;
    if (pipe) {
        size_t first_new = framing->events;
        TRY(put_attr_records(framing, out));
        put_name_records(framing, first_new, out);
        while (framing->build_ids < header->build_ids.count)
            feature_write_build_id(out, RECORD_HEADER_BUILD_ID,
                                   &header->build_ids.items[framing->build_ids++]);
    }
    put_id_index(framing, out);
    return NULL;
}
