// Recursive descent, with precedence climbing for the binary operators. Constants are folded.
#include <ctype.h>

#include "base/text.h"
#include "perfdata/tracepoint/expression.h"

// After a failure `at` is "", and parsing unwinds with placeholder nodes.
struct parser {
    struct arena *arena;
    const struct trace_format *format;
    const char *at;
    unsigned nesting;
    bool failed;
};

typedef const struct expression *node;

static node parse_choice(struct parser *parser);
static node parse_unary(struct parser *parser);

static node fail(struct parser *parser) {
    static const struct expression placeholder = {.kind = EXPRESSION_NAME, .text = ""};
    parser->failed = true;
    parser->at = "";
    return &placeholder;
}

static char peek(struct parser *parser) {
    parser->at += strspn(parser->at, " \t\n");
    return *parser->at;
}

static bool accept(struct parser *parser, const char *token) {
    if (!peek(parser) || !str_starts(parser->at, token))
        return false;
    parser->at += strlen(token);
    return true;
}

static void expect(struct parser *parser, const char *token) {
    if (!accept(parser, token))
        fail(parser);
}

static size_t word_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

static const char *take_word(struct parser *parser) {
    peek(parser);
    size_t length = word_length(parser->at);
    parser->at += length;
    return arena_string(parser->arena, parser->at - length, length);
}

static bool is_constant(node operand) {
    return !operand || operand->kind == EXPRESSION_NUMBER;
}

static node make(struct parser *parser, struct expression made) {
    node operands[] = {made.a, made.b, made.c};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (operands[i] && operands[i]->depth >= made.depth)
            made.depth = operands[i]->depth + 1;
    if (parser->failed || made.depth > EXPRESSION_MOST_DEPTH)
        return fail(parser);
    bool computes = made.kind == EXPRESSION_CAST || made.kind == EXPRESSION_BINARY ||
                    made.kind == EXPRESSION_CHOICE;
    if (computes && is_constant(made.a) && is_constant(made.b) && is_constant(made.c))
        made = (struct expression){.number = expression_number(&made, NULL)};
    return arena_copy(parser->arena, &made, sizeof made);
}

static node number(struct parser *parser, uint64_t value) {
    return make(parser, (struct expression){.kind = EXPRESSION_NUMBER, .number = value});
}

static node binary(struct parser *parser, enum binary_operator op, node a, node b) {
    if ((op == OPERATOR_DIVIDE || op == OPERATOR_REMAINDER) && is_constant(b) && !b->number)
        return fail(parser);
    return make(parser, (struct expression){.kind = EXPRESSION_BINARY, .op = op, .a = a, .b = b});
}

static char unescape(char letter) {
    return (char)(letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter);
}

// Adjacent literals are joined. A character constant is a string too.
static const char *parse_string(struct parser *parser) {
    AUTO_OUTPUT struct output text = {0};
    char quote = peek(parser);
    if (quote != '"' && quote != '\'')
        return fail(parser)->text;
    while (peek(parser) == quote) {
        const char *at = parser->at + 1;
        for (; *at && *at != quote; at++)
            output_char(&text, (char)(*at == '\\' && at[1] ? unescape(*++at) : *at));
        if (!*at)
            return fail(parser)->text;
        parser->at = at + 1;
    }
    const char *joined = output_string(&text);
    return arena_string(parser->arena, joined, text.size);
}

static const struct trace_field *parse_field_name(struct parser *parser) {
    const struct trace_field *field = trace_field_named(parser->format, take_word(parser));
    if (!field)
        fail(parser);
    return field;
}

// In bytes, or 0 if the type is not known.
static unsigned type_size(const struct parser *parser, const char *type) {
    static const struct {
        const char *name;
        unsigned size;
    } known[] = {{"char", 1}, {"u8", 1},  {"s8", 1},  {"short", 2}, {"u16", 2}, {"s16", 2},
                 {"int", 4},  {"u32", 4}, {"s32", 4}, {"u64", 8},   {"s64", 8}, {"long long", 8}};
    if (str_starts(type, "unsigned "))
        type += strlen("unsigned ");
    if (strchr(type, '*') || str_equal(type, "long"))
        return parser->format->all->long_size;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_equal(type, known[i].name))
            return known[i].size;
    return 0;
}

// After "(": words, perhaps stars, and ")". NULL, with nothing consumed, if anything else follows.
static const char *parse_type(struct parser *parser) {
    if (!isalpha((unsigned char)peek(parser)) && *parser->at != '_')
        return NULL;
    const char *start = parser->at, *end = start;
    while (word_length(end))
        end += word_length(end), end += strspn(end, " ");
    end += strspn(end, "* ");
    if (*end != ')')
        return NULL;
    parser->at = end + 1;
    while (end[-1] == ' ')
        end--;
    return arena_string(parser->arena, start, (size_t)(end - start));
}

