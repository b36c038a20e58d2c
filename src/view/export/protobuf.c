#include "view/export/protobuf.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2
};

void protobuf_varint(struct output *out, uint64_t value) {
    for (; value > 0x7f; value >>= 7)
        output_char(out, (char)(value | 0x80));
    output_char(out, (char)value);
}

static void put_field(struct output *out, uint32_t field, enum wire_type type, uint64_t number) {
    protobuf_varint(out, field << 3 | type);
    protobuf_varint(out, number);
}

void protobuf_number(struct output *out, uint32_t field, uint64_t value) {
    if (value)
        put_field(out, field, WIRE_VARINT, value);
}

void protobuf_bytes(struct output *out, uint32_t field, const char *bytes, size_t size) {
    put_field(out, field, WIRE_BYTES, size);
    output_bytes(out, bytes, size);
}

void protobuf_nest(struct output *out, uint32_t field, struct output *inner) {
    protobuf_bytes(out, field, inner->data, inner->size);
    inner->size = 0;
}
