// Opening events on kernels and CPUs that refuse some of what is asked.
#include <errno.h>
#include <linux/capability.h>
#include <time.h>

#include "base/text.h"
#include "events/open/diagnosis.h"
#include "events/open/refusal.h"
#include "events/syntax/parser.h"
#include "support/check.h"
#include "support/scripted_kernel.h"

#define PROCESS ((struct target_options){.pids = "100"})
#define MACHINE ((struct target_options){.all_cpus = true})

struct trial {
    struct scripted *machine;
    struct event_list list;
    struct counters *counters;
    struct output said;
    struct perf_event_attr like; // what a recorder adds to each event
};

#define TRIAL(cpu) CLEANUP(trial_deinit) struct trial trial = {.machine = scripted_create(cpu)}

static void trial_reset(struct trial *trial) {
    counters_destroy(TAKE(trial->counters));
    event_list_deinit(&trial->list);
    trial->said.size = 0;
}

static void trial_deinit(struct trial *trial) {
    trial_reset(trial);
    scripted_destroy(trial->machine);
    output_deinit(&trial->said);
}

// NULL opens the default event.
static struct error *try_open(struct trial *trial, const char *events,
                              struct target_options where) {
    const struct kernel *kernel = &trial->machine->kernel;
    trial_reset(trial);
    AUTO(notes) *notes = notes_create();
    TRY(events ? event_list_parse(&trial->list, kernel, events)
               : event_list_add_default(&trial->list, kernel, notes));
    VEC_EACH (spec, &trial->list.specs) {
        uint8_t *bytes = (uint8_t *)&(*spec)->event.attr;
        for (size_t i = 0; i < sizeof trial->like; i++)
            bytes[i] |= ((const uint8_t *)&trial->like)[i];
    }
    AUTO_TARGET struct target target;
    TRY(target_init(&target, kernel, &where, false));
    TRY(counters_open(&trial->list, &target, (struct counters_options){0}, notes,
                      &trial->counters));
    for (const char *note; (note = notes_take(notes));)
        output_printf(&trial->said, "%s\n", note);
    return NULL;
}

static const struct event *event_at(const struct trial *trial, size_t index) {
    return &trial->list.specs.items[index]->event;
}

static void assert_said(struct trial *trial, const char *words) {
    if (!strstr(output_string(&trial->said), words))
        fail_msg("expected '%s' in '%s'", words, output_string(&trial->said));
}

static void default_event_is_as_precise_as_it_can_be(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    for (unsigned precision = 0; precision <= 3; precision++) {
        trial.machine->precision = precision;
        assert_ok(try_open(&trial, NULL, PROCESS));
        assert_string_equal(event_at(&trial, 0)->name, "cycles");
        assert_int_equal(event_at(&trial, 0)->attr.precise_ip, precision);
        assert_int_equal(trial.said.size, 0);
    }
    trial.machine->precision = 1;
    assert_error_contains(try_open(&trial, "cycles:pp", PROCESS), "use :P");
}

static void machine_without_counters(void **state) {
    (void)state;
    TRIAL(SCRIPTED_NO_COUNTERS);
    assert_ok(try_open(&trial, NULL, PROCESS));
    assert_string_equal(event_at(&trial, 0)->name, "cpu-clock");
    assert_said(&trial, "no hardware counters");
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "this virtual machine has no");
    scripted_become(trial.machine, 2, 0);
    assert_ok(try_open(&trial, NULL, PROCESS));
    assert_string_equal(event_at(&trial, 0)->name, "cpu-clock:u");
}

static void each_pmu_gets_its_own_cpus(void **state) {
    (void)state;
    TRIAL(SCRIPTED_HYBRID);
    assert_ok(try_open(&trial, NULL, MACHINE));
    assert_int_equal(trial.counters->all.count, 4);
    VEC_EACH (counter, &trial.counters->all)
        assert_string_equal(event_at(&trial, counter->event)->name,
                            counter->cpu < 2 ? "cpu_core/cycles/" : "cpu_atom/cycles/");
    assert_ok(try_open(&trial, "cpu_atom/cycles/", (struct target_options){.cpus = "0"}));
    assert_said(&trial, "none of the chosen CPUs can count cpu_atom/cycles/");
}

