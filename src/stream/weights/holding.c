#include "stream/weights/holding.h"

struct deferred_sample {
    struct pending pending;
    uint64_t cookie;
};

void holding_deinit(struct holding *holding) {
    VEC_EACH (held, &holding->deferred)
        pending_release(&held->pending);
    vec_free(&holding->deferred);
    holding_drop_wait(holding);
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

void holding_add_sample(struct holding *holding, const struct pending *sample,
                        struct batch *batch) {
    uint64_t cookie;
    if (find_cookie(&sample->item.record, &cookie))
        vec_push(&holding->deferred, (struct deferred_sample){pending_keep(sample), cookie});
    else
        batch_add(batch, sample);
}

void holding_release(struct holding *holding, const struct record *record, struct batch *batch) {
    struct deferred_record frames;
    bool has_frames = record && record_deferred(record, &frames);
    VEC_EACH (held, &holding->deferred) {
        struct pending *added = batch_add(batch, &held->pending);
        if (has_frames && frames.cookie == held->cookie) {
            batch_hold_chunk(batch, record->chunk);
            added->deferred_frames = frames.addresses;
            added->deferred_count = (uint32_t)frames.count;
        }
        pending_release(&held->pending);
    }
    holding->deferred.count = 0;
}

void holding_set_wait(struct holding *holding, const struct pending *sample) {
    holding_drop_wait(holding);
    holding->wait = pending_keep(sample);
    holding->wait.is_wait = true;
}

void holding_drop_wait(struct holding *holding) {
    if (holding_has_wait(holding))
        pending_release(&holding->wait);
    holding->wait.item.record.chunk = NULL;
    holding->waiting = false;
}
