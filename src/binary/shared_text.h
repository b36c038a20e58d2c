// Keeps one copy of each string for as long as someone uses it. Unlike a string_pool it shrinks,
// so a recorder that sees thousands of short-lived programs does not grow.
#pragma once

#include "base/containers/map.h"

// All zeroes is an empty set.
struct shared_texts {
    struct map by_hash;
};

// Equal strings give equal pointers. Both accept NULL.
const char *shared_text_retain(struct shared_texts *texts, const char *text);
void shared_text_release(struct shared_texts *texts, const char *shared);
void shared_texts_deinit(struct shared_texts *texts);
