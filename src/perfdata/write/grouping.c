#include "perfdata/write/grouping.h"

#include "perfdata/sample.h"

enum {
    MOST_HELD = 4 << 20
};

void grouping_deinit(struct grouping *grouping) {
    output_deinit(&grouping->bytes);
    vec_free(&grouping->samples);
}

void grouping_flush(struct grouping *grouping, struct record_sink sink) {
    sort_keyed(grouping->samples.items, grouping->samples.count);
    VEC_EACH (sample, &grouping->samples) {
        const uint8_t *bytes = (const uint8_t *)grouping->bytes.data + sample->number;
        sink.write(sink.context, bytes, load_u16(bytes + 6));
    }
    grouping->samples.count = grouping->bytes.size = 0;
}

bool grouping_hold(struct grouping *grouping, const struct record *record,
                   struct record_sink sink) {
    struct sample_head head;
    bool holds =
        record->type == PERF_RECORD_SAMPLE && record->time && sample_parse_head(record, &head);
    if (grouping->samples.count &&
        (record->time <= grouping->latest || grouping->bytes.size >= MOST_HELD))
        grouping_flush(grouping, sink);
    if (!holds)
        return false;
    uint64_t key = (uint64_t)(uint32_t)head.tid << 32 | (uint32_t)(uint16_t)head.cpu << 16 |
                   (uint16_t)record->event->index;
    vec_push(&grouping->samples, (struct keyed){key, {.number = grouping->bytes.size}});
    output_bytes(&grouping->bytes, record->bytes, record->size);
    grouping->latest = record->time;
    return true;
}
