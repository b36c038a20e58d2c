#include "perfdata/tracepoint/print_format.h"

#include <ctype.h>

#include "base/text.h"

enum {
    MOST_FLAGS = 5,
    MOST_PIECES = 1024
};

struct format_parser {
    struct arena *arena;
    const struct trace_format *format;
    const char *at;        // in the format string
    const char *arguments; // those that no conversion has taken yet
    bool failed;
};

static const struct expression *next_argument(struct format_parser *parser) {
    const struct expression *argument = NULL;
    if (*parser->arguments == ',') {
        parser->arguments++;
        argument = expression_parse(parser->arena, parser->format, &parser->arguments);
    }
    parser->failed |= !argument;
    return argument;
}

static const char *take(struct format_parser *parser, size_t length) {
    parser->at += length;
    return arena_string(parser->arena, parser->at - length, length);
}

static const struct expression *parse_width(struct format_parser *parser) {
    if (*parser->at == '*') {
        parser->at++;
        return next_argument(parser);
    }
    if (!isdigit((unsigned char)*parser->at))
        return NULL;
    struct expression *width = ARENA_NEW(parser->arena, struct expression);
    width->number = strtoull(take(parser, strspn(parser->at, "0123456789")), NULL, 10);
    return width;
}

static uint8_t parse_size(struct format_parser *parser) {
    const char *letters = take(parser, strspn(parser->at, "hlLzZtj"));
    if (*letters == 'h')
        return letters[1] ? 1 : 2;
    if (!*letters)
        return 4;
    return letters[1] || strchr("Lj", *letters) ? 8 : parser->format->all->long_size;
}

static void parse_conversion(struct format_parser *parser, struct print_piece *piece) {
    piece->flags = take(parser, min_u64(strspn(parser->at, "-+ #0"), MOST_FLAGS));
    piece->width = parse_width(parser);
    if (*parser->at == '.') {
        parser->at++;
        piece->precision = parse_width(parser);
    }
    piece->size = parse_size(parser);
    piece->conversion = *parser->at;
    if (!piece->conversion || !strchr("diuoxXcsp", piece->conversion)) {
        parser->failed = true;
        return;
    }
    parser->at++;
    size_t length = 0;
    while (piece->conversion == 'p' && isalnum((unsigned char)parser->at[length]))
        length++;
    piece->extension = take(parser, length);
    piece->argument = next_argument(parser);
}

// Up to the next conversion, and past its percent sign. False at the end of the string.
static bool parse_literal(struct format_parser *parser, struct print_piece *piece) {
    AUTO_OUTPUT struct output literal = {0};
    for (; *parser->at && (*parser->at != '%' || parser->at[1] == '%'); parser->at++) {
        output_char(&literal, *parser->at);
        parser->at += *parser->at == '%';
    }
    const char *text = output_string(&literal);
    piece->literal = arena_string(parser->arena, text, literal.size);
    return *parser->at && *parser->at++;
}

const struct print_format *print_format_parse(struct arena *arena,
                                              const struct trace_format *format, const char *text) {
    const struct expression *string = expression_parse(arena, format, &text);
    if (!string || string->kind != EXPRESSION_STRING)
        return NULL;
    struct format_parser parser = {arena, format, string->text, text, false};
    AUTO_VEC VEC(struct print_piece) pieces = {0};
    for (bool more = true; more && !parser.failed;) {
        struct print_piece piece = {0};
        more = parse_literal(&parser, &piece);
        if (more)
            parse_conversion(&parser, &piece);
        vec_push(&pieces, piece);
        parser.failed |= pieces.count > MOST_PIECES;
    }
    while (*parser.arguments && !parser.failed)
        next_argument(&parser);
    if (parser.failed)
        return NULL;
    struct print_format *print = ARENA_NEW(arena, struct print_format);
    print->count = pieces.count;
    print->pieces = arena_copy(arena, pieces.items, pieces.count * sizeof *pieces.items);
    return print;
}
