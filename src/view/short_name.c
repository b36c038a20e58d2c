#include "view/short_name.h"

#include "base/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

enum {
    LONGEST_ARGUMENTS_KEPT = 12, // <int>, <unsigned int>
    LONGEST_PARAMETERS_KEPT = 28 // (anonymous namespace), and the (*Receiver) of Go
};

// Places in a name, at most one towards each of its neighbours in alphabetical order. NULL for
// none.
struct differences {
    const char *at[2];
};

static bool is_word_byte(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           (c & 0x80);
}

// The length of the next token. The signs of "operator<<" and of "->" are no brackets.
static size_t token_length(const char *at) {
    size_t length = 0;
    while (is_word_byte(at[length]))
        length++;
    if (length == strlen("operator") && str_starts(at, "operator"))
        return length + (str_starts(at + length, "()") ? 2 : strspn(at + length, "<>=-"));
    return length ? length : str_starts(at, "->") ? 2 : 1;
}

// The bracket that closes the one at `open`. NULL if none does, or if that is no bracket.
static const char *closing_bracket(const char *open) {
    if (*open != '<' && *open != '(')
        return NULL;
    int depth = 0;
    for (const char *at = open; *at; at += token_length(at)) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        if (!depth)
            return at;
    }
    return NULL;
}

// Writes what stands between two brackets as an ellipsis and the words that tell it from others.
static void put_folded(struct output *out, const char *open, const char *close,
                       struct differences differences) {
    const char *written_to = open + 1;
    for (const char *at = open + 1, *end; at < close; at = end) {
        end = at + token_length(at);
        bool differs = false;
        for (size_t i = 0; is_word_byte(*at) && i < COUNT_OF(differences.at); i++) {
            if (differences.at[i] && differences.at[i] > open && differences.at[i] < end) {
                differences.at[i] = NULL;
                differs = true;
            }
        }
        if (!differs)
            continue;
        output_str(out, at > written_to ? ELLIPSIS : "");
        output_bytes(out, at, (size_t)(end - at));
        written_to = end;
    }
    output_str(out, close > written_to ? ELLIPSIS : "");
}

// Only then does a bracket open a list: Rust's <Type as Trait> is none, nor is Python's <listcomp>.
static bool ends_in_name(const char *start, const char *end) {
    bool shifts = end - start > 2 && str_starts(end - 2, "< "); // operator<< <char>
    return shifts || (end > start && !strchr("<(& .", end[-1]));
}

static char *shorten(const char *name, struct differences differences) {
    struct output out = {0};
    for (const char *at = name; *at;) {
        bool follows_name = ends_in_name(name, at);
        const char *close = follows_name ? closing_bracket(at) : NULL;
        if (!close && follows_name && (*at == '<' || *at == '(')) { // it was cut short
            output_str(&out, at);
            break;
        }
        if (close &&
            close - at - 1 > (*at == '<' ? LONGEST_ARGUMENTS_KEPT : LONGEST_PARAMETERS_KEPT)) {
            output_char(&out, *at);
            put_folded(&out, at, close, differences);
            at = close;
        }
        size_t length = token_length(at);
        output_bytes(&out, at, length);
        at += length;
    }
    return output_take(&out);
}

char *short_name(const char *name) {
    return shorten(name, (struct differences){0});
}

struct spelt_name {
    const char *whole;
    uint32_t folded; // the number of its plain short name
    uint32_t index;
};

static int compare_spelt_names(const void *left, const void *right) {
    const struct spelt_name *a = left, *b = right;
    return a->folded != b->folded ? compare_u64(a->folded, b->folded) : strcmp(a->whole, b->whole);
}

static const char *first_difference(const struct spelt_name *name, const struct spelt_name *other) {
    if (!other || other->folded != name->folded)
        return NULL;
    const char *at = name->whole;
    for (const char *theirs = other->whole; *at && *at == *theirs; theirs++)
        at++;
    // "Pear" differs from "Pearl" just after its end.
    return at > name->whole && !is_word_byte(*at) && is_word_byte(at[-1]) ? at - 1 : at;
}

const char **short_names(const char *const *names, size_t count, struct string_pool *pool) {
    AUTO_VEC VEC(struct spelt_name) sorted = {0};
    const char **result = NEW_ARRAY(const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        AUTO_FREE char *folded = short_name(names[i]);
        uint32_t number = string_pool_number(pool, folded);
        result[i] = pool->strings.items[number];
        if (!str_equal(folded, names[i]))
            vec_push(&sorted, (struct spelt_name){names[i], number, i});
    }
    vec_sort(&sorted, compare_spelt_names);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        const struct spelt_name *name = &sorted.items[first];
        while (end < sorted.count && compare_spelt_names(name, &sorted.items[end]) == 0)
            end++;
        struct differences differences = {
            {first_difference(name, first ? name - 1 : NULL),
             first_difference(name, end < sorted.count ? &sorted.items[end] : NULL)}};
        AUTO_FREE char *distinct = shorten(name->whole, differences);
        for (size_t i = first; i < end; i++)
            result[sorted.items[i].index] = string_pool_intern(pool, distinct);
    }
    return result;
}

const char *short_name_base(const char *name) {
    const char *base = name;
    int depth = 0;
    for (const char *at = name; *at; at += token_length(at)) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        // A closure has no name of its own, so it goes with the function that holds it.
        if (!depth && str_starts(at, "::") && is_word_byte(at[2]) &&
            !str_starts(at + 2, "operator()"))
            base = at + 2;
        else if (!depth && str_starts(at, "+0x"))
            base = at;
    }
    return base;
}
