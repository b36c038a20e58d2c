// From the text after -e to attrs.
#include <errno.h>
#include <linux/hw_breakpoint.h>

#include "base/text.h"
#include "events/listing.h"
#include "events/syntax/parser.h"
#include "events/tracepoints.h"
#include "events/vendor.h"
#include "support/check.h"
#include "support/scripted_kernel.h"

#define ATOM ((uint64_t)SCRIPTED_ATOM_TYPE << 32)

static struct event_list parse(enum scripted_cpu cpu, const char *text) {
    AUTO(scripted) *machine = scripted_create(cpu);
    struct event_list list = {0};
    assert_ok(event_list_parse(&list, &machine->kernel, text));
    return list;
}

// Names, with the members of a group joined to their leader by '+'.
static void assert_names(enum scripted_cpu cpu, const char *text, const char *expected) {
    AUTO_EVENT_LIST struct event_list list = parse(cpu, text);
    AUTO_OUTPUT struct output names = {0};
    VEC_EACH (spec, &list.specs)
        output_printf(&names, "%c%s", event_spec_leads(*spec) ? ' ' : '+', (*spec)->event.name);
    assert_string_equal(output_string(&names) + 1, expected);
}

static struct perf_event_attr attr_of(enum scripted_cpu cpu, const char *text) {
    AUTO_EVENT_LIST struct event_list list = parse(cpu, text);
    return (*vec_last(&list.specs))->event.attr;
}

static void codes(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint32_t type;
        uint64_t config;
    } cases[] = {{"cpu-cycles", PERF_TYPE_HARDWARE, 0},
                 {"branch-misses", PERF_TYPE_HARDWARE, 5},
                 {" cs ", PERF_TYPE_SOFTWARE, 3},
                 {"L1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000},
                 {"dtlb-write-miss", PERF_TYPE_HW_CACHE, 0x10103},
                 {"LLC-prefetches", PERF_TYPE_HW_CACHE, 0x202},
                 {"r1a8", PERF_TYPE_RAW, 0x1a8},
                 {"cpu/r0x1a8/", PERF_TYPE_RAW, 0x1a8},
                 {"cpu/event=0x3c,umask=1,edge/", PERF_TYPE_RAW, 0x4013c},
                 {"cpu/event=0x28f/", PERF_TYPE_RAW, 0x20000008f},
                 {"cpu/instructions/", PERF_TYPE_HARDWARE, 1},
                 {"mem-loads", PERF_TYPE_RAW, 0x1cd},
                 {"uncore_imc_1/rank,event=7/", 21, 7},
                 {"sched:sched_wakeup", PERF_TYPE_TRACEPOINT, 301}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct perf_event_attr attr = attr_of(SCRIPTED_PLAIN, cases[i].text);
        assert_int_equal(attr.type, cases[i].type);
        assert_int_equal(attr.config, cases[i].config);
    }
}

static void modifiers(void **state) {
    (void)state;
    struct perf_event_attr attr = attr_of(SCRIPTED_PLAIN, "cycles:uppD");
    assert_true(attr.exclude_kernel && attr.exclude_hv && !attr.exclude_user && attr.pinned);
    assert_int_equal(attr.precise_ip, 2);
    attr = attr_of(SCRIPTED_PLAIN, "cpu/event=1/kH");
    assert_true(attr.exclude_user && !attr.exclude_kernel && attr.exclude_guest);
    attr = attr_of(SCRIPTED_PLAIN, "{cycles,branches:k}:uD");
    assert_true(!attr.exclude_user && !attr.exclude_kernel && attr.exclude_hv && !attr.pinned);
}

static void terms(void **state) {
    (void)state;
    assert_int_equal(attr_of(SCRIPTED_PLAIN, "cpu/mem-loads/").config1, 3);
    assert_int_equal(attr_of(SCRIPTED_PLAIN, "cpu/ldlat=30,mem-loads/").config1, 30);
    struct perf_event_attr attr = attr_of(SCRIPTED_PLAIN, "cpu-clock/freq=99,max-stack=9/");
    assert_true(attr.freq && attr.sample_freq == 99 && attr.sample_max_stack == 9);
    assert_names(SCRIPTED_PLAIN, "cpu/event=1,name='a,b/c'/u,cs", "a,b/c cs");
    AUTO_EVENT_LIST struct event_list list = parse(SCRIPTED_PLAIN, "power/energy-pkg/");
    const struct event_spec *energy = list.specs.items[0];
    assert_string_equal(energy->unit, "Joules");
    assert_true(energy->uncore && energy->scale == 2.5e-10 && energy->cpus.count == 2);
}

