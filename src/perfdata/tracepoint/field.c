#include "perfdata/tracepoint/format.h"

bool trace_sample_init(struct trace_sample *sample, const struct trace_format *format,
                       const struct record *record) {
    struct sample parsed;
    if (!format || record->type != PERF_RECORD_SAMPLE || !sample_parse(record, &parsed))
        return false;
    *sample = (struct trace_sample){format, cursor_over(parsed.raw, parsed.raw_size),
                                    parsed.user_registers.abi};
    sample->data.swap = format->all->swap;
    struct cursor common_type = sample->data;
    return cursor_u16(&common_type) == format->id && !common_type.failed;
}

struct cursor trace_bytes(const struct trace_sample *sample, const struct trace_field *field) {
    struct cursor data = sample->data;
    if (!field) {
        cursor_fail(&data);
        return data;
    }
    cursor_skip(&data, field->offset);
    if (field->layout == TRACE_SCALAR || field->layout == TRACE_FIXED_ARRAY)
        return cursor_slice(&data, field->size ? field->size : cursor_left(&data));
    uint32_t place = cursor_u32(&data);
    if (field->layout == TRACE_DYNAMIC_ARRAY && !data.failed)
        data = sample->data;
    cursor_skip(&data, place & UINT16_MAX);
    return cursor_slice(&data, place >> 16);
}

uint64_t trace_read_integer(struct cursor *bytes, uint64_t size) {
    switch (size) {
    case 1:
        return cursor_u8(bytes);
    case 2:
        return cursor_u16(bytes);
    case 4:
        return cursor_u32(bytes);
    case 8:
        return cursor_u64(bytes);
    default:
        cursor_skip(bytes, size);
        return 0;
    }
}

uint64_t trace_unsigned(const struct trace_sample *sample, const struct trace_field *field) {
    if (!field)
        return 0;
    struct cursor data = sample->data;
    cursor_skip(&data, field->offset);
    return trace_read_integer(&data, field->size);
}

int64_t trace_signed(const struct trace_sample *sample, const struct trace_field *field) {
    uint64_t value = trace_unsigned(sample, field);
    if (!value || !field->is_signed)
        return (int64_t)value;
    unsigned unused_bits = 64 - 8 * field->size;
    return (int64_t)(value << unused_bits) >> unused_bits;
}

uint64_t trace_element(const struct trace_sample *sample, const struct trace_field *field,
                       uint64_t index) {
    struct cursor bytes = trace_bytes(sample, field);
    if (bytes.failed)
        return 0;
    cursor_array(&bytes, index, field->element_size);
    return trace_read_integer(&bytes, field->element_size);
}

struct trace_string trace_string(const struct trace_sample *sample,
                                 const struct trace_field *field) {
    struct cursor bytes = trace_bytes(sample, field);
    const char *text = (const char *)bytes.at;
    return (struct trace_string){text, strnlen(text, cursor_left(&bytes))};
}