// Without the kernel's typedefs, "(name)" is a cast only if an operand follows it.
static node parse_parenthesized(struct parser *parser) {
    const char *start = parser->at, *type = parse_type(parser);
    if (type) {
        char next = peek(parser);
        unsigned size = type_size(parser, type);
        if (size || type[word_length(type)] || word_length(parser->at) || next == '(' ||
            next == '~') {
            uint64_t mask = size && size < 8 ? (UINT64_C(1) << 8 * size) - 1 : UINT64_MAX;
            node operand = parse_unary(parser);
            return make(parser,
                        (struct expression){.kind = EXPRESSION_CAST, .number = mask, .a = operand});
        }
        parser->at = start;
    }
    node inner = parse_choice(parser);
    expect(parser, ")");
    return inner;
}

// Old kernels leave these in their formats as names.
static uint64_t value_of_name(const char *name) {
    static const char *const softirqs[] = {
        "HI_SOFTIRQ",       "TIMER_SOFTIRQ",   "NET_TX_SOFTIRQ", "NET_RX_SOFTIRQ",  "BLOCK_SOFTIRQ",
        "IRQ_POLL_SOFTIRQ", "TASKLET_SOFTIRQ", "SCHED_SOFTIRQ",  "HRTIMER_SOFTIRQ", "RCU_SOFTIRQ"};
    for (size_t i = 0; i < COUNT_OF(softirqs); i++)
        if (str_equal(name, softirqs[i]))
            return i;
    return str_equal(name, "HRTIMER_NORESTART") ? 0
           : str_equal(name, "HRTIMER_RESTART") ? 1
                                                : UINT64_MAX;
}

// , { 1, "ONE" }, { 2, "TWO" }
static const struct value_name *parse_value_names(struct parser *parser) {
    const struct value_name *first = NULL, **link = &first;
    while (accept(parser, ",") && accept(parser, "{")) {
        if (accept(parser, "}"))
            continue;
        node value = parse_choice(parser);
        expect(parser, ",");
        node name = parse_choice(parser);
        expect(parser, "}");
        if (name->kind != EXPRESSION_STRING) // the null pointer that ends the list
            continue;
        struct value_name *entry = ARENA_NEW(parser->arena, struct value_name);
        entry->name = name->text;
        entry->value = value->kind == EXPRESSION_NUMBER ? value->number
                       : value->kind == EXPRESSION_NAME ? value_of_name(value->text)
                                                        : UINT64_MAX;
        *link = entry;
        link = &entry->next;
    }
    return first;
}

static node parse_next_argument(struct parser *parser) {
    expect(parser, ",");
    return parse_choice(parser);
}

static node parse_sizeof(struct parser *parser) {
    const char *type = parse_type(parser);
    uint64_t size = type ? type_size(parser, type) : 0;
    if (!type) {
        node operand = parse_choice(parser);
        expect(parser, ")");
        size = operand->kind == EXPRESSION_FIELD ? operand->field->size : 0;
    }
    return size ? number(parser, size) : fail(parser);
}

static const struct helper {
    const char *name;
    enum expression_kind kind;
    const char *text;
} helpers[] = {
    {"__get_str", EXPRESSION_FIELD, NULL},
    {"__get_rel_str", EXPRESSION_FIELD, NULL},
    {"__get_dynamic_array", EXPRESSION_FIELD, NULL},
    {"__get_rel_dynamic_array", EXPRESSION_FIELD, NULL},
    {"__get_dynamic_array_len", EXPRESSION_LENGTH, NULL},
    {"__get_rel_dynamic_array_len", EXPRESSION_LENGTH, NULL},
    {"__get_bitmask", EXPRESSION_BITMASK, NULL},
    {"__get_rel_bitmask", EXPRESSION_BITMASK, NULL},
    {"__get_cpumask", EXPRESSION_CPUMASK, NULL},
    {"__get_rel_cpumask", EXPRESSION_CPUMASK, NULL},
    {"__print_flags", EXPRESSION_FLAGS, NULL},
    {"__print_symbolic", EXPRESSION_SYMBOLIC, NULL},
    {"__print_hex", EXPRESSION_HEX, " "},
    {"__print_hex_str", EXPRESSION_HEX, ""},
    {"__print_array", EXPRESSION_INTEGERS, NULL},
};

static node parse_helper(struct parser *parser, const struct helper *helper) {
    struct expression call = {.kind = helper->kind, .text = helper->text};
    if (str_starts(helper->name, "__get_"))
        call.field = parse_field_name(parser);
    else
        call.a = parse_choice(parser);
    if (call.kind == EXPRESSION_FLAGS) {
        expect(parser, ",");
        call.text = parse_string(parser);
    }
    if (call.kind == EXPRESSION_FLAGS || call.kind == EXPRESSION_SYMBOLIC)
        call.names = parse_value_names(parser);
    if (call.kind == EXPRESSION_HEX || call.kind == EXPRESSION_INTEGERS)
        call.b = parse_next_argument(parser);
    if (call.kind == EXPRESSION_INTEGERS)
        call.c = parse_next_argument(parser);
    expect(parser, ")");
    return make(parser, call);
}