static void breakpoints(void **state) {
    (void)state;
    struct perf_event_attr attr = attr_of(SCRIPTED_NO_COUNTERS, "mem:0x1000/8:w:u");
    assert_true(attr.type == PERF_TYPE_BREAKPOINT && attr.bp_addr == 0x1000 && attr.bp_len == 8);
    assert_true(attr.bp_type == HW_BREAKPOINT_W && attr.exclude_kernel);
    attr = attr_of(SCRIPTED_NO_COUNTERS, "mem:4096");
    assert_true(attr.bp_type == HW_BREAKPOINT_RW && attr.bp_len == 4);
}

static void one_name_for_several_events(void **state) {
    (void)state;
    assert_names(SCRIPTED_PLAIN, "{cycles,instructions}:u,cs", "cycles:u+instructions:u cs");
    assert_names(SCRIPTED_PLAIN, "imc/reads/", "uncore_imc_0/reads/ uncore_imc_1/reads/");
    assert_names(SCRIPTED_PLAIN, "sched:*:k", "sched:sched_switch:k sched:sched_wakeup:k");
    assert_names(SCRIPTED_PLAIN, "*:soft*", "irq:softirq_entry");
}

static void hybrid_cpu(void **state) {
    (void)state;
    assert_names(SCRIPTED_HYBRID, "cycles:u,slots", "cpu_atom/cycles/u cpu_core/cycles/u slots");
    assert_names(SCRIPTED_HYBRID, "{cycles,cs,branches}",
                 "cpu_atom/cycles/+cs+cpu_atom/branches/ cpu_core/cycles/+cs+cpu_core/branches/");
    assert_names(SCRIPTED_HYBRID, "cpu/event=1/", "cpu_atom/event=1/ cpu_core/event=1/");
    assert_int_equal(attr_of(SCRIPTED_HYBRID, "cpu_atom/instructions/").config, ATOM | 1);
    AUTO_EVENT_LIST struct event_list list = parse(SCRIPTED_HYBRID, "r10");
    assert_int_equal(list.specs.items[0]->event.attr.type, SCRIPTED_ATOM_TYPE);
    assert_int_equal(list.specs.items[1]->event.attr.type, PERF_TYPE_RAW);
}

static void mistakes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"cylces", "did you mean 'cycles'"},
        {"sched:sched_swich", "did you mean 'sched:sched_switch'"},
        {"powr/energy-pkg/", "did you mean 'power'"},
        {"cpu/umsk=1/", "did you mean 'umask'"},
        {"iTLB-stores", "unknown event"},
        {"cycles:z", "unknown modifier 'z'"},
        {"cycles:pppp", "highest precision"},
        {"cpu/umask=256/", "largest value is 0xff"},
        {"cpu/event=x/", "not a whole number"},
        {"cycles/period=0/", "from 1"},
        {"imc/rank/", "needs a value for 'event'"},
        {"cpu/event=1", "closing '/'"},
        {"{cs,faults", "closing '}'"},
        {"{cs,{faults}}", "name is missing"},
        {"cs,", "missing at the end"},
        {"", "missing at the end"},
        {"cs faults", "put commas"},
        {"mem:here", "mem:ADDRESS"},
        {"mem:0x10:wx", "not both"}};
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    AUTO_EVENT_LIST struct event_list list = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_error_contains(event_list_parse(&list, &machine->kernel, cases[i][0]), cases[i][1]);
        assert_int_equal(list.specs.count, 0);
    }
    AUTO_OUTPUT struct output many = {0};
    for (int i = 0; i <= EVENT_LIMIT; i++)
        output_str(&many, ",cs");
    assert_error_contains(event_list_parse(&list, &machine->kernel, output_string(&many) + 1),
                          "limit of 4096");
}

