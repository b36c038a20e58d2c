#include "perfdata/tracepoint/expression.h"

#include <inttypes.h>

static uint64_t apply(enum binary_operator op, uint64_t a, uint64_t b) {
    switch (op) {
    case OPERATOR_OR:
        return a || b;
    case OPERATOR_AND:
        return a && b;
    case OPERATOR_BIT_OR:
        return a | b;
    case OPERATOR_BIT_XOR:
        return a ^ b;
    case OPERATOR_BIT_AND:
        return a & b;
    case OPERATOR_EQUAL:
        return a == b;
    case OPERATOR_UNEQUAL:
        return a != b;
    case OPERATOR_LESS:
        return a < b;
    case OPERATOR_AT_MOST:
        return a <= b;
    case OPERATOR_GREATER:
        return a > b;
    case OPERATOR_AT_LEAST:
        return a >= b;
    case OPERATOR_SHIFT_LEFT:
        return a << b % 64;
    case OPERATOR_SHIFT_RIGHT:
        return a >> b % 64;
    case OPERATOR_ADD:
        return a + b;
    case OPERATOR_SUBTRACT:
        return a - b;
    case OPERATOR_MULTIPLY:
        return a * b;
    case OPERATOR_DIVIDE:
        return b ? a / b : 0;
    case OPERATOR_REMAINDER:
        return b ? a % b : 0;
    }
    return 0;
}

static const struct expression *chosen(const struct expression *choice,
                                       const struct trace_sample *sample) {
    return expression_number(choice->a, sample) ? choice->b : choice->c;
}

uint64_t expression_number(const struct expression *expression, const struct trace_sample *sample) {
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
    case EXPRESSION_STRING:
        return expression->number;
    case EXPRESSION_FIELD:
        return trace_unsigned(sample, expression->field);
    case EXPRESSION_LENGTH: {
        struct cursor bytes = trace_bytes(sample, expression->field);
        return cursor_left(&bytes);
    }
    case EXPRESSION_ELEMENT:
        return trace_element(sample, expression->field, expression_number(expression->a, sample));
    case EXPRESSION_CAST:
        return expression_number(expression->a, sample) & expression->number;
    case EXPRESSION_BINARY:
        return apply(expression->op, expression_number(expression->a, sample),
                     expression_number(expression->b, sample));
    case EXPRESSION_CHOICE:
        return expression_number(chosen(expression, sample), sample);
    default:
        return 0;
    }
}

struct cursor expression_bytes(const struct expression *expression,
                               const struct trace_sample *sample) {
    expression = expression_uncast(expression);
    return trace_bytes(sample, expression->kind == EXPRESSION_FIELD ? expression->field : NULL);
}

static void print_field(const struct trace_field *field, const struct trace_sample *sample,
                        struct output *out) {
    const struct trace_formats *all = sample->format->all;
    if (field->layout != TRACE_SCALAR || field->size != all->long_size) {
        struct trace_string string = trace_string(sample, field);
        output_bytes(out, string.text, string.length);
        return;
    }
    uint64_t address = trace_unsigned(sample, field);
    const char *constant = trace_constant_at(all, address);
    if (constant)
        output_str(out, constant);
    else
        output_hex(out, address, 0);
}

static void print_flags(const struct expression *call, uint64_t value, struct output *out) {
    const char *separator = "";
    for (const struct value_name *flag = call->names; flag; flag = flag->next) {
        if (!flag->value || flag->value == UINT64_MAX || (value & flag->value) != flag->value)
            continue;
        output_str(out, separator);
        output_str(out, flag->name);
        separator = call->text;
        value &= ~flag->value;
    }
    if (value)
        output_printf(out, "%s0x%" PRIx64, separator, value);
}

static void print_symbolic(const struct value_name *names, uint64_t value, struct output *out) {
    while (names && names->value != value)
        names = names->next;
    if (names)
        output_str(out, names->name);
    else
        output_printf(out, "0x%" PRIx64, value);
}

static void print_array(const struct expression *call, const struct trace_sample *sample,
                        struct output *out) {
    struct cursor bytes = expression_bytes(call->a, sample);
    uint64_t count = expression_number(call->b, sample);
    uint64_t size = call->c ? expression_number(call->c, sample) : 1;
    for (uint64_t i = 0; i < count && size && size <= cursor_left(&bytes); i++) {
        uint64_t element = trace_read_integer(&bytes, size);
        if (call->kind == EXPRESSION_HEX)
            output_printf(out, "%s%02" PRIx64, i ? call->text : "", element);
        else
            output_printf(out, "%s%" PRIu64, i ? " " : "", element);
    }
}

// A mask is an array of longs, lowest first.
static uint8_t mask_byte(const struct cursor *mask, size_t index, uint8_t long_size) {
    struct cursor byte = *mask;
    cursor_skip(&byte, mask->swap ? index ^ (long_size - 1U) : index);
    return cursor_u8(&byte);
}

// "00000000,0000000f"
static void print_bitmask(struct cursor mask, uint8_t long_size, struct output *out) {
    for (size_t i = cursor_left(&mask); i--;)
        output_printf(out, "%02x%s", mask_byte(&mask, i, long_size), i && i % 4 == 0 ? "," : "");
}

// "0-3,8"
static void print_cpumask(struct cursor mask, uint8_t long_size, struct output *out) {
    size_t bits = 8 * cursor_left(&mask), run = 0, start = out->size;
    for (size_t bit = 0; bit <= bits; bit++) {
        if (mask_byte(&mask, bit / 8, long_size) >> bit % 8 & 1) {
            run++;
            continue;
        }
        if (run)
            output_printf(out, "%s%zu", out->size > start ? "," : "", bit - run);
        if (run > 1)
            output_printf(out, "-%zu", bit - 1);
        run = 0;
    }
}

void expression_print(const struct expression *expression, const struct trace_sample *sample,
                      struct output *out) {
    uint8_t long_size = sample->format->all->long_size;
    switch (expression->kind) {
    case EXPRESSION_NAME:
    case EXPRESSION_STRING:
        output_str(out, expression->text);
        break;
    case EXPRESSION_FIELD:
        print_field(expression->field, sample, out);
        break;
    case EXPRESSION_CHOICE:
        expression_print(chosen(expression, sample), sample, out);
        break;
    case EXPRESSION_CAST:
        expression_print(expression->a, sample, out);
        break;
    case EXPRESSION_FLAGS:
        print_flags(expression, expression_number(expression->a, sample), out);
        break;
    case EXPRESSION_SYMBOLIC:
        print_symbolic(expression->names, expression_number(expression->a, sample), out);
        break;
    case EXPRESSION_HEX:
    case EXPRESSION_INTEGERS:
        print_array(expression, sample, out);
        break;
    case EXPRESSION_BITMASK:
        print_bitmask(trace_bytes(sample, expression->field), long_size, out);
        break;
    case EXPRESSION_CPUMASK:
        print_cpumask(trace_bytes(sample, expression->field), long_size, out);
        break;
    default:
        break;
    }
}
