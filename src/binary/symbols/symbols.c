#include "binary/symbols/symbols.h"

enum {
    READ_AHEAD = 16
};

static void list_ranges(struct symbol_table *table) {
    vec_reserve(&table->index, table->symbols.count);
    table->index.count = table->symbols.count;
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        struct symbol *symbol = &table->symbols.items[i];
        symbol->next_alias = 0;
        uint64_t size = min_u64(symbol->size, UINT64_MAX - symbol->start);
        table->index.items[i] = (struct range){symbol->start, symbol->start + size, i};
    }
}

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

// Sorted by address, symbols come in no order of memory. Only aliases need their names.
static void prefetch_later_symbols(const struct symbol *symbols, const struct range *range) {
    prefetch(&symbols[range[READ_AHEAD].item]);
    const struct range *soon = &range[READ_AHEAD / 2];
    if (soon->start == soon[-1].start) {
        prefetch_bytes(symbols[soon->item].name, 128);
        prefetch_bytes(symbols[soon[-1].item].name, 128);
    }
}

void symbol_table_index(struct symbol_table *table) {
    list_ranges(table);
    ranges_sort(&table->index);
    struct symbol *symbols = table->symbols.items;
    size_t kept = 0;
    VEC_EACH (range, &table->index) {
        if (vec_last(&table->index) - range > READ_AHEAD)
            prefetch_later_symbols(symbols, range);
        struct range *last = kept ? &table->index.items[kept - 1] : NULL;
        if (last && last->start == range->start) {
            add_alias(symbols, last, range);
            continue;
        }
        if (last && symbols[last->item].size_is_guessed && last->end > range->start) {
            last->end = range->start;
            symbols[last->item].size = last->end - last->start;
        }
        // A mere label does not split the function that it is in.
        if (!last || !symbols[range->item].size_is_guessed || last->end <= range->start)
            table->index.items[kept++] = *range;
    }
    table->index.count = kept;
    ranges_flatten(&table->index, LATEST_START_WINS);
    vec_trim(&table->symbols);
    vec_trim(&table->index);
}

void symbol_table_index_latest(struct symbol_table *table) {
    list_ranges(table);
    ranges_flatten(&table->index, HIGHEST_ITEM_WINS);
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    const struct range *range = ranges_find(&table->index, address);
    return range ? &table->symbols.items[range->item] : NULL;
}

void symbol_table_deinit(struct symbol_table *table) {
    vec_free(&table->symbols);
    vec_free(&table->index);
}
