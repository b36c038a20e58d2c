#include "base/containers/string_pool.h"

uint32_t string_pool_number_n(struct string_pool *pool, const char *text, size_t length) {
    length = strnlen(text, length);
    uint64_t hash = hash_bytes(text, length);
    struct hash_probe probe = hash_probe(hash);
    while (hash_index_next(&pool->index, &probe)) {
        const char *known = pool->strings.items[probe.position];
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return probe.position;
    }
    hash_index_add(&pool->index, hash, pool->strings.count);
    vec_push(&pool->strings, arena_string(&pool->arena, text, length));
    return (uint32_t)pool->strings.count - 1;
}

uint32_t string_pool_number(struct string_pool *pool, const char *text) {
    return string_pool_number_n(pool, text, strlen(text));
}

const char *string_pool_intern(struct string_pool *pool, const char *text) {
    uint32_t number = string_pool_number(pool, text);
    return pool->strings.items[number];
}

bool string_pool_has(const struct string_pool *pool, const char *text) {
    struct hash_probe probe = hash_probe(hash_bytes(text, strlen(text)));
    while (hash_index_next(&pool->index, &probe))
        if (strcmp(pool->strings.items[probe.position], text) == 0)
            return true;
    return false;
}

void string_pool_deinit(struct string_pool *pool) {
    vec_free(&pool->strings);
    hash_index_deinit(&pool->index);
    arena_deinit(&pool->arena);
}
