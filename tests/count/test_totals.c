// From the kernel's readings to stat's lines.
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "count/default_events.h"
#include "events/pmu.h"
#include "events/syntax/parser.h"
#include "support/check.h"
#include "support/scripted_kernel.h"
#include "view/stat/print.h"

#define MS NS_PER_MS
#define ANY (-2)
#define ONE_THREAD ((struct target_options){.tids = "100"})
#define MACHINE ((struct target_options){.all_cpus = true})
#define CSV ((struct stat_style){.separator = ","})

struct meter {
    struct scripted *machine;
    struct target target;
    struct event_list list;
    struct counters *counters;
    struct aggregation aggregation;
    struct totals totals;
    reading_vec before;
};

static void meter_destroy(struct meter *meter) {
    vec_free(&meter->before);
    totals_deinit(&meter->totals);
    aggregation_deinit(&meter->aggregation);
    counters_destroy(meter->counters);
    event_list_deinit(&meter->list);
    target_deinit(&meter->target);
    scripted_destroy(meter->machine);
    free(meter);
}
DEFINE_AUTO(meter);

static void meter_open(struct meter *meter, enum aggregation_mode mode) {
    counting_configure(&meter->list, &meter->target, true, false);
    assert_ok(counters_open(&meter->list, &meter->target, (struct counters_options){0}, NULL,
                            &meter->counters));
    aggregation_init(&meter->aggregation, mode);
    aggregation_add_counters(&meter->aggregation, &meter->target, meter->counters);
    totals_init(&meter->totals, &meter->aggregation, &meter->target, false);
}

static struct meter *meter_create(enum scripted_cpu cpu, const char *events,
                                  struct target_options where, enum aggregation_mode mode) {
    struct meter *meter = NEW(struct meter);
    meter->machine = scripted_create(cpu);
    assert_ok(target_init(&meter->target, &meter->machine->kernel, &where, false));
    assert_ok(events ? event_list_parse(&meter->list, &meter->machine->kernel, events)
                     : stat_events_add_basic(&meter->list, &meter->target));
    meter_open(meter, mode);
    return meter;
}

// Advances the event's counters on one CPU or thread, or on ANY.
static void count(struct meter *meter, uint32_t event, int where, uint64_t value,
                  uint64_t enabled_ms, uint64_t running_ms) {
    VEC_EACH (counter, &meter->counters->all) {
        if (counter->event != event ||
            (where != ANY && where != counter->cpu && where != counter->tid))
            continue;
        struct reading *reading = &scripted_event(meter->machine, counter->fd)->reading;
        reading->value += value;
        reading->enabled += enabled_ms * MS;
        reading->running += running_ms * MS;
    }
}

static void end_run(struct meter *meter, uint64_t elapsed_ms) {
    reading_vec after = {0};
    assert_ok(counters_read_all(meter->counters, &after));
    totals_add_run(&meter->totals, meter->counters, &meter->before, &after,
                   (struct run_usage){.elapsed_ns = elapsed_ms * MS});
    vec_free(&meter->before);
    meter->before = after;
}

static void assert_prints(const struct meter *meter, struct stat_style style,
                          const char *expected) {
    AUTO_OUTPUT struct output out = {0};
    stat_print_totals(&out, &style, &meter->totals, "'app'");
    assert_string_equal(output_string(&out), expected);
}

static void default_table(void **state) {
    (void)state;
    AUTO(meter) *meter = meter_create(SCRIPTED_PLAIN, NULL, ONE_THREAD, AGGREGATE_ALL);
    static const uint64_t values[] = {1500 * MS, 30,         0,         6000,   4500000000,
                                      900000000, 4500000000, 600000000, 3000000};
    for (uint32_t event = 0; event < COUNT_OF(values); event++)
        count(meter, event, ANY, values[event], 1500, event == 6 ? 750 : 1500);
    end_run(meter, 2000);
    // clang-format off
    assert_prints(meter, (struct stat_style){.grouped_digits = true},
"\n Performance counter stats for 'app':\n\n"
"          1,500.00 msec task-clock                       #    0.750 CPUs utilized\n"
"                30      context-switches                 #   20.000 /sec\n"
"                 0      cpu-migrations                   #    0.000 /sec\n"
"             6,000      page-faults                      #    4.000 K/sec\n"
"     4,500,000,000      cycles                           #    3.000 GHz\n"
"       900,000,000      stalled-cycles-frontend          #   20.00% frontend cycles idle\n"
"     9,000,000,000      instructions                     #    2.00  insn per cycle           (50.00%)\n"
"                                                         #    0.10  stalled cycles per insn\n"
"       600,000,000      branches                         #  400.000 M/sec\n"
"         3,000,000      branch-misses                    #    0.50% of all branches\n"
"\n       2.000000000 seconds time elapsed\n\n");
    // clang-format on
}