static void tracefs_out_of_reach(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_NO_COUNTERS);
    AUTO_EVENT_LIST struct event_list list = {0};
    scripted_write(machine, "/sys/kernel/tracing/events/sched/sched_switch/id", "")->errnum =
        EACCES;
    assert_error_contains(event_list_parse(&list, &machine->kernel, "sched:sched_switch"),
                          "sudo mount -o remount,mode=755");
    scripted_write(machine, "/proc/self/mounts", "proc /proc proc rw 0 0");
    assert_error_contains(event_list_parse(&list, &machine->kernel, "sched:sched_switch"),
                          "sudo mount -t tracefs");
}

static void formats_of_tracepoints(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    AUTO_EVENT_LIST struct event_list list = parse(SCRIPTED_PLAIN, "cycles");
    AUTO_OUTPUT struct output data = {0};
    assert_ok(tracing_data_write(&machine->kernel, &list, &data));
    assert_int_equal(data.size, 0);
    assert_ok(event_list_parse(&list, &machine->kernel, "tracepoint/config=300/"));
    assert_ok(tracing_data_write(&machine->kernel, &list, &data));
    assert_memory_equal(data.data + 3, "tracing0.6", 11);
    assert_non_null(memmem(data.data, data.size, "next_pid", strlen("next_pid")));
    AUTO_FREE char *fields = tracepoint_fields(&machine->kernel, "sched:sched_switch");
    assert_string_equal(fields, "pid_t next_pid");
}

// libpfm4 can be told which CPU to assume. The codes are those of Intel's manual.
static void vendor_names(void **state) {
    (void)state;
#ifndef __x86_64__
    skip_inapplicable("libpfm4 knows only the CPUs of its own architecture");
#endif
    struct vendor_code code;
    bool found;
    if (error_discard(vendor_event_find("inst_retired.any_p", &code, &found)) || !found)
        skip();
    assert_int_equal(attr_of(SCRIPTED_PLAIN, "mem_load_retired.l3_miss").config & 0xffff, 0x20d1);
    struct perf_event_attr attr = attr_of(SCRIPTED_PLAIN, "MEM_LOAD_RETIRED:L1_HIT:u");
    assert_true(attr.type == PERF_TYPE_RAW && attr.exclude_kernel);
    assert_int_equal(attr.config & 0xffff, 0x01d1);
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    AUTO_EVENT_LIST struct event_list list = {0};
    assert_error_contains(event_list_parse(&list, &machine->kernel, "mem_load_retired.l3_mis"),
                          "did you mean 'mem_load_retired.l3_miss'");
}

static void assert_listed(enum scripted_cpu cpu, const char *pattern, const char *expected) {
    AUTO(scripted) *machine = scripted_create(cpu);
    AUTO_LISTING struct listing listing = {0};
    listing_fill(&listing, &machine->kernel, &(string_vec){&pattern, 1, 1}, false, NULL);
    AUTO_OUTPUT struct output names = {0};
    VEC_EACH (entry, &listing.entries)
        output_printf(&names, "%s ", entry->name);
    assert_string_equal(output_string(&names), expected);
}

static void list_shows_only_what_opens(void **state) {
    (void)state;
    assert_listed(SCRIPTED_NO_COUNTERS, "hw", "");
    assert_listed(SCRIPTED_PLAIN, "stalled-cycles",
                  "stalled-cycles-frontend cpu/stalled-cycles-frontend/ ");
    assert_listed(SCRIPTED_PLAIN, "POWER/e*", "power/energy-pkg/ ");
    assert_listed(SCRIPTED_HYBRID, "*/slots/", "cpu_core/slots/ ");
    assert_listed(SCRIPTED_HYBRID, "tracepoint",
                  "irq:softirq_entry sched:sched_switch sched:sched_wakeup ");
}

int main(void) {
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(codes),
                                       cmocka_unit_test(modifiers),
                                       cmocka_unit_test(terms),
                                       cmocka_unit_test(breakpoints),
                                       cmocka_unit_test(one_name_for_several_events),
                                       cmocka_unit_test(hybrid_cpu),
                                       cmocka_unit_test(mistakes),
                                       cmocka_unit_test(tracefs_out_of_reach),
                                       cmocka_unit_test(formats_of_tracepoints),
                                       cmocka_unit_test(vendor_names),
                                       cmocka_unit_test(list_shows_only_what_opens)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