static void big_little_without_extended_types(void **state) {
    (void)state;
    TRIAL(SCRIPTED_BIG_LITTLE);
    assert_ok(try_open(&trial, "instructions", PROCESS));
    assert_int_equal(event_at(&trial, 0)->attr.config >> 32, SCRIPTED_ATOM_TYPE);
    assert_int_equal(trial.counters->all.count, 2 * 2);

    trial.machine->release = RELEASE(6, 1);
    assert_ok(try_open(&trial, "{cycles,instructions}", PROCESS));
    assert_int_equal(trial.counters->all.count, 2 * 2 * 4);
    VEC_EACH (counter, &trial.counters->all) {
        const struct event *event = event_at(&trial, counter->event);
        assert_in_range(counter->cpu, 0, 3);
        assert_true(
            str_starts(event->name, counter->cpu < 2 ? "armv8_cortex_a76/" : "armv8_cortex_a55/"));
        assert_int_equal(event->attr.config, counter->event % 2);
    }
    assert_ok(try_open(&trial, NULL, MACHINE));
    assert_string_equal(event_at(&trial, 0)->name, "armv8_cortex_a55/cycles/");
    assert_int_equal(trial.said.size, 0);
}

static void realtime_is_unsafe_in_an_nmi(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    trial.like = (struct perf_event_attr){.use_clockid = true, .clockid = CLOCK_REALTIME};
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "in an NMI");
    assert_ok(try_open(&trial, "cpu-clock", PROCESS));
    trial.like.clockid = CLOCK_THREAD_CPUTIME_ID;
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "cannot stamp samples");
    trial.like.clockid = CLOCK_REALTIME;
    trial.machine->release = RELEASE(4, 0);
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "Linux 4.1");
}

static void sampled_cycles_fall_back_to_the_clock(void **state) {
    (void)state;
    static const char *const names[][2] = {{"cycles", "cpu-clock"},
                                           {"cycles:u", "cpu-clock:u"},
                                           {"cpu-cycles:k", "cpu-clock:k"},
                                           {"cycles:P", "cpu-clock"},
                                           {"cycles:upp", "cpu-clock:u"}};
    TRIAL(SCRIPTED_NO_COUNTERS);
    trial.like.sample_period = 1000;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_ok(try_open(&trial, names[i][0], PROCESS));
        assert_string_equal(event_at(&trial, 0)->name, names[i][1]);
        assert_int_equal(event_at(&trial, 0)->attr.type, PERF_TYPE_SOFTWARE);
        assert_said(&trial, "no hardware counters");
    }
    assert_error_contains(try_open(&trial, "instructions", PROCESS), "has no hardware counters");
}

static void a_tree_has_the_children_that_exist(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    scripted_write(trial.machine, "/proc/200/status", "Name:\tother\nPPid:\t100\nUid:\t0");
    scripted_write(trial.machine, "/proc/50/status", "Name:\tgrandchild\nPPid:\t200");
    scripted_write(trial.machine, "/proc/50/task/50/comm", "grandchild");
    scripted_write(trial.machine, "/proc/60/status", "Name:\tdead\nState:\tZ\nPPid:\t100");
    assert_ok(try_open(&trial, "cs", PROCESS));
    assert_said(&trial, "add --tree");
    struct target_options tree = {.pids = "100", .tree = true};
    assert_ok(try_open(&trial, "cs", tree));
    assert_int_equal(trial.counters->threads.count, 4);
    assert_int_equal(trial.said.size, 0);
    scripted_become(trial.machine, 1, 0);
    assert_ok(try_open(&trial, "cs", tree));
    assert_int_equal(trial.counters->threads.count, 3);
    assert_said(&trial, "belongs to another user");
}

static void cpus_are_found_without_sysfs(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    scripted_write(trial.machine, "/sys/devices/system/cpu/online", "")->errnum = ENOENT;
    scripted_write(trial.machine, "/proc/stat", "cpu  9 9\ncpu0 4 4\ncpu3 5 5\nctxt 7");
    assert_ok(try_open(&trial, "cpu-clock", MACHINE));
    assert_int_equal(trial.counters->all.count, 2);
    assert_int_equal(trial.counters->all.items[1].cpu, 3);
}

static void package_events_open_once_for_each_package(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    assert_ok(try_open(&trial, "power/energy-pkg/", PROCESS));
    assert_int_equal(trial.counters->all.count, 2);
    assert_true(trial.counters->all.items[1].cpu == 2 && trial.counters->all.items[1].tid == -1);
    assert_said(&trial, "counts for the whole machine");
}

