#include "stream/weights/deferred_chains.h"

struct deferred_sample {
    struct pending pending;
    uint64_t cookie;
};

void deferred_chains_deinit(struct deferred_chains *chains) {
    VEC_EACH (held, &chains->held)
        pending_release(&held->pending);
    vec_free(&chains->held);
}

static bool find_cookie(const struct record *record, uint64_t *cookie) {
    struct sample sample;
    if (!record->event->defers_callchain || !sample_parse(record, &sample) ||
        sample.chain_length < 2)
        return false;
    const uint8_t *last = sample.chain + (sample.chain_length - 1) * sizeof(uint64_t);
    *cookie = load_u64(last);
    return load_u64(last - sizeof(uint64_t)) == CONTEXT_USER_DEFERRED;
}

void deferred_chains_add(struct deferred_chains *chains, const struct pending *sample,
                         struct batch *batch) {
    uint64_t cookie;
    if (find_cookie(&sample->item.record, &cookie))
        vec_push(&chains->held, (struct deferred_sample){pending_keep(sample), cookie});
    else
        batch_add(batch, sample);
}

void deferred_chains_release(struct deferred_chains *chains, const struct record *record,
                             struct batch *batch) {
    struct deferred_record frames;
    bool has_frames = record && record_deferred(record, &frames);
    VEC_EACH (held, &chains->held) {
        struct pending *added = batch_add(batch, &held->pending);
        if (has_frames && frames.cookie == held->cookie) {
            batch_hold_chunk(batch, record->chunk);
            added->deferred_frames = frames.addresses;
            added->deferred_count = (uint32_t)frames.count;
        }
        pending_release(&held->pending);
    }
    chains->held.count = 0;
}
