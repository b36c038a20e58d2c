// What a writer puts around the records: a file's header and feature table, or the records that
// take their place in a pipe.
#pragma once

#include "perfdata/features.h"

// A feature that was written before the records.
struct early_feature {
    uint32_t bit;
    uint64_t offset;
    struct blob payload;
};

// How much of a growing header has been written. All zeroes, with `header` set, is none of it.
struct framing {
    const struct header *header;
    struct written_facts facts;
    size_t events, ids, id_places, build_ids;
    uint64_t attrs_offset, records_offset;
    VEC(struct early_feature) early;
};

void framing_deinit(struct framing *framing);

// All that comes before a file's records. It says that there are none, as a killed file does.
void framing_begin_file(struct framing *framing, struct output *out);
// What comes after the records, and the FILE_HEADER_SIZE bytes that then replace the first.
void framing_end_file(struct framing *framing, uint64_t records_end, struct output *tail,
                      struct output *header);
MUST_USE struct error *framing_begin_pipe(struct framing *framing, struct output *out);

// Whether framing_catch_up has anything to add.
static inline bool framing_is_behind(const struct framing *framing, bool pipe) {
    const struct header *header = framing->header;
    return framing->id_places < header->id_places.count ||
           (pipe && (framing->events < header->events.count ||
                     framing->build_ids < header->build_ids.count));
}

// Adds records for what the header has gained.
MUST_USE struct error *framing_catch_up(struct framing *framing, bool pipe, struct output *out);
