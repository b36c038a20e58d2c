// Stacks as a format spells them. Each name is escaped once, and stacks that then read the same get
// one number: a function may be inlined here and not there, or have a namesake in another module.
#pragma once

#include "base/containers/string_pool.h"
#include "base/output.h"
#include "profile/profile.h"

typedef void escape_function(struct output *out, const char *text);

// Harmless on a terminal, and with : for each ;
void escape_folded(struct output *out, const char *text);

struct spelling {
    const struct profile *profile;
    escape_function *escape;
    bool for_people; // functions go by their labels; set it before the first stack
    struct string_pool words;
    u32_vec word_lengths;
    uint32_t *word_of_function, *stack_of_path; // the number + 1, or 0 while it is not known
    VEC(const struct path *) stacks;            // by number: the first path that reads that way
    struct hash_index stack_index;
    struct output escaped;
    u32_vec path_words;
};

struct spelling *spelling_create(const struct profile *profile, escape_function *escape);
void spelling_destroy(struct spelling *spelling);
DEFINE_AUTO(spelling);

// Both number in the order of first use.
uint32_t spelling_word(struct spelling *spelling, const char *text);
uint32_t spelling_stack(struct spelling *spelling, const struct path *path);

static inline void spelling_write_word(const struct spelling *spelling, uint32_t word,
                                       struct output *out) {
    output_bytes(out, spelling->words.strings.items[word], spelling->word_lengths.items[word]);
}

// The outermost name first.
void spelling_write_stack(const struct spelling *spelling, uint32_t stack, char separator,
                          struct output *out);
