// A Go program keeps the names of its functions for its own stack traces, even when stripped.
#include "unwind/go.h"
#include "binary/symbols/symbols.h"

enum {
    NAMES_OFFSET_IN_HEADER = 32
};

void symbol_table_add_go(struct symbol_table *table, const struct image *image) {
    const struct image_section *section =
        image_section(image, ".gopclntab") ?: image_section(image, ".data.rel.ro.gopclntab");
    if (!section || image->swap)
        return;
    const struct image_section *text = image_section(image, ".text");
    bool starts_text = text && !image_section(image, ".eh_frame"); // else C comes before Go's code
    struct bytes whole = section->stored;
    struct go_table go;
    go_table_init(&go, (struct section){whole.data, whole.size, section->address},
                  starts_text ? text->address : 0);
    struct cursor header = image_cursor(image, whole);
    cursor_seek(&header, NAMES_OFFSET_IN_HEADER);
    uint64_t names = cursor_u64(&header);

    struct cursor index = cursor_over(go.functions.bytes, go.functions.size);
    uint32_t start = cursor_u32(&index);
    for (uint64_t i = 0; i < go.count; i++) {
        struct cursor function = cursor_over(go.functions.bytes, go.functions.size);
        cursor_seek(&function, cursor_u32(&index) + UINT64_C(4));
        const char *name = bytes_string(whole, names + cursor_u32(&function));
        uint32_t end = cursor_u32(&index);
        if (name && end > start)
            vec_push(&table->symbols,
                     (struct symbol){.name = name, .start = go.text + start, .size = end - start});
        start = end;
    }
}
