#include "perfdata/tracepoint/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "perfdata/tracepoint/addresses.h"
#include "perfdata/tracepoint/print_format.h"

enum {
    MOST_TEXT = 1 << 20 // a print format can repeat a large field many times
};

static int bounded(const struct expression *width, const struct trace_sample *sample, int absent) {
    int value = width ? (int)expression_number(width, sample) : absent;
    return value > MOST_WIDTH ? MOST_WIDTH : value < -MOST_WIDTH ? -MOST_WIDTH : value;
}

static void print_integer(const struct print_piece *piece, const struct trace_sample *sample,
                          struct output *text) {
    unsigned unused_bits = 64 - 8U * piece->size;
    uint64_t high = expression_number(piece->argument, sample) << unused_bits;
    bool is_signed = piece->conversion == 'd' || piece->conversion == 'i';
    uint64_t value = is_signed ? (uint64_t)((int64_t)high >> unused_bits) : high >> unused_bits;
    bool plain = !*piece->flags && !piece->width && !piece->precision;
    if (plain && piece->conversion == 'x') {
        output_hex(text, value, 0);
    } else if (plain && (piece->conversion == 'u' || (is_signed && (int64_t)value >= 0))) {
        output_decimal(text, value, 0);
    } else {
        char format[16]; // of checked flags and a checked letter
        snprintf(format, sizeof format, "%%%s*.*j%c", piece->flags, piece->conversion);
        output_printf(text, format, bounded(piece->width, sample, 0),
                      bounded(piece->precision, sample, -1), (uintmax_t)value);
    }
}

static void print_pointer(const struct print_piece *piece, const struct trace_sample *sample,
                          struct kernel_symbolizer symbolizer, struct output *text) {
    if (address_print(piece->extension, expression_bytes(piece->argument, sample), text))
        return;
    char form = *piece->extension;
    if (form == 'b') {
        struct expression mask = {.kind = piece->extension[1] == 'l' ? EXPRESSION_CPUMASK
                                                                     : EXPRESSION_BITMASK,
                                  .field = expression_uncast(piece->argument)->field};
        expression_print(&mask, sample, text);
        return;
    }
    uint64_t address = expression_number(piece->argument, sample), start;
    bool is_function = form && strchr("sSfF", form);
    const char *name = is_function && symbolizer.find
                           ? symbolizer.find(symbolizer.context, address, &start)
                           : NULL;
    if (name && isupper((unsigned char)form))
        output_printf(text, "%s+0x%" PRIx64, name, address - start);
    else if (name)
        output_str(text, name);
    else if (address || is_function)
        output_printf(text, "0x%" PRIx64, address);
    else
        output_str(text, "(nil)");
}

// Pads what was printed from `start` on.
static void pad(struct output *text, size_t start, int width, bool at_the_end) {
    size_t length = text->size - start, wanted = (size_t)abs(width);
    if (length >= wanted)
        return;
    output_repeat(text, ' ', wanted - length);
    if (at_the_end || width < 0)
        return;
    memmove(text->data + text->size - length, text->data + start, length);
    memset(text->data + start, ' ', wanted - length);
}

static void print_conversion(const struct print_piece *piece, const struct trace_sample *sample,
                             struct kernel_symbolizer symbolizer, struct output *text) {
    size_t start = text->size;
    if (piece->conversion == 'p') {
        print_pointer(piece, sample, symbolizer, text);
    } else if (piece->conversion == 's') {
        expression_print(piece->argument, sample, text);
        if (piece->precision)
            text->size = start + min_u64(text->size - start,
                                         (uint32_t)expression_number(piece->precision, sample));
        pad(text, start, bounded(piece->width, sample, 0), strchr(piece->flags, '-'));
    } else if (piece->conversion == 'c') {
        char character = (char)expression_number(piece->argument, sample);
        output_bytes(text, &character, character != 0);
    } else if (piece->conversion) {
        print_integer(piece, sample, text);
    }
}

static bool is_printable(struct trace_string string) {
    for (size_t i = 0; i < string.length; i++)
        if (!isprint((unsigned char)string.text[i]) && !isspace((unsigned char)string.text[i]))
            return false;
    return true;
}

void trace_field_print_raw(const struct trace_sample *sample, const struct trace_field *field,
                           struct output *text) {
    struct trace_string string = trace_string(sample, field);
    if (field->is_string && is_printable(string)) {
        output_bytes(text, string.text, string.length);
    } else if (field->layout != TRACE_SCALAR) {
        output_str(text, "ARRAY[");
        for (struct cursor bytes = trace_bytes(sample, field); cursor_left(&bytes);) {
            output_printf(text, "%02x", cursor_u8(&bytes));
            output_str(text, cursor_left(&bytes) ? ", " : "");
        }
        output_char(text, ']');
    } else if (field->is_pointer || (field->is_long && (!field->is_signed || field->size == 4))) {
        output_printf(text, "0x%" PRIx64, trace_unsigned(sample, field));
    } else if (field->is_signed) {
        output_printf(text, "%*" PRId64, field->size == 2 ? 2 : 0, trace_signed(sample, field));
    } else {
        output_decimal(text, trace_unsigned(sample, field), 0);
    }
}

void trace_sample_print_raw(const struct trace_sample *sample, struct output *text) {
    const struct trace_format *format = sample->format;
    size_t start = text->size;
    for (uint32_t i = format->common_count;
         i < format->field_count && text->size - start < MOST_TEXT; i++) {
        output_printf(text, "%s%s=", i > format->common_count ? " " : "", format->fields[i].name);
        trace_field_print_raw(sample, &format->fields[i], text);
    }
}

void trace_sample_print(const struct trace_sample *sample, struct kernel_symbolizer symbolizer,
                        struct output *text) {
    const struct trace_format *format = sample->format;
    size_t start = text->size;
    if (!format->print) {
        output_str(text, "[FAILED TO PARSE]");
        output_str(text, format->field_count > format->common_count ? " " : "");
        trace_sample_print_raw(sample, text);
    }
    for (size_t i = 0; format->print && i < format->print->count && text->size - start < MOST_TEXT;
         i++) {
        output_str(text, format->print->pieces[i].literal);
        print_conversion(&format->print->pieces[i], sample, symbolizer, text);
    }
    if (text->size > start && text->data[text->size - 1] == '\n')
        text->size--;
}

void trace_field_print(const struct trace_sample *sample, const struct trace_field *field,
                       struct kernel_symbolizer symbolizer, struct output *text) {
    const struct print_format *print = field->layout == TRACE_SCALAR ? sample->format->print : NULL;
    for (size_t i = 0; print && print->pieces[i].conversion; i++) {
        const struct print_piece *piece = &print->pieces[i];
        const struct expression *argument = expression_uncast(piece->argument);
        if (argument->kind == EXPRESSION_FIELD && argument->field == field) {
            output_str(text, str_ends(piece->literal, "0x") ? "0x" : "");
            print_conversion(piece, sample, symbolizer, text);
            return;
        }
    }
    trace_field_print_raw(sample, field, text);
}
