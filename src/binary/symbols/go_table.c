#include "binary/symbols/go_table.h"

// The runtime's `moduledata` begins with a pointer to the table. Six slices and three words later
// comes the start of the text.
enum {
    WORD_SIZE = 8,
    TEXT_IN_MODULE_DATA = 22 * WORD_SIZE
};

struct section go_table_section(const struct image *image) {
    const struct image_section *section =
        image_section(image, ".gopclntab") ?: image_section(image, ".data.rel.ro.gopclntab");
    if (!section || image->swap || !image->is_64_bit)
        return (struct section){0};
    return (struct section){section->stored.data, section->stored.size, section->address};
}

// In a position-independent file, some linkers leave pointers to the relocations alone.
static uint64_t relocated_word(const struct image *image, uint64_t address) {
    struct cursor all = image_cursor(image, image_section_bytes(image, ".rela.dyn"));
    while (cursor_left(&all)) {
        uint64_t place = cursor_u64(&all);
        cursor_skip(&all, WORD_SIZE);
        uint64_t addend = cursor_u64(&all);
        if (place == address)
            return addend;
    }
    return 0;
}

uint64_t go_text_start(const struct image *image) {
    const struct image_section *data = image_section(image, ".go.module");
    if (data) {
        struct cursor words = image_cursor(image, data->stored);
        cursor_seek(&words, TEXT_IN_MODULE_DATA);
        return cursor_u64(&words) ?: relocated_word(image, data->address + TEXT_IN_MODULE_DATA);
    }
    struct section table = go_table_section(image);
    uint64_t relocated = table.size ? relocated_word(image, table.address + GO_TEXT_IN_HEADER) : 0;
    const struct image_section *text = image_section(image, ".text");
    return relocated ?: text && !image_section(image, ".eh_frame") ? text->address : 0;
}
