// Keeps one copy of each string, so that equal strings are equal pointers and have one number.
#pragma once

#include "base/containers/arena.h"
#include "base/containers/hash.h"
#include "base/containers/vec.h"

// All zeroes is an empty pool.
struct string_pool {
    string_vec strings; // by number, in the order of first use
    struct hash_index index;
    struct arena arena;
};

// The text need not end in a NUL, and ends early at one.
uint32_t string_pool_number_n(struct string_pool *pool, const char *text, size_t length);
uint32_t string_pool_number(struct string_pool *pool, const char *text);
const char *string_pool_intern(struct string_pool *pool, const char *text);
bool string_pool_has(const struct string_pool *pool, const char *text);
void string_pool_deinit(struct string_pool *pool);
