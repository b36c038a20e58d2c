#include "runtime/python/code.h"

#include "base/text.h"

enum {
    MOST_CODES = 1 << 16,
    LONGEST_TEXT = 1024, // characters; the rest is cut off
    LARGEST_LINE_TABLE = 4 << 20
};

void python_codes_init(struct python_codes *codes, const struct python_layout *layout) {
    *codes =
        (struct python_codes){.layout = layout, .by_address = MAP_OF(struct python_code, address)};
}

static void forget_codes(struct python_codes *codes) {
    MAP_EACH (struct python_code, code, &codes->by_address)
        vec_free(&code->lines);
    map_deinit(&codes->by_address);
}

void python_codes_deinit(struct python_codes *codes) {
    forget_codes(codes);
    string_pool_deinit(&codes->names);
}

// Python keeps the bytes of a file name that are not UTF-8 as lone surrogates.
static void add_character(struct output *text, uint32_t character) {
    bool is_surrogate = character >= 0xd800 && character < 0xe000;
    if (character >= 0xdc80 && character <= 0xdcff)
        output_char(text, (char)(character & 0xff));
    else
        output_utf8(text, is_surrogate || character > 0x10ffff ? REPLACEMENT_CHARACTER : character);
}

// A compact str holds its characters after its header, in 1, 2 or 4 bytes each.
static const char *read_string(struct python_codes *codes, const struct remote_memory *memory,
                               uint64_t address) {
    const struct python_layout *layout = codes->layout;
    uint64_t state = remote_word(memory, address + layout->string.state) >> layout->string.kind_bit;
    size_t width = state & 7;
    bool is_compact = state & 8, is_ascii = state & 16;
    size_t length = min_u64(remote_word(memory, address + layout->string.length), LONGEST_TEXT);
    uint64_t start = address + (is_ascii ? layout->string.ascii_text : layout->string.other_text);
    uint8_t bytes[4 * LONGEST_TEXT];
    if (!is_compact || (width != 1 && width != 2 && width != 4) ||
        !memory->read(memory->context, start, bytes, length * width))
        length = 0;
    AUTO_OUTPUT struct output text = {0};
    for (size_t i = 0; i < length; i++) {
        uint32_t character = 0;
        memcpy(&character, bytes + i * width, width);
        add_character(&text, character);
    }
    const char *string = output_string(&text);
    return string_pool_intern(&codes->names, *string ? string : "[unnamed]");
}

static void read_lines(const struct python_layout *layout, const struct remote_memory *memory,
                       struct python_code *code) {
    uint64_t object = remote_word(memory, code->address + layout->code.line_table);
    size_t size = min_u64(remote_word(memory, object + layout->bytes.size), LARGEST_LINE_TABLE);
    AUTO_FREE uint8_t *table = NEW_ARRAY(uint8_t, size + 1);
    if (!memory->read(memory->context, object + layout->bytes.data, table, size))
        size = 0;
    uint64_t hash = hash_bytes(table, size) + code->first_line;
    if (hash == code->table_hash)
        return;
    code->table_hash = hash;
    code->lines.count = 0;
    (layout->style == PYTHON_FRAME_OBJECTS ? python_lines_decode_3_10 : python_lines_decode)(
        cursor_over(table, size), code->first_line, &code->lines);
}

// By the name of its type, as a program that embeds Python may have its own copy of PyCode_Type.
static bool is_code_object(struct python_codes *codes, const struct remote_memory *memory,
                           uint64_t address) {
    uint32_t type_at = codes->layout->object_type;
    uint64_t type = address ? remote_word(memory, address + type_at) : 0;
    if (!type || codes->code_type)
        return type && type == codes->code_type;
    char name[sizeof "code"];
    uint64_t text = remote_word(memory, type + type_at + 16); // past ob_type and ob_size
    if (memory->read(memory->context, text, name, sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        codes->code_type = type;
    return codes->code_type != 0;
}

const struct python_code *python_code_at(struct python_codes *codes,
                                         const struct remote_memory *memory, uint64_t address) {
    const struct python_layout *layout = codes->layout;
    if (!is_code_object(codes, memory, address))
        return NULL;
    if (codes->by_address.count == MOST_CODES)
        forget_codes(codes);
    struct python_code *code = map_upsert(&codes->by_address, &address, NULL);
    if (code->name && code->read_at_stop == codes->stop)
        return code;
    code->read_at_stop = codes->stop;
    code->file = read_string(codes, memory, remote_word(memory, address + layout->code.file));
    code->name = read_string(codes, memory, remote_word(memory, address + layout->code.name));
    code->first_line = (uint32_t)remote_word(memory, address + layout->code.first_line);
    read_lines(layout, memory, code);
    return code;
}
