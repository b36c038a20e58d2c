#include "view/export/spelling.h"

#include "base/text.h"

void escape_folded(struct output *out, const char *text) {
    AUTO_FREE char *copy = str_copy(text);
    for (char *semicolon = copy; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ':';
    output_text(out, copy);
}

struct spelling *spelling_create(const struct profile *profile, escape_function *escape) {
    struct spelling *spelling = NEW(struct spelling);
    spelling->profile = profile;
    spelling->escape = escape;
    spelling->word_of_function = NEW_ARRAY(uint32_t, names_function_count(profile->names));
    spelling->stack_of_path = NEW_ARRAY(uint32_t, profile->paths.count);
    return spelling;
}

void spelling_destroy(struct spelling *spelling) {
    if (!spelling)
        return;
    string_pool_deinit(&spelling->words);
    vec_free(&spelling->word_lengths);
    free(spelling->word_of_function);
    free(spelling->stack_of_path);
    vec_free(&spelling->stacks);
    hash_index_deinit(&spelling->stack_index);
    output_deinit(&spelling->escaped);
    vec_free(&spelling->path_words);
    free(spelling);
}

uint32_t spelling_word(struct spelling *spelling, const char *text) {
    spelling->escaped.size = 0;
    spelling->escape(&spelling->escaped, text);
    uint32_t word = string_pool_number(&spelling->words, output_string(&spelling->escaped));
    if (word == spelling->word_lengths.count)
        vec_push(&spelling->word_lengths, (uint32_t)spelling->escaped.size);
    return word;
}

static inline uint32_t function_word(struct spelling *spelling, uint32_t function) {
    uint32_t *known = &spelling->word_of_function[function];
    if (!*known) {
        const struct function *named = profile_function(spelling->profile, function);
        *known = spelling_word(spelling, spelling->for_people ? named->label : named->name) + 1;
    }
    return *known - 1;
}

static bool reads_as(struct spelling *spelling, const struct path *path, const u32_vec *words) {
    if (path->depth != words->count)
        return false;
    for (uint32_t i = 0; i < path->depth; i++)
        if (function_word(spelling, path->functions[i]) != words->items[i])
            return false;
    return true;
}

static uint32_t intern_stack(struct spelling *spelling, const struct path *path) {
    u32_vec *words = &spelling->path_words;
    vec_resize(words, path->depth);
    for (uint32_t i = 0; i < path->depth; i++)
        words->items[i] = function_word(spelling, path->functions[i]);
    uint64_t hash = hash_bytes(words->items, words->count * sizeof(uint32_t));
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&spelling->stack_index, &probe))
        if (reads_as(spelling, spelling->stacks.items[probe.position], words))
            return probe.position;
    hash_index_add(&spelling->stack_index, hash, spelling->stacks.count);
    vec_push(&spelling->stacks, path);
    return (uint32_t)spelling->stacks.count - 1;
}

uint32_t spelling_stack(struct spelling *spelling, const struct path *path) {
    uint32_t *known = &spelling->stack_of_path[path->id];
    if (!*known)
        *known = intern_stack(spelling, path) + 1;
    return *known - 1;
}

void spelling_write_stack(const struct spelling *spelling, uint32_t stack, char separator,
                          struct output *out) {
    const struct path *path = spelling->stacks.items[stack];
    for (uint32_t i = path->depth; i--;) {
        spelling_write_word(spelling, spelling->word_of_function[path->functions[i]] - 1, out);
        if (i)
            output_char(out, separator);
    }
}
