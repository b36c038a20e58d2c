#include <math.h>

#include "analysis/metric.h"
#include "support/check.h"

#define NAMES(...)                                                                                 \
    ((string_vec){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), 0})

// The events have the scaled counts 100, 200, 300 and so on.
static double value_of(const char *text, string_vec names) {
    struct weights weights[8];
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (struct weights){.samples = 100, .period = 1, .scaled = 100 * (i + 1)};
    CLEANUP(metrics_deinit) metric_vec metrics = {0};
    assert_ok(metrics_add(&metrics, text, &names));
    return metric_evaluate(metrics.items, weights).value;
}

static void operators_bind_as_in_arithmetic(void **state) {
    (void)state;
    string_vec names = NAMES("a", "b", "c");
    assert_true(value_of("x=b/a", names) == 2);
    assert_true(value_of(" x = a + b * 2 - c ", names) == 200);
    assert_true(value_of("x=(a+b)*0.5/c", names) == 0.5);
    assert_true(value_of("x=c-b-a", names) == 0);
    assert_true(isinf(value_of("x=a/(c-b-a)", names)));
}

static void names_may_hold_dashes_slashes_and_modifiers(void **state) {
    (void)state;
    assert_true(value_of("x=branch-misses-branches", NAMES("branches:u", "branch-misses:u")) ==
                100);
    assert_true(value_of("x=cycles:k/cycles:u", NAMES("cycles:u", "cycles:k")) == 2);
    assert_true(value_of("x=sched:sched_switch/cpu/event=0x3c/",
                         NAMES("cpu/event=0x3c/", "sched:sched_switch")) == 2);
    assert_true(value_of("x=page-faults/cpu-clock",
                         NAMES("cpu-clock/freq=99/", "page-faults/period=1/u")) == 2);
}

static void the_cores_of_a_hybrid_cpu_add_up(void **state) {
    (void)state;
    string_vec names = NAMES("cpu_core/cycles/", "cpu_atom/cycles/", "cpu_core/instructions/");
    assert_true(value_of("x=instructions/cycles", names) == 1);
    assert_true(value_of("x=instructions/cpu_core/cycles/", names) == 3);
    assert_true(value_of("x=cycles", NAMES("cycles", "cycles")) == 100);
}

static void bad_formulas_say_what_is_wrong(void **state) {
    (void)state;
    string_vec names = NAMES("cycles", "instructions");
    CLEANUP(metrics_deinit) metric_vec metrics = {0};
    assert_error_contains(metrics_add(&metrics, "cycles", &names), "give a name and a formula");
    assert_error_contains(metrics_add(&metrics, "x=cyclesx", &names),
                          "no event 'cyclesx'; it has cycles, instructions");
    assert_error_contains(metrics_add(&metrics, "x=(cycles", &names), "')' is missing");
    assert_error_contains(metrics_add(&metrics, "x=cycles/", &names), "is missing");
    assert_error_contains(metrics_add(&metrics, "x=cycles 2", &names),
                          "an operator is missing at '2'");
    assert_error_contains(metrics_add(&metrics, "x=1+1", &names), "names no event");
    char deep[300] = "x=";
    memset(deep + 2, '(', 200);
    assert_error_contains(metrics_add(&metrics, deep, &names), "nest deeper");
    assert_int_equal(metrics.count, 0);
}

static void usual_metrics_need_events_that_compare(void **state) {
    (void)state;
    CLEANUP(metrics_deinit) metric_vec metrics = {0};
    metrics_add_usual(&metrics, &NAMES("cycles:k", "instructions:u", "branches"));
    assert_int_equal(metrics.count, 0);
    metrics_add_usual(&metrics, &NAMES("cpu-cycles:Pu", "instructions:u"));
    assert_int_equal(metrics.count, 1);
    assert_string_equal(metrics.items[0].name, "ipc");

    struct weights weights[] = {{.samples = METRIC_LEAST_SAMPLES, .scaled = 1},
                                {.samples = METRIC_LEAST_SAMPLES, .scaled = 1}};
    assert_false(metric_evaluate(metrics.items, weights).few_samples);
    weights[0].samples--;
    assert_true(metric_evaluate(metrics.items, weights).few_samples);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_arithmetic),
        cmocka_unit_test(names_may_hold_dashes_slashes_and_modifiers),
        cmocka_unit_test(the_cores_of_a_hybrid_cpu_add_up),
        cmocka_unit_test(bad_formulas_say_what_is_wrong),
        cmocka_unit_test(usual_metrics_need_events_that_compare),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
