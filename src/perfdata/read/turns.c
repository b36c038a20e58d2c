#include "perfdata/read/turns.h"

enum {
    TURN_ON_HEAP = 64 << 10,
    // Each settling cuts a run of every file in two, so it waits for several turns of each.
    TURNS_PER_SETTLING = 4,
    MOST_UNSETTLED_ON_HEAP = (32 << 20) / TURN_ON_HEAP
};

struct part_progress {
    uint64_t bytes;
    uint64_t latest;
    uint64_t settled; // `latest` before its last turn
};

// In a mapped file a turn ends where a scout's chunk does, and so cuts none of its runs.
static void begin_turn(struct turns *turns, const struct source *source, size_t number) {
    const struct part *part = &source->parts.items[number];
    struct part_progress *progress = &turns->of_part[number];
    bool on_heap = part->zstd || part->stored.kind != WINDOW_MAPPED;
    uint64_t size = on_heap ? TURN_ON_HEAP : part->stored.step;
    turns->current = number;
    turns->taken = 0;
    turns->allowed = source->parts.count > 1 ? size - progress->bytes % size : UINT64_MAX;
    turns->latest = progress->settled = progress->latest;
    turns->since_settling++;
    turns->on_heap_since_settling += on_heap;
}

void turns_init(struct turns *turns, const struct source *source) {
    *turns = (struct turns){.of_part = NEW_ARRAY(struct part_progress, source->parts.count)};
    begin_turn(turns, source, 0);
}

void turns_deinit(struct turns *turns) {
    free(turns->of_part);
}

bool turns_next(struct turns *turns, const struct source *source) {
    struct part_progress *progress = turns->of_part;
    progress[turns->current].bytes += turns->taken;
    progress[turns->current].latest = turns->latest;
    size_t open = 0, next = 0;
    uint64_t settled = UINT64_MAX;
    for (size_t i = 0; i < source->parts.count; i++) {
        if (source->parts.items[i].ending != PART_OPEN)
            continue;
        settled = min_u64(settled, progress[i].settled);
        if (!open++ || progress[i].latest < progress[next].latest)
            next = i;
    }
    if (!open)
        return false;
    if (turns->since_settling >= TURNS_PER_SETTLING * open ||
        turns->on_heap_since_settling >= MOST_UNSETTLED_ON_HEAP) {
        turns->settled_time = settled;
        turns->since_settling = turns->on_heap_since_settling = 0;
    }
    begin_turn(turns, source, next);
    return true;
}
