#include <math.h>

#include "analysis/diff/matching.h"
#include "analysis/diff/noise.h"
#include "analysis/diff/spread.h"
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

enum {
    MOST_RUNS = 12,
    MOST_ROWS = 60
};

// Samples by side, row and run.
struct table {
    size_t rows, runs[SIDES];
    uint64_t period[SIDES];
    bool last_row_waits;
    uint64_t samples[SIDES][MOST_ROWS][MOST_RUNS];
};

static struct diff *judge(const struct table *table) {
    struct diff *diff = NEW(struct diff);
    diff->options.measure = MEASURE_COUNT;
    vec_resize(&diff->rows, table->rows);
    for (int side = 0; side < SIDES; side++) {
        double_vec *totals = &diff->run_totals[side];
        vec_resize(totals, table->runs[side]);
        for (uint32_t run = 0; run < table->runs[side]; run++) {
            for (size_t row = 0; row < table->rows; row++) {
                uint64_t samples = table->samples[side][row][run],
                         sum = samples * table->period[side];
                struct run_part part = {run,
                                        {samples, sum, sum, 0},
                                        (double)sum,
                                        table->last_row_waits && row + 1 == table->rows};
                totals->items[run] += part.value;
                noise_add(&diff->total.sides[side], totals, &part);
                noise_add(&diff->rows.items[row].sides[side], totals, &part);
            }
        }
        diff->sum_of_rows += diff->total.sides[side].value;
    }
    noise_judge(diff, &diff->total);
    VEC_EACH (row, &diff->rows)
        noise_judge(diff, row);
    return diff;
}

static enum diff_verdict verdict(const struct table *table, size_t row) {
    AUTO(diff) *diff = judge(table);
    return diff->rows.items[row].verdict;
}

static void a_coarse_recording_may_miss_a_row(void **state) {
    (void)state;
    struct table table = {2, {1, 1}, {40000, 1000}, .samples = {{{0}, {100}}, {{40}, {3960}}}};
    assert_int_equal(verdict(&table, 0), VERDICT_NOISE);
    table.samples[SIDE_NEW][0][0] = 800;
    assert_int_equal(verdict(&table, 0), VERDICT_CHANGED);
}

static void counting_every_event_is_exact(void **state) {
    (void)state;
    struct table table = {2, {1, 1}, {1, 1}, .samples = {{{5}, {95}}, {{6}, {95}}}};
    assert_int_equal(verdict(&table, 0), VERDICT_CHANGED);
    assert_int_equal(verdict(&table, 1), VERDICT_NOISE);
}

static void waits_have_no_sampling_error(void **state) {
    (void)state;
    struct table table = {2, {1, 1}, {1000, 1000}, true, {{{8}, {0}}, {{8}, {3}}}};
    AUTO(diff) *diff = judge(&table);
    assert_float_equal(diff->rows.items[1].change.error, 0, 0);
    assert_float_equal(diff->total.change.error, 3 * 4 * 1000, 10);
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
    struct table table = {1, {1, 1}, .period = {1000, 1000}};
    int passed = 0;
    for (int i = 0; i < TRIALS; i++) {
        for (int side = 0; side < SIDES; side++)
            table.samples[side][0][0] = poisson(100, seed);
        passed += verdict(&table, 0) != VERDICT_NOISE;
    }
    assert_in_range(passed, TRIALS / 1000, TRIALS / 200);
}

// From printed tables of the distribution.
static void critical_values_of_t(void **state) {
    (void)state;
    static const double known[][3] = {{1, 0.05, 12.706}, {2, 0.01, 9.925},  {3, 0.05, 3.182},
                                      {8, 0.001, 5.041}, {15, 0.01, 2.947}, {100, 0.001, 3.390}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_float_equal(student_t_critical(known[i][0], known[i][1]), known[i][2], 0.001);
    // Variances of the means 1 and 3 give 16 / (1/4 + 9/4) = 6.4 degrees of freedom.
    assert_float_equal(spread_error((struct spread){5, 5}, (struct spread){5, 15}, 0.05), 2.447 * 2,
                       0.002);
    assert_float_equal(spread_error((struct spread){1, 0}, (struct spread){4, 20}, 0.05), 3.182 * 5,
                       0.003);
}

static void runs_that_agree_by_the_sample_prove_little(void **state) {
    (void)state;
    struct table table = {1, {3, 3}, {1000, 1000}, .samples = {{{50, 50, 50}}, {{51, 51, 51}}}};
    assert_int_equal(verdict(&table, 0), VERDICT_NOISE);
    table = (struct table){1, {3, 3}, {1000, 1000}, .samples = {{{50, 50, 50}}, {{56, 56, 56}}}};
    assert_int_equal(verdict(&table, 0), VERDICT_CHANGED);
}

// Rows of 400, 100, 44, ... samples, on a machine whose speed varies by up to 30% from run to run.
static struct diff *judge_noisy_runs(double growth_of_first, unsigned short seed[3]) {
    struct table table = {MOST_ROWS, {MOST_RUNS, MOST_RUNS}, .period = {1000, 1000}};
    for (int side = 0; side < SIDES; side++) {
        for (size_t run = 0; run < MOST_RUNS; run++) {
            double speed = 1 + 0.3 * erand48(seed);
            for (size_t row = 0; row < MOST_ROWS; row++)
                table.samples[side][row][run] = poisson(400 * speed / pow((double)row + 1, 2) *
                                                            (side && !row ? growth_of_first : 1),
                                                        seed);
        }
    }
    return judge(&table);
}

static void the_risk_holds_for_all_rows_together(void **state) {
    (void)state;
    unsigned short seed[3] = {4, 5, 6};
    int alarms = 0, found = 0;
    for (int i = 0; i < 400; i++) {
        AUTO(diff) *diff = judge_noisy_runs(1, seed);
        bool any = diff->total.verdict != VERDICT_NOISE;
        VEC_EACH (row, &diff->rows)
            any |= row->verdict != VERDICT_NOISE;
        alarms += any;
    }
    for (int i = 0; i < 50; i++) {
        AUTO(diff) *diff = judge_noisy_runs(1.25, seed);
        found += diff->rows.items[0].verdict == VERDICT_CHANGED;
    }
    assert_in_range(alarms, 0, 8);
    assert_in_range(found, 45, 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compiler_suffixes_are_dropped),
        cmocka_unit_test(a_coarse_recording_may_miss_a_row),
        cmocka_unit_test(counting_every_event_is_exact),
        cmocka_unit_test(waits_have_no_sampling_error),
        cmocka_unit_test(unchanged_rows_seldom_pass),
        cmocka_unit_test(critical_values_of_t),
        cmocka_unit_test(runs_that_agree_by_the_sample_prove_little),
        cmocka_unit_test(the_risk_holds_for_all_rows_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
