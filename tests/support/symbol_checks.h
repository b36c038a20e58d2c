// What must hold of any symbol table, whatever it was read from.
#pragma once

#include "binary/symbols/symbols.h"

// Aborts unless each indexed range leads to a named symbol that holds it.
static inline void check_symbol_table(const struct symbol_table *table) {
    VEC_EACH (range, &table->index) {
        if (range->start >= range->end)
            continue;
        const struct symbol *symbol = symbol_table_find(table, range->end - 1);
        if (!symbol || range->end - 1 - symbol->start >= symbol->size || !strlen(symbol->name))
            abort();
    }
}