static void older_kernels_lose_only_what_they_lack(void **state) {
    (void)state;
    static const int releases[] = {612, 611, 600, 519, 512, 511, 501, 500, 316, 315};
    TRIAL(SCRIPTED_PLAIN);
    trial.like = (struct perf_event_attr){.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_READ |
                                                         PERF_SAMPLE_WEIGHT_STRUCT,
                                          .read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST,
                                          .inherit = true,
                                          .build_id = true,
                                          .ksymbol = true,
                                          .mmap2 = true,
                                          .exclude_guest = true};
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        int release = trial.machine->release = releases[i];
        assert_ok(try_open(&trial, NULL, PROCESS));
        const struct perf_event_attr *attr = &event_at(&trial, 0)->attr;
        assert_int_equal(attr->inherit, release >= RELEASE(6, 12));
        assert_int_equal(!!(attr->read_format & PERF_FORMAT_LOST), release >= RELEASE(6, 0));
        assert_int_equal(attr->build_id, release >= RELEASE(5, 12));
        assert_int_equal(!!(attr->sample_type & PERF_SAMPLE_WEIGHT), release < RELEASE(5, 12));
        assert_int_equal(attr->ksymbol, release >= RELEASE(5, 1));
        assert_int_equal(attr->mmap, release < RELEASE(3, 16));
        assert_true(attr->precise_ip == 2 && attr->exclude_guest && !attr->exclude_kernel);
        assert_int_equal(trial.said.size > 0, release < RELEASE(6, 12));
    }
    assert_said(&trial, "before Linux 6.12");
    assert_said(&trial, "before Linux 3.16");
}

static void what_cannot_be_given_up_is_named(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    trial.machine->release = RELEASE(4, 0);
    trial.like = (struct perf_event_attr){.use_clockid = true, .build_id = true};
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "lacks a choice of clock");
    trial.like = (struct perf_event_attr){.sample_type = PERF_SAMPLE_DATA_PAGE_SIZE};
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "Linux 5.11");
}

static void each_paranoid_level(void **state) {
    (void)state;
    static const struct {
        const char *event;
        bool whole_machine;
        int allowed_up_to;
    } cases[] = {{"cycles", false, 2},
                 {"cycles:k", false, 1},
                 {"cycles", true, 0},
                 {"sched:sched_switch", false, -1},
                 {"sched:sched_switch", true, -1}};
    TRIAL(SCRIPTED_PLAIN);
    trial.like.sample_type = PERF_SAMPLE_RAW;
    for (int level = -1; level <= 4; level++) {
        scripted_become(trial.machine, level, 0);
        for (size_t i = 0; i < COUNT_OF(cases); i++) {
            struct error *error =
                try_open(&trial, cases[i].event, cases[i].whole_machine ? MACHINE : PROCESS);
            AUTO_FREE char *cure =
                str_format("sudo sysctl kernel.perf_event_paranoid=%d", cases[i].allowed_up_to);
            if (level <= cases[i].allowed_up_to)
                assert_ok(error);
            else
                assert_error_contains(error, cure);
        }
    }
}

static void ordinary_user_gets_user_mode(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    scripted_become(trial.machine, 2, 0);
    assert_ok(try_open(&trial, "cycles:p,cpu/event=1/,cs", PROCESS));
    assert_string_equal(event_at(&trial, 0)->name, "cycles:pu");
    assert_string_equal(event_at(&trial, 1)->name, "cpu/event=1/u");
    assert_said(&trial, "only user mode is measured: kernel.perf_event_paranoid is 2");
    assert_said(&trial, "cs:u happens only in the kernel");
    assert_error_contains(try_open(&trial, "cycles", (struct target_options){.pids = "200"}),
                          "belongs to another user");
}

static void capabilities(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    scripted_become(trial.machine, 2, UINT64_C(1) << CAP_PERFMON);
    assert_ok(try_open(&trial, "cycles:k", MACHINE));
    scripted_become(trial.machine, 3, UINT64_C(1) << CAP_PERFMON);
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "paranoid is 3");
    scripted_become(trial.machine, 2, UINT64_MAX);
    trial.machine->perfmon = trial.machine->sys_admin = false;
    scripted_write(trial.machine, "/proc/self/uid_map", "         0       1000          1");
    assert_error_contains(try_open(&trial, "cycles", MACHINE), "user namespace; run on the host");
}

static int deny(struct scripted *machine, const struct perf_event_attr *attr, pid_t tid) {
    (void)machine, (void)attr, (void)tid;
    return EACCES;
}

static void causes_beside_privilege(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    trial.machine->on_open = deny;
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "a security module");
    trial.machine->blocked = ENOSYS;
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "CONFIG_PERF_EVENTS");
    trial.machine->blocked = EPERM;
    scripted_write(trial.machine, "/proc/self/status", "Name:\tassay\nSeccomp:\t2");
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "a seccomp filter");
    trial.machine->blocked = EMFILE;
    assert_error_contains(try_open(&trial, "cycles", PROCESS), "limit on open files");
    assert_error_contains(refusal_of_ring(&trial.machine->kernel, 4, 1 << 20, EPERM),
                          "sudo sysctl kernel.perf_event_mlock_kb=");
}