static void absent_counts_are_never_zero(void **state) {
    (void)state;
    AUTO(meter) *meter = meter_create(SCRIPTED_PLAIN, "{stalled-cycles-backend,cs},cycles",
                                      ONE_THREAD, AGGREGATE_ALL);
    count(meter, 1, ANY, 0, 10, 10);
    count(meter, 2, ANY, 0, 10, 0);
    end_run(meter, 10);
    assert_prints(meter, CSV,
                  "<not supported>,,stalled-cycles-backend,0,100.00,,\n"
                  "0,,cs,10000000,100.00,0.000,/sec\n"
                  "<not counted>,,cycles,0,0.00,,\n");
}

static void each_cpu_is_scaled_by_its_own_share(void **state) {
    (void)state;
    AUTO(meter) *meter = meter_create(SCRIPTED_PLAIN, "r1", MACHINE, AGGREGATE_ALL);
    count(meter, 0, 0, 100, 1000, 250); // 400
    count(meter, 0, 1, 100, 1000, 1000);
    count(meter, 0, 2, 50, 1000, 500); // 100
    count(meter, 0, 3, 0, 1000, 0);    // like the others: 200
    end_run(meter, 1000);
    assert_prints(meter, CSV, "800,,r1,1750000000,43.75,200.000,/sec\n");
}

// Enabled over running would give 4,000 and 1,333 cycles.
static void time_on_another_kind_of_core_is_not_multiplexing(void **state) {
    (void)state;
    AUTO(meter) *meter =
        meter_create(SCRIPTED_HYBRID, "cycles,instructions", ONE_THREAD, AGGREGATE_ALL);
    count(meter, 4, 0, 0, 4, 1);
    count(meter, 4, 1, 0, 4, 2);
    count(meter, 4, 3, 0, 4, 1);
    count(meter, 0, ANY, 1000, 4, 1);
    count(meter, 1, ANY, 1000, 4, 3);
    count(meter, 2, ANY, 500, 4, 1);
    count(meter, 3, ANY, 1000, 4, 1);
    end_run(meter, 4);
    assert_prints(meter, CSV,
                  "1000,,cpu_atom/cycles/,1000000,100.00,0.001,GHz\n"
                  "1000,,cpu_core/cycles/,3000000,100.00,0.000,GHz\n"
                  "500,,cpu_atom/instructions/,1000000,100.00,0.50,insn per cycle\n"
                  "3000,,cpu_core/instructions/,1000000,33.33,3.00,insn per cycle\n");
}

static void time_on_other_cpus_is_not_multiplexing(void **state) {
    (void)state;
    AUTO(meter) *meter =
        meter_create(SCRIPTED_PLAIN, "faults,r1",
                     (struct target_options){.tids = "100", .cpus = "1"}, AGGREGATE_ALL);
    count(meter, 0, ANY, 10, 8000, 2000);
    count(meter, 1, ANY, 10, 8000, 1000);
    count(meter, 2, ANY, 0, 8000, 2000);
    end_run(meter, 8000);
    assert_prints(meter, CSV,
                  "10,,faults,2000000000,100.00,5.000,/sec\n"
                  "20,,r1,1000000000,50.00,10.000,/sec\n");
}

static void ratios_need_the_same_modes(void **state) {
    (void)state;
    AUTO(meter) *meter =
        meter_create(SCRIPTED_PLAIN, "LLC-loads:k,LLC-loads:u,LLC-load-misses:u,LLC-load-misses",
                     ONE_THREAD, AGGREGATE_ALL);
    for (uint32_t event = 0; event < 4; event++)
        count(meter, event, ANY, 80 >> event, 1000, 1000);
    end_run(meter, 1000);
    assert_prints(meter, CSV,
                  "80,,LLC-loads:k,1000000000,100.00,80.000,/sec\n"
                  "40,,LLC-loads:u,1000000000,100.00,40.000,/sec\n"
                  "20,,LLC-load-misses:u,1000000000,100.00,50.00,of all LL-cache accesses\n"
                  "10,,LLC-load-misses,1000000000,100.00,10.000,/sec\n");
}

