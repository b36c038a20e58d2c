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
struct envelope {
    const struct header *header;
    struct written_facts facts;
    size_t events, ids, id_places, build_ids;
    uint64_t attrs_offset, records_offset;
    VEC(struct early_feature) early;
};

void envelope_deinit(struct envelope *envelope);

// All that comes before a file's records. It says that there are none, as a killed file does.
void envelope_begin_file(struct envelope *envelope, struct output *out);
// What comes after the records, and the FILE_HEADER_SIZE bytes that then replace the first.
void envelope_end_file(struct envelope *envelope, uint64_t records_end, struct output *tail,
                       struct output *header);
MUST_USE struct error *envelope_begin_pipe(struct envelope *envelope, struct output *out);

// Whether envelope_catch_up has anything to add.
static inline bool envelope_is_behind(const struct envelope *envelope, bool pipe) {
    const struct header *header = envelope->header;
    return envelope->id_places < header->id_places.count ||
           (pipe && (envelope->events < header->events.count ||
                     envelope->build_ids < header->build_ids.count));
}

// Adds records for what the header has gained.
MUST_USE struct error *envelope_catch_up(struct envelope *envelope, bool pipe, struct output *out);
