#include "profile/timeline.h"

enum {
    SHORTEST_STEP_NS = 1000,
    MOST_STEPS = 5000, // more than a screen has pixels
    // With more cells than this, steps are merged as long as the picture keeps enough of them.
    MOST_CELLS = 400000,
    FEWEST_STEPS = 200
};

struct timeline *timeline_create(void) {
    struct timeline *timeline = NEW(struct timeline);
    timeline->step_ns = SHORTEST_STEP_NS;
    timeline->cells = MAP_OF(struct timeline_cell, key);
    return timeline;
}

void timeline_destroy(struct timeline *timeline) {
    if (!timeline)
        return;
    map_deinit(&timeline->cells);
    vec_free(&timeline->extents);
    free(timeline);
}

static void add_to_cell(struct timeline *timeline, struct timeline_key key,
                        struct timeline_weights weights) {
    struct timeline_cell *cell = map_upsert(&timeline->cells, &key, NULL);
    cell->weights.samples += weights.samples;
    cell->weights.scaled += weights.scaled;
    cell->weights.time_ns += weights.time_ns;
}

static uint64_t take_share(uint64_t *rest, uint64_t part, uint64_t whole) {
    uint64_t share = (uint64_t)((__uint128_t)*rest * part / whole);
    *rest -= share;
    return share;
}

// Cuts the span where it enters and leaves whole steps, so any run of steps has its exact time.
static void add_span(struct timeline *timeline, uint32_t entry, uint64_t start, uint64_t length,
                     struct timeline_weights rest) {
    uint64_t step = timeline->step_ns;
    while (length) {
        uint64_t piece = start % step || length < step ? min_u64(length, step - start % step)
                                                       : length - length % step;
        add_to_cell(timeline,
                    (struct timeline_key){start / step, entry, (uint32_t)((piece - 1) / step)},
                    (struct timeline_weights){rest.samples, take_share(&rest.scaled, piece, length),
                                              take_share(&rest.time_ns, piece, length)});
        rest.samples = 0;
        start += piece;
        length -= piece;
    }
}

// Steps are 1 or 5 times a power of ten, so that the edges of a chosen span are round numbers.
static uint64_t next_step(uint64_t step_ns) {
    uint64_t digit = step_ns;
    while (digit % 10 == 0)
        digit /= 10;
    return step_ns * (digit == 1 ? 5 : 2);
}

static void merge_steps(struct timeline *timeline, uint64_t step_ns) {
    CLEANUP(map_deinit) struct map old = timeline->cells;
    uint64_t old_step_ns = timeline->step_ns;
    hash_index_deinit(&old.index);
    old.index = (struct hash_index){0};
    timeline->cells = MAP_OF(struct timeline_cell, key);
    timeline->step_ns = step_ns;
    MAP_EACH (struct timeline_cell, cell, &old)
        add_span(timeline, cell->key.entry, cell->key.step * old_step_ns,
                 (cell->key.more_steps + 1) * old_step_ns, cell->weights);
}

static uint64_t steps_in(const struct timeline_extent *extent, uint64_t step_ns) {
    return extent->first > extent->last ? 0 : extent->last / step_ns - extent->first / step_ns + 1;
}

uint64_t timeline_step_count(const struct timeline *timeline) {
    uint64_t steps = 1;
    VEC_EACH (extent, &timeline->extents)
        steps = max_u64(steps, steps_in(extent, timeline->step_ns));
    return steps;
}

static void make_room(struct timeline *timeline, const struct timeline_extent *extent) {
    uint64_t step_ns = timeline->step_ns;
    while (steps_in(extent, step_ns) > MOST_STEPS)
        step_ns = next_step(step_ns);
    if (timeline->cells.count > MOST_CELLS && steps_in(extent, next_step(step_ns)) >= FEWEST_STEPS)
        step_ns = next_step(step_ns);
    if (step_ns != timeline->step_ns)
        merge_steps(timeline, step_ns);
}

void timeline_add(struct timeline *timeline, uint32_t recording, uint32_t entry, uint64_t time,
                  bool is_wait, struct timeline_weights weights) {
    const uint64_t latest = INT64_MAX; // which leaves room to round a damaged time up to a step
    time = min_u64(time, latest - 1);
    uint64_t length = is_wait ? min_u64(weights.time_ns, latest - time) : 0;
    while (timeline->extents.count <= recording)
        vec_push(&timeline->extents, (struct timeline_extent){.first = UINT64_MAX});
    struct timeline_extent *extent = &timeline->extents.items[recording];
    extent->first = min_u64(extent->first, time);
    extent->last = max_u64(extent->last, time + max_u64(length, 1) - 1);
    make_room(timeline, extent);
    if (length)
        add_span(timeline, entry, time, length, weights);
    else
        add_to_cell(timeline, (struct timeline_key){time / timeline->step_ns, entry, 0}, weights);
}

void timeline_renumber(struct timeline *timeline, const uint32_t *position_after) {
    CLEANUP(map_deinit) struct map old = timeline->cells;
    timeline->cells = MAP_OF(struct timeline_cell, key);
    MAP_EACH (struct timeline_cell, cell, &old) {
        cell->key.entry = position_after[cell->key.entry];
        if (cell->key.entry--)
            add_to_cell(timeline, cell->key, cell->weights);
    }
}
