#include "binary/symbols/symbols.h"

#include "binary/symbols/pieces.h"

void symbol_table_index(struct symbol_table *table) {
    vec_trim(&table->symbols);
    if (table->symbols.count)
        table->pieces = symbol_pieces_create(table->symbols.items, table->symbols.count);
}

void symbol_table_list_ranges(const struct symbol_table *table, range_vec *ranges) {
    vec_reserve(ranges, table->symbols.count);
    ranges->count = table->symbols.count;
    for (uint32_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        ranges->items[i] = (struct range){symbol->start, symbol_end(symbol), i};
    }
}

void symbol_table_index_latest(struct symbol_table *table) {
    symbol_table_list_ranges(table, &table->index);
    ranges_flatten(&table->index, HIGHEST_ITEM_WINS);
}

const struct symbol *symbol_table_narrow(const struct symbol_table *table, uint64_t address,
                                         struct range *same) {
    const range_vec *ranges =
        table->pieces ? symbol_pieces_around(table->pieces, address, same) : &table->index;
    const struct range *range = ranges_narrow(ranges, address, same);
    const struct symbol *symbol = range ? &table->symbols.items[range->item] : NULL;
    // Names are not read as an ELF file's symbols are added, so one may turn out to be empty.
    return symbol && table->pieces && !*symbol->name ? NULL : symbol;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address) {
    return symbol_table_narrow(table, address, &(struct range){0});
}

void symbol_table_deinit(struct symbol_table *table) {
    symbol_pieces_destroy(TAKE(table->pieces));
    vec_free(&table->symbols);
    vec_free(&table->index);
}
