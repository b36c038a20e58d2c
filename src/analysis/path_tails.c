#include "analysis/path_tails.h"

#include "base/text.h"

void path_tails_deinit(struct path_tails *set) {
    string_pool_deinit(&set->paths);
    string_pool_deinit(&set->tails);
    vec_free(&set->sharers);
}

static uint32_t *sharers_of(struct path_tails *set, const char *tail) {
    uint32_t number = string_pool_number(&set->tails, tail);
    vec_resize(&set->sharers, set->tails.strings.count);
    return &set->sharers.items[number];
}

static bool starts_component(const char *path, const char *at) {
    return at == path || at[-1] == '/';
}

static const char *intern(struct path_tails *set, const char *path) {
    AUTO_FREE char *plain = path_confined(path);
    size_t known = set->paths.strings.count;
    const char *interned = string_pool_intern(&set->paths, plain);
    for (const char *at = interned; *at && set->paths.strings.count > known; at++)
        if (starts_component(interned, at))
            ++*sharers_of(set, at);
    return interned;
}

void path_tails_add(struct path_tails *set, const char *path) {
    intern(set, path);
}

const char *path_tails_shortest(struct path_tails *set, const char *path) {
    const char *whole = intern(set, path), *at = path_base(whole);
    while (at > whole && !(starts_component(whole, at) && *sharers_of(set, at) <= 1))
        at--;
    return at;
}
