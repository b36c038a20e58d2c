// A regular expression over the names of functions, as --focus, --ignore and --parent take it.
// Stacks repeat their functions, so each is tested once and then remembered by its id.
#pragma once

#include "base/error.h"
#include "profile/names.h"

struct pattern;

// POSIX extended syntax, matching anywhere in a name. An alternative that is wholly in brackets,
// such as [blocked], means that text. A NULL text gives a NULL pattern. `option` is for the error.
MUST_USE struct error *pattern_create(const char *option, const char *text,
                                      struct pattern **pattern);
void pattern_destroy(struct pattern *pattern);
DEFINE_AUTO(pattern);

// For one thread at a time.
bool pattern_matches(struct pattern *pattern, const struct function *function);
// The position of the first function that matches, or `count`.
uint32_t pattern_find(struct pattern *pattern, const struct names *names, const uint32_t *ids,
                      uint32_t count);
// For when functions have been numbered anew. `pattern` may be NULL.
void pattern_forget(struct pattern *pattern);
