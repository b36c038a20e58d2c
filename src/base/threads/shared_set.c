#include "base/threads/shared_set.h"

void set_shard_deinit(struct set_shard *shard) {
    hash_index_deinit(&shard->index);
    vec_free(&shard->items);
    arena_deinit(&shard->arena);
}

void shared_set_deinit(struct shared_set *set) {
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        set_shard_deinit(&set->shards[i]);
}

void shared_set_drop_indexes(struct shared_set *set) {
    for (size_t i = 0; i < LOCK_SHARDS; i++)
        hash_index_deinit(&set->shards[i].index);
}

const char *shared_set_intern_n(struct shared_set *texts, const char *text, size_t length) {
    length = strnlen(text, length);
    uint64_t hash = hash_bytes(text, length);
    HOLD_SHARD(shard, texts, hash);
    struct hash_probe probe = hash_probe(hash);
    for (const char *known; (known = set_shard_next(shard, &probe));)
        if (strncmp(known, text, length) == 0 && known[length] == '\0')
            return known;
    return set_shard_add(shard, hash, arena_string(&shard->arena, text, length));
}

const char *shared_set_intern(struct shared_set *texts, const char *text) {
    return shared_set_intern_n(texts, text, strlen(text));
}