// After "NAME(".
static node parse_call(struct parser *parser, const char *name) {
    if (str_equal(name, "sizeof"))
        return parse_sizeof(parser);
    if (str_equal(name, "__builtin_expect")) {
        node value = parse_choice(parser);
        parse_next_argument(parser);
        expect(parser, ")");
        return value;
    }
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (str_equal(name, helpers[i].name))
            return parse_helper(parser, &helpers[i]);
    return fail(parser);
}

static node parse_primary(struct parser *parser) {
    if (accept(parser, "("))
        return parse_parenthesized(parser);
    if (peek(parser) == '"' || peek(parser) == '\'') {
        bool is_character = *parser->at == '\'';
        const char *text = parse_string(parser);
        return make(parser, (struct expression){.kind = EXPRESSION_STRING,
                                                .text = text,
                                                .number = is_character ? (uint8_t)*text : 0});
    }
    const char *word = take_word(parser);
    if (!*word)
        return fail(parser);
    if (isdigit((unsigned char)*word))
        return number(parser, strtoull(word, NULL, 0));
    if (accept(parser, "("))
        return parse_call(parser, word);
    return make(parser, (struct expression){.kind = EXPRESSION_NAME, .text = word});
}

static node parse_postfix(struct parser *parser) {
    node operand = parse_primary(parser);
    if (operand->kind == EXPRESSION_NAME && str_equal(operand->text, "REC")) {
        expect(parser, "->");
        const struct trace_field *field = parse_field_name(parser);
        operand = make(parser, (struct expression){.kind = EXPRESSION_FIELD, .field = field});
    }
    if (!accept(parser, "["))
        return operand;
    node index = parse_choice(parser), array = expression_uncast(operand);
    expect(parser, "]");
    if (array->kind != EXPRESSION_FIELD)
        return fail(parser);
    return make(parser,
                (struct expression){.kind = EXPRESSION_ELEMENT, .field = array->field, .a = index});
}

static node parse_prefixed(struct parser *parser) {
    if (accept(parser, "+"))
        return parse_unary(parser);
    if (accept(parser, "-"))
        return binary(parser, OPERATOR_SUBTRACT, number(parser, 0), parse_unary(parser));
    if (accept(parser, "~"))
        return binary(parser, OPERATOR_BIT_XOR, number(parser, UINT64_MAX), parse_unary(parser));
    if (accept(parser, "!"))
        return binary(parser, OPERATOR_EQUAL, number(parser, 0), parse_unary(parser));
    return parse_postfix(parser);
}

static node nested(struct parser *parser, node (*parse)(struct parser *)) {
    node result = ++parser->nesting > EXPRESSION_MOST_DEPTH ? fail(parser) : parse(parser);
    parser->nesting--;
    return result;
}

static node parse_unary(struct parser *parser) {
    return nested(parser, parse_prefixed);
}

static const struct binary_token {
    const char *text;
    enum binary_operator op;
    unsigned precedence;
} binary_tokens[] = {
    // Those of two characters come first, as the first match wins.
    {"||", OPERATOR_OR, 1},         {"&&", OPERATOR_AND, 2},         {"==", OPERATOR_EQUAL, 6},
    {"!=", OPERATOR_UNEQUAL, 6},    {"<=", OPERATOR_AT_MOST, 7},     {">=", OPERATOR_AT_LEAST, 7},
    {"<<", OPERATOR_SHIFT_LEFT, 8}, {">>", OPERATOR_SHIFT_RIGHT, 8}, {"|", OPERATOR_BIT_OR, 3},
    {"^", OPERATOR_BIT_XOR, 4},     {"&", OPERATOR_BIT_AND, 5},      {"<", OPERATOR_LESS, 7},
    {">", OPERATOR_GREATER, 7},     {"+", OPERATOR_ADD, 9},          {"-", OPERATOR_SUBTRACT, 9},
    {"*", OPERATOR_MULTIPLY, 10},   {"/", OPERATOR_DIVIDE, 10},      {"%", OPERATOR_REMAINDER, 10}};

static const struct binary_token *peek_binary(struct parser *parser) {
    peek(parser);
    for (size_t i = 0; i < COUNT_OF(binary_tokens); i++)
        if (str_starts(parser->at, binary_tokens[i].text))
            return &binary_tokens[i];
    return NULL;
}

static node parse_binary(struct parser *parser, unsigned above) {
    node left = parse_unary(parser);
    for (const struct binary_token *token;
         (token = peek_binary(parser)) && token->precedence > above;) {
        parser->at += strlen(token->text);
        left = binary(parser, token->op, left, parse_binary(parser, token->precedence));
    }
    return left;
}

static node parse_choice(struct parser *parser) {
    struct expression choice = {.kind = EXPRESSION_CHOICE, .a = parse_binary(parser, 0)};
    if (!accept(parser, "?"))
        return choice.a;
    choice.b = nested(parser, parse_choice);
    expect(parser, ":");
    choice.c = nested(parser, parse_choice);
    return make(parser, choice);
}

const struct expression *expression_parse(struct arena *arena, const struct trace_format *format,
                                          const char **text) {
    struct parser parser = {.arena = arena, .format = format, .at = *text};
    node parsed = parse_choice(&parser);
    peek(&parser);
    *text = parser.at;
    return parser.failed ? NULL : parsed;
}
