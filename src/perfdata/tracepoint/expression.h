// The arguments of a print format: C expressions over the sample's fields, after macro expansion.
//
// They are evaluated as perf evaluates them, so that the text is the same: all arithmetic is
// unsigned and has 64 bits, a cast only truncates, and a name that the kernel left unexpanded is 0.
// A tree is at most EXPRESSION_MOST_DEPTH deep, which bounds the recursion of all who walk it.
#pragma once

#include "base/output.h"
#include "perfdata/tracepoint/format.h"

enum {
    EXPRESSION_MOST_DEPTH = 200
};

enum expression_kind {
    EXPRESSION_NUMBER,
    EXPRESSION_NAME, // `text`, which has no known value
    EXPRESSION_STRING,
    EXPRESSION_FIELD,    // REC->field, __get_str(field) and the like
    EXPRESSION_LENGTH,   // __get_dynamic_array_len(field)
    EXPRESSION_BITMASK,  // __get_bitmask(field)
    EXPRESSION_CPUMASK,  // __get_cpumask(field)
    EXPRESSION_ELEMENT,  // field[a]
    EXPRESSION_CAST,     // a, masked by `number`
    EXPRESSION_BINARY,   // a OP b; unary operators are written as these too
    EXPRESSION_CHOICE,   // a ? b : c
    EXPRESSION_FLAGS,    // __print_flags(a, text, names)
    EXPRESSION_SYMBOLIC, // __print_symbolic(a, names)
    EXPRESSION_HEX,      // __print_hex(a, b), with `text` between the bytes
    EXPRESSION_INTEGERS  // __print_array(a, b, c)
};

enum binary_operator {
    OPERATOR_OR,
    OPERATOR_AND,
    OPERATOR_BIT_OR,
    OPERATOR_BIT_XOR,
    OPERATOR_BIT_AND,
    OPERATOR_EQUAL,
    OPERATOR_UNEQUAL,
    OPERATOR_LESS,
    OPERATOR_AT_MOST,
    OPERATOR_GREATER,
    OPERATOR_AT_LEAST,
    OPERATOR_SHIFT_LEFT,
    OPERATOR_SHIFT_RIGHT,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_REMAINDER
};

struct value_name {
    uint64_t value; // UINT64_MAX if it is not known
    const char *name;
    const struct value_name *next;
};

struct expression {
    enum expression_kind kind;
    enum binary_operator op;
    uint32_t depth;
    uint64_t number;
    const char *text;
    const struct trace_field *field;
    const struct value_name *names;
    const struct expression *a, *b, *c;
};

// Parses one expression and steps over it. NULL if it uses what exists only inside the kernel.
const struct expression *expression_parse(struct arena *arena, const struct trace_format *format,
                                          const char **text);

// `sample` may be NULL for an expression without fields.
uint64_t expression_number(const struct expression *expression, const struct trace_sample *sample);
// The array that it stands for; a failed cursor if it is none.
struct cursor expression_bytes(const struct expression *expression,
                               const struct trace_sample *sample);
// As the argument of %s.
void expression_print(const struct expression *expression, const struct trace_sample *sample,
                      struct output *out);

static inline const struct expression *expression_uncast(const struct expression *expression) {
    while (expression->kind == EXPRESSION_CAST)
        expression = expression->a;
    return expression;
}