static void mean_and_spread(void **state) {
    (void)state;
    AUTO(meter) *meter = meter_create(SCRIPTED_PLAIN, "cs", ONE_THREAD, AGGREGATE_ALL);
    for (uint64_t value = 90; value <= 110; value += 10) {
        count(meter, 0, ANY, value, 1000, 1000);
        end_run(meter, value * 10);
    }
    assert_true(fabs(average_error(&meter->totals.elapsed) - 1e8 / sqrt(3)) < 1);
    assert_prints(meter, (struct stat_style){.json = true, .spread = true},
                  "{\"counter-value\":\"100.000000\",\"unit\":\"\",\"event\":\"cs\","
                  "\"variance\":5.77,\"event-runtime\":1000000000,\"pcnt-running\":100.00,"
                  "\"metric-value\":100.000000,\"metric-unit\":\"/sec\"}\n");
}

static void sockets_and_units(void **state) {
    (void)state;
    AUTO(meter) *meter =
        meter_create(SCRIPTED_PLAIN, "cs,power/energy-pkg/", MACHINE, AGGREGATE_SOCKET);
    count(meter, 0, ANY, 1, 2000, 2000);
    count(meter, 1, ANY, 40000000000, 2000, 2000);
    end_run(meter, 2000);
    assert_prints(meter, CSV,
                  "S0,2,2,,cs,4000000000,100.00,0.500,/sec\n"
                  "S0,1,10.00,Joules,power/energy-pkg/,2000000000,100.00,5.000,/sec\n"
                  "S1,2,2,,cs,4000000000,100.00,0.500,/sec\n"
                  "S1,1,10.00,Joules,power/energy-pkg/,2000000000,100.00,5.000,/sec\n");
}

static void names_of_threads_stay_text(void **state) {
    (void)state;
    AUTO(meter) *meter = meter_create(SCRIPTED_PLAIN, "cs", (struct target_options){.pids = "100"},
                                      AGGREGATE_THREAD);
    count(meter, 0, 100, 1, 1000, 1000);
    count(meter, 0, 101, 2, 1000, 1000);
    end_run(meter, 1000);
    assert_prints(meter, CSV,
                  "\"'=worker,\"\"1\"\"-101\",2,,cs,1000000000,100.00,2.000,/sec\n"
                  "app-100,1,,cs,1000000000,100.00,1.000,/sec\n");
}

// Counts with --topdown on a CPU that lists these five events, of which each counts its value.
static void assert_topdown(const char *const names[5], const uint64_t values[5]) {
    AUTO(meter) *meter = NEW(struct meter);
    meter->machine = scripted_create(SCRIPTED_PLAIN);
    meter->machine->counters = 5;
    const struct kernel *kernel = &meter->machine->kernel;
    assert_ok(target_init(&meter->target, kernel, &ONE_THREAD, false));
    assert_true(error_discard(stat_events_add_topdown(&meter->list, kernel, false)));
    for (int i = 0; i < 5; i++) {
        AUTO_FREE char *path = str_format(PMU_FOLDER "/cpu/events/%s", names[i]);
        AUTO_FREE char *terms = str_format("event=0,umask=%d", i + 1);
        scripted_write(meter->machine, path, terms);
    }
    assert_ok(stat_events_add_topdown(&meter->list, kernel, false));
    meter_open(meter, AGGREGATE_ALL);
    for (uint32_t event = 0; event < 5; event++)
        count(meter, event, ANY, values[event], 1000, 1000);
    end_run(meter, 1000);
    AUTO_OUTPUT struct output out = {0};
    stat_print_totals(&out, &CSV, &meter->totals, "'app'");
    static const char *const wanted[] = {"40.00,retiring", "10.00,bad speculation",
                                         "20.00,frontend bound", "30.00,backend bound"};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (!strstr(output_string(&out), wanted[i]))
            fail_msg("no %s in %s", wanted[i], output_string(&out));
}

static void topdown_on_new_and_old_cores(void **state) {
    (void)state;
    assert_topdown((const char *[]){"slots", "topdown-retiring", "topdown-bad-spec",
                                    "topdown-fe-bound", "topdown-be-bound"},
                   (uint64_t[]){1000, 400, 100, 200, 300});
    assert_topdown((const char *[]){"topdown-total-slots", "topdown-slots-retired",
                                    "topdown-slots-issued", "topdown-fetch-bubbles",
                                    "topdown-recovery-bubbles"},
                   (uint64_t[]){1000, 400, 470, 200, 30});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(default_table),
        cmocka_unit_test(absent_counts_are_never_zero),
        cmocka_unit_test(each_cpu_is_scaled_by_its_own_share),
        cmocka_unit_test(time_on_another_kind_of_core_is_not_multiplexing),
        cmocka_unit_test(time_on_other_cpus_is_not_multiplexing),
        cmocka_unit_test(ratios_need_the_same_modes),
        cmocka_unit_test(mean_and_spread),
        cmocka_unit_test(topdown_on_new_and_old_cores),
        cmocka_unit_test(sockets_and_units),
        cmocka_unit_test(names_of_threads_stay_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