static void hidden_kernel_addresses(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    scripted_write(machine, "/proc/sys/kernel/kptr_restrict", "1");
    assert_ok(refusal_of_kernel_symbols(&machine->kernel));
    scripted_become(machine, 1, 0);
    assert_error_contains(refusal_of_kernel_symbols(&machine->kernel), "kptr_restrict=0");
    scripted_write(machine, "/proc/sys/kernel/kptr_restrict", "0");
    assert_ok(refusal_of_kernel_symbols(&machine->kernel));
}

static void group_that_does_not_fit(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    assert_error_contains(try_open(&trial, "{r1,r2,r3,r4,r5}", MACHINE), "r4 does not fit");
    assert_ok(try_open(&trial, "{r1,r2,r3,r4,r5}:W", MACHINE));
    assert_int_equal(event_at(&trial, 0)->group_size, 3);
    assert_int_equal(event_at(&trial, 4)->group_leader, 3);
    assert_int_equal(trial.counters->all.count, 20);
    assert_said(&trial, "split before r4");
}

static void frequency_is_lowered_to_the_limit(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    assert_ok(try_open(&trial, "cycles/freq=25000/", PROCESS));
    assert_int_equal(event_at(&trial, 0)->attr.sample_freq, 10000);
    assert_said(&trial, "perf_event_max_sample_rate=25000");
}

// While thread 100 is being attached to, 102 is born and 101 ends.
static int come_and_go(struct scripted *machine, const struct perf_event_attr *attr, pid_t tid) {
    (void)attr;
    scripted_write(machine, "/proc/100/task/102/comm", "late");
    return tid == 101 ? ESRCH : 0;
}

static void threads_come_and_go_while_attaching(void **state) {
    (void)state;
    TRIAL(SCRIPTED_PLAIN);
    trial.machine->on_open = come_and_go;
    trial.like.inherit = true;
    assert_ok(try_open(&trial, "cycles", PROCESS));
    assert_int_equal(trial.counters->all.count, 2);
    assert_int_equal(trial.counters->all.items[1].tid, 102);
    // The first event on 100 was closed, which took it from any thread that had inherited it.
    assert_true(trial.machine->events.items[0].tid == 100 && trial.machine->events.items[0].closed);
}

static void assert_possible(const struct scripted *machine, const char *expected) {
    AUTO_DIAGNOSIS struct diagnosis diagnosis;
    diagnosis_init(&diagnosis, &machine->kernel);
    AUTO_OUTPUT struct output keys = {0};
    VEC_EACH (finding, &diagnosis.findings)
        if (!finding->obstacle)
            output_printf(&keys, "%s ", finding->key);
    assert_string_equal(output_string(&keys), expected);
}

static void doctor(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_NO_COUNTERS);
    machine->release = RELEASE(6, 1);
    scripted_become(machine, 3, 0);
    assert_possible(machine, "");
    scripted_become(machine, 2, 0);
    assert_possible(machine, "own_programs breakpoints ");
    scripted_become(machine, 0, 0);
    assert_possible(machine, "own_programs kernel_mode kernel_symbols whole_machine breakpoints ");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(default_event_is_as_precise_as_it_can_be),
                                       cmocka_unit_test(machine_without_counters),
                                       cmocka_unit_test(each_pmu_gets_its_own_cpus),
                                       cmocka_unit_test(big_little_without_extended_types),
                                       cmocka_unit_test(realtime_is_unsafe_in_an_nmi),
                                       cmocka_unit_test(sampled_cycles_fall_back_to_the_clock),
                                       cmocka_unit_test(a_tree_has_the_children_that_exist),
                                       cmocka_unit_test(cpus_are_found_without_sysfs),
                                       cmocka_unit_test(package_events_open_once_for_each_package),
                                       cmocka_unit_test(older_kernels_lose_only_what_they_lack),
                                       cmocka_unit_test(what_cannot_be_given_up_is_named),
                                       cmocka_unit_test(each_paranoid_level),
                                       cmocka_unit_test(ordinary_user_gets_user_mode),
                                       cmocka_unit_test(capabilities),
                                       cmocka_unit_test(causes_beside_privilege),
                                       cmocka_unit_test(hidden_kernel_addresses),
                                       cmocka_unit_test(group_that_does_not_fit),
                                       cmocka_unit_test(frequency_is_lowered_to_the_limit),
                                       cmocka_unit_test(threads_come_and_go_while_attaching),
                                       cmocka_unit_test(doctor)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
