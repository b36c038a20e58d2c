// A Go program keeps the names of its functions for its own stack traces, even when stripped.
#include "binary/symbols/go_table.h"
#include "binary/symbols/symbols.h"

void symbol_table_add_go(struct symbol_table *table, const struct image *image) {
    struct section section = go_table_section(image);
    if (!section.size)
        return;
    struct go_table go;
    go_table_init(&go, section, go_text_start(image));
    for (uint64_t i = 0; i < go.count; i++) {
        struct go_function function;
        if (go_function_at(&go, i, &function) && *function.name)
            vec_push(&table->symbols, (struct symbol){.name = function.name,
                                                      .start = function.start,
                                                      .size = function.end - function.start});
    }
}
