#include "binary/symbols/pieces.h"

#include "base/threads/once.h"

enum {
    SYMBOLS_PER_BUCKET = 8 // if they were spread evenly, and the buckets as many as may be
};

struct piece {
    uint64_t start;
    uint32_t first; // in `order`
    struct once sorted;
    range_vec ranges;
};

struct symbol_pieces {
    struct symbol *symbols;
    uint32_t *order; // positions in `symbols`, by bucket
    uint64_t lowest, highest;
    unsigned shift;            // from a distance above `lowest` to its bucket
    uint32_t *piece_of_bucket; // the last that starts in it or before it
    VEC(struct piece) all;     // and then one that only ends the last
};

struct bucket {
    uint64_t start, end; // of all its symbols; a guessed size does not count
    uint32_t count, next;
};

// Cutting.

static size_t bucket_of(const struct symbol_pieces *pieces, uint64_t address) {
    return (address - pieces->lowest) >> pieces->shift;
}

// Returns how many buckets there are.
static size_t choose_buckets(struct symbol_pieces *pieces, size_t count) {
    uint64_t lowest = UINT64_MAX, highest = 0;
    for (const struct symbol *each = pieces->symbols; each < pieces->symbols + count; each++) {
        lowest = min_u64(lowest, each->start);
        highest = max_u64(highest, each->start);
    }
    pieces->lowest = lowest;
    pieces->highest = highest;
    while ((highest - lowest) >> pieces->shift > count / SYMBOLS_PER_BUCKET + 1)
        pieces->shift++;
    return bucket_of(pieces, highest) + 1;
}

static void measure_buckets(const struct symbol_pieces *pieces, size_t count,
                            struct bucket *buckets) {
    for (const struct symbol *each = pieces->symbols; each < pieces->symbols + count; each++) {
        struct bucket *bucket = &buckets[bucket_of(pieces, each->start)];
        bucket->start = min_u64(bucket->start, each->start);
        bucket->end = max_u64(bucket->end, each->size_is_guessed ? each->start : symbol_end(each));
        bucket->count++;
    }
}

static void cut(struct symbol_pieces *pieces, struct bucket *buckets, size_t bucket_count) {
    uint64_t reach = 0;
    uint32_t before = 0;
    vec_reserve(&pieces->all, bucket_count + 1);
    for (size_t i = 0; i < bucket_count; i++) {
        struct bucket *bucket = &buckets[i];
        if (bucket->count && reach <= bucket->start)
            vec_push(&pieces->all, (struct piece){.start = i ? bucket->start : 0, .first = before});
        pieces->piece_of_bucket[i] = (uint32_t)pieces->all.count - 1;
        reach = max_u64(reach, bucket->end);
        bucket->next = before;
        before += bucket->count;
    }
    vec_push(&pieces->all, (struct piece){.start = UINT64_MAX, .first = before});
    vec_trim(&pieces->all);
}

struct symbol_pieces *symbol_pieces_create(struct symbol *symbols, size_t count) {
    struct symbol_pieces *pieces = NEW(struct symbol_pieces);
    pieces->symbols = symbols;
    size_t bucket_count = choose_buckets(pieces, count);
    AUTO_FREE struct bucket *buckets = mem_resize(NULL, bucket_count, sizeof *buckets);
    for (size_t i = 0; i < bucket_count; i++)
        buckets[i] = (struct bucket){.start = UINT64_MAX};
    measure_buckets(pieces, count, buckets);
    pieces->piece_of_bucket = mem_resize(NULL, bucket_count, sizeof(uint32_t));
    cut(pieces, buckets, bucket_count);
    pieces->order = mem_resize(NULL, count, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        pieces->order[buckets[bucket_of(pieces, symbols[i].start)].next++] = i;
    return pieces;
}

void symbol_pieces_destroy(struct symbol_pieces *pieces) {
    if (!pieces)
        return;
    VEC_EACH (piece, &pieces->all)
        vec_free(&piece->ranges);
    vec_free(&pieces->all);
    free(pieces->piece_of_bucket);
    free(pieces->order);
    free(pieces);
}

// Sorting a piece.

// perf's order, so that both tools show the same name.
static bool is_better_alias(const struct symbol *a, const struct symbol *b) {
    if (a->rank != b->rank)
        return a->rank > b->rank;
    size_t a_underscores = strspn(a->name, "_"), b_underscores = strspn(b->name, "_");
    if (a_underscores != b_underscores)
        return a_underscores < b_underscores;
    return strlen(a->name) > strlen(b->name);
}

static void add_alias(struct symbol *symbols, struct range *shown, const struct range *other) {
    if (is_better_alias(&symbols[other->item], &symbols[shown->item])) {
        symbols[other->item].next_alias = shown->item + 1;
        *shown = *other;
    } else {
        symbols[other->item].next_alias = symbols[shown->item].next_alias;
        symbols[shown->item].next_alias = other->item + 1;
    }
}

static void end_guess(struct symbol *symbols, struct range *range, uint64_t next_start) {
    if (symbols[range->item].size_is_guessed && range->end > next_start) {
        range->end = next_start;
        symbols[range->item].size = range->end - range->start;
    }
}

static void sort_piece(const struct symbol_pieces *pieces, struct piece *piece) {
    struct symbol *symbols = pieces->symbols;
    range_vec *ranges = &piece->ranges;
    vec_reserve(ranges, piece[1].first - piece->first);
    for (uint32_t i = piece->first; i < piece[1].first; i++) {
        uint32_t item = pieces->order[i];
        vec_push(ranges, (struct range){symbols[item].start, symbol_end(&symbols[item]), item});
    }
    ranges_sort(ranges);
    struct range *last = ranges->items;
    for (const struct range *range = last + 1; range <= vec_last(ranges); range++) {
        if (last->start == range->start) {
            add_alias(symbols, last, range);
            continue;
        }
        end_guess(symbols, last, range->start);
        // A mere label does not split the function that it is in.
        if (!symbols[range->item].size_is_guessed || last->end <= range->start)
            *++last = *range;
    }
    end_guess(symbols, last, piece[1].start);
    ranges->count = (size_t)(last - ranges->items) + 1;
    ranges_flatten(ranges, LATEST_START_WINS);
}

const range_vec *symbol_pieces_around(struct symbol_pieces *pieces, uint64_t address,
                                      struct range *same) {
    uint64_t nearest = min_u64(max_u64(address, pieces->lowest), pieces->highest);
    struct piece *piece = &pieces->all.items[pieces->piece_of_bucket[bucket_of(pieces, nearest)]];
    piece -= address < piece->start;
    if (once_begin(&piece->sorted)) {
        sort_piece(pieces, piece);
        once_end(&piece->sorted);
    }
    range_clip(same, piece->start, piece[1].start);
    return &piece->ranges;
}
