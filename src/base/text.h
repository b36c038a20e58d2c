// Text from recordings and users: any bytes at all, which must stay harmless text.
#pragma once

#include "base/containers/vec.h"
#include "base/output.h"

enum {
    REPLACEMENT_CHARACTER = 0xfffd
};

// Decodes one character and steps over it. A byte that is not UTF-8 gives REPLACEMENT_CHARACTER.
uint32_t utf8_next(const char **text);
void output_utf8(struct output *out, uint32_t character);

// Writes valid UTF-8 that a terminal only shows: control characters are spelt as \x1b.
void output_text(struct output *out, const char *text);
// The same, padded to `width` characters: on the left if positive, as printf does.
void output_text_padded(struct output *out, const char *text, int width);
// How many characters output_text writes.
size_t text_width(const char *text);

static inline bool str_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool str_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool str_ends(const char *text, const char *suffix);
// What follows the last slash.
const char *path_base(const char *path);
// The path without its leading slash and with "." and ".." worked out, so that it stays inside any
// folder that it is appended to. The caller frees it.
char *path_confined(const char *path);

// The pieces between separators, without empty ones. They point into `text`, which is cut up.
string_vec str_split(char *text, const char *separators);

// The whole text as a number, decimal or with 0x.
bool parse_u64(const char *text, uint64_t *value);

// Picks the likeliest meaning of a misspelt word: set `typed`, offer each choice, read `best`.
struct suggestion {
    const char *typed;
    const char *best; // NULL while nothing was near enough
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *choice);
// "unknown WHAT 'typed'; did you mean 'best'?", or else "unknown WHAT 'typed'; HINT".
struct error *suggestion_error(const struct suggestion *suggestion, const char *what,
                               const char *hint);
