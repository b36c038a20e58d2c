#include "support/check.h"

#include <string.h>

#include "base/containers/hash.h"

void assert_ok(struct error *error) {
    if (error)
        fail_msg("unexpected error: %s", error->message);
}

void assert_error_contains(struct error *error, const char *text) {
    if (!error || !strstr(error->message, text))
        fail_msg("expected an error with '%s', got '%s'", text, error ? error->message : "none");
    error_free(error);
}

void skip_inapplicable(const char *reason) {
    print_message("does not apply here: %s\n", reason);
    skip();
}

uint64_t random_next(uint64_t *seed) {
    *seed += UINT64_C(0x9e3779b97f4a7c15);
    return hash_u64(*seed);
}
