#include <math.h>

#include "analysis/diff/matching.h"
#include "analysis/diff/noise.h"
#include "support/check.h"

static void assert_stable(const char *name, const char *stable) {
    AUTO_FREE char *cut = str_copy_n(name, stable_name_length(name));
    assert_string_equal(cut, stable);
}

static void compiler_suffixes_are_dropped(void **state) {
    (void)state;
    assert_stable("parse.isra.0", "parse");
    assert_stable("parse.constprop.0.isra.0.cold", "parse");
    assert_stable("parse.cold", "parse");
    assert_stable("parse.llvm.1234567", "parse");
    assert_stable("ns::parse(int) [clone .part.0] [clone .cold]", "ns::parse(int)");
    assert_stable("core::fmt::write::h0123456789abcdef", "core::fmt::write");
    assert_stable("main.part", "main.part");
    assert_stable("main.colder", "main.colder");
    assert_stable("ns::has_sixteen_chars", "ns::has_sixteen_chars");
}

static struct diff_amount amount(uint64_t samples, uint64_t period) {
    struct weights weights = {samples, samples * period, samples * period, 0};
    double value = (double)weights.scaled;
    return (struct diff_amount){weights, value, noise_variance(&weights, value), 0};
}

static enum diff_verdict verdict(struct diff_row row, struct diff_row total) {
    noise_judge(&row, &total, MEASURE_COUNT);
    return row.verdict;
}

#define SIDES_OF(old, new) ((struct diff_row){.sides = {old, new}})

static void a_coarse_recording_may_miss_a_row(void **state) {
    (void)state;
    struct diff_row total = SIDES_OF(amount(100, 40000), amount(4000, 1000));
    assert_int_equal(verdict(SIDES_OF(amount(0, 0), amount(40, 1000)), total), VERDICT_NOISE);
    assert_int_equal(verdict(SIDES_OF(amount(0, 0), amount(800, 1000)), total), VERDICT_CHANGED);
}

static void counting_every_event_is_exact(void **state) {
    (void)state;
    struct diff_row total = SIDES_OF(amount(100, 1), amount(101, 1));
    assert_int_equal(verdict(SIDES_OF(amount(5, 1), amount(6, 1)), total), VERDICT_CHANGED);
    assert_int_equal(verdict(SIDES_OF(amount(5, 1), amount(5, 1)), total), VERDICT_NOISE);
}

static uint64_t poisson(double mean, unsigned short seed[3]) {
    uint64_t count = 0;
    for (mean += log(1 - erand48(seed)); mean > 0; count++)
        mean += log(1 - erand48(seed));
    return count;
}

// Three standard errors let 0.27% of unchanged rows through.
static void unchanged_rows_seldom_pass(void **state) {
    (void)state;
    enum {
        TRIALS = 20000
    };
    unsigned short seed[3] = {1, 2, 3};
    int passed = 0;
    for (int i = 0; i < TRIALS; i++) {
        struct diff_row row =
            SIDES_OF(amount(poisson(100, seed), 1000), amount(poisson(100, seed), 1000));
        passed += verdict(row, row) != VERDICT_NOISE;
    }
    assert_in_range(passed, TRIALS / 1000, TRIALS / 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiler_suffixes_are_dropped),
        cmocka_unit_test(a_coarse_recording_may_miss_a_row),
        cmocka_unit_test(counting_every_event_is_exact),
        cmocka_unit_test(unchanged_rows_seldom_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
