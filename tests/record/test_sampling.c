// What cannot be recorded without hardware counters, and the text of /proc/PID/maps.
#include <sys/mman.h>

#include "record/proc_snapshot.h"
#include "record/source/perf/sampler.h"
#include "support/check.h"

static const struct target command = {.kernel = &real_kernel, .kind = TARGET_COMMAND};

static struct error *configure_cycles(struct sampling_options options,
                                      struct perf_event_attr *attr) {
    const struct event_spec *spec =
        event_list_add(&options.events, "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    bool unwinds;
    struct error *error = sampling_configure(&options, &command, NULL, &unwinds);
    *attr = spec->event.attr;
    event_list_deinit(&options.events);
    return error;
}

static void asks_for_branches(void **state) {
    (void)state;
    struct sampling_options options = {0};
    struct perf_event_attr attr;
    assert_ok(branch_filter_parse("u", &options.branches));
    assert_ok(configure_cycles(options, &attr));
    assert_true(attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
    assert_int_equal(attr.branch_sample_type, PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY);

    options.call_graph.mode = CALL_GRAPH_LBR;
    assert_error_contains(configure_cycles(options, &attr), "-b or -j");
    options.branches = 0;
    assert_ok(configure_cycles(options, &attr));
    assert_true(attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
    assert_error_contains(branch_filter_parse("any_cal", &options.branches), "any_call");
}

// The descriptor is an index into the readings.
static ssize_t read_scripted(void *readings, int fd, void *buffer, size_t size) {
    (void)size;
    memcpy(buffer, (const struct reading *)readings + fd, sizeof(struct reading));
    return sizeof(struct reading);
}

// One task, or the whole machine, on two CPUs that were each enabled for 1000 ns.
static char *note_after(uint64_t running_on_0, uint64_t running_on_1, int32_t tid) {
    struct reading readings[] = {{1, 1000, running_on_0, 0}, {1, 1000, running_on_1, 0}};
    struct kernel kernel = {.read = read_scripted, .context = readings};
    AUTO_EVENT_LIST struct event_list list = {0};
    event_list_add(&list, "cycles", PERF_TYPE_HARDWARE, 0)->event.attr.read_format =
        PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    struct counter two[] = {{.fd = 0, .cpu = 0, .tid = tid}, {.fd = 1, .cpu = 1, .tid = tid}};
    AUTO(notes) *notes = notes_create();
    counters_note_multiplexing(
        &(struct counters){.kernel = &kernel, .list = &list, .all = {.items = two, .count = 2}},
        notes);
    const char *note = notes_take(notes);
    return str_copy(note ? note : "");
}

static void warns_of_multiplexing_but_not_of_migration(void **state) {
    (void)state;
    AUTO_FREE char *migrated = note_after(250, 750, 42);
    AUTO_FREE char *multiplexed = note_after(100, 400, 42);
    AUTO_FREE char *machine = note_after(250, 250, -1);
    assert_string_equal(migrated, "");
    assert_non_null(strstr(multiplexed, "cycles was multiplexed: it counted 50%"));
    assert_non_null(strstr(machine, "25%"));
}

static void reads_lines_of_maps(void **state) {
    (void)state;
    struct mmap_record mapping;
    char file[] = "7f00-9f00 r-xp 00001000 fe:01 1234       /opt/my app/new\\012line";
    assert_true(parse_maps_line(file, &mapping));
    assert_string_equal(mapping.path, "/opt/my app/new\nline");
    assert_int_equal(mapping.length, 0x2000);
    assert_int_equal(mapping.offset, 0x1000);
    assert_int_equal(mapping.inode, 1234);
    assert_int_equal(mapping.prot, PROT_READ | PROT_EXEC);

    char named[] = "1000-2000 rwxp 00000000 00:00 0 [anon:jit]", bare[] = "1-2 rwxp 0 00:00 0";
    assert_true(parse_maps_line(named, &mapping));
    assert_string_equal(mapping.path, "//anon");
    assert_true(parse_maps_line(bare, &mapping));
    assert_string_equal(mapping.path, "//anon");
    char cut[] = "1000-2000 r-";
    assert_false(parse_maps_line(cut, &mapping));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asks_for_branches),
        cmocka_unit_test(warns_of_multiplexing_but_not_of_migration),
        cmocka_unit_test(reads_lines_of_maps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
