// cmocka with the headers that it needs, and assertions about errors.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

void assert_ok(struct error *error);
// Frees the error.
void assert_error_contains(struct error *error, const char *text);

// Skips a test that cannot apply to this machine. In CI, cmocka's own skip() is a failure.
void skip_inapplicable(const char *reason);

// A repeatable stream of random numbers for property tests.
uint64_t random_next(uint64_t *seed);
