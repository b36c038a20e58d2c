// Shows as much of each path as tells it from the others: a/mod.c and b/mod.c, but main.c.
#pragma once

#include "base/containers/string_pool.h"

// All zeroes is an empty set.
struct path_tails {
    struct string_pool paths, tails;
    u32_vec sharers; // for each tail, how many paths end in it
};

void path_tails_deinit(struct path_tails *set);
// Paths that differ only by . and .. are one.
void path_tails_add(struct path_tails *set, const char *path);
// The shortest end of a path that no other of the set shares. It lives as long as the set.
const char *path_tails_shortest(struct path_tails *set, const char *path);
