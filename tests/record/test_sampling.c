// What cannot be recorded without hardware counters, and the text of /proc/PID/maps.
#include <sys/mman.h>

#include "events/syntax/parser.h"
#include "perfdata/read/decode.h"
#include "record/proc_snapshot.h"
#include "record/source/perf/sampler.h"
#include "support/check.h"
#include "support/scripted_kernel.h"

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

static unsigned default_precision(enum call_graph_mode mode) {
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    AUTO_TARGET struct target target = {0};
    assert_ok(target_init(&target, &machine->kernel, &(struct target_options){0}, true));
    target_set_command(&target, SCRIPTED_PID);
    struct sampling_options options = {.call_graph.mode = mode};
    struct sampler sampler = {0};
    bool unwinds;
    assert_ok(sampling_configure(&options, &target, NULL, &unwinds));
    assert_ok(sampler_open(&sampler, &options, &target, NULL));
    unsigned precision = sampler.header.events.items[0]->attr.precise_ip;
    sampler_deinit(&sampler);
    event_list_deinit(&options.events);
    return precision;
}

static void default_event_is_not_precise_beside_stack_copies(void **state) {
    (void)state;
    assert_true(default_precision(CALL_GRAPH_NONE) > 0);
    assert_true(default_precision(CALL_GRAPH_FP) > 0);
    assert_int_equal(default_precision(CALL_GRAPH_AUTO), 0);
    assert_int_equal(default_precision(CALL_GRAPH_DWARF), 0);
}

static void warns_of_precision_that_was_asked_for(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    AUTO_TARGET struct target target = {0};
    assert_ok(target_init(&target, &machine->kernel, &(struct target_options){0}, true));
    target_set_command(&target, SCRIPTED_PID);
    struct sampling_options options = {.call_graph.mode = CALL_GRAPH_AUTO};
    struct sampler sampler = {0};
    AUTO(notes) *notes = notes_create();
    bool unwinds;
    assert_ok(event_list_parse(&options.events, &machine->kernel, "cycles:p"));
    assert_ok(sampling_configure(&options, &target, notes, &unwinds));
    assert_ok(sampler_open(&sampler, &options, &target, notes));
    assert_int_equal(sampler.header.events.items[0]->attr.precise_ip, 1);
    assert_non_null(strstr(notes_take(notes), "some stacks may be wrong"));
    sampler_deinit(&sampler);
    event_list_deinit(&options.events);
}

static void modules_end_where_the_next_begins(void **state) {
    (void)state;
    AUTO(scripted) *machine = scripted_create(SCRIPTED_PLAIN);
    scripted_write(machine, "/proc/modules",
                   "late 32768 0 - Live 0xffffffffc0103000\n"
                   "early 1048576 1 late, Live 0xffffffffc0100000");
    AUTO_OUTPUT struct output records = {0};
    struct perf_event_attr attr = {0};
    proc_snapshot_kernel_at(
        &(struct proc_snapshot){.kernel = &machine->kernel, .attr = &attr, .out = &records},
        "_text", UINT64_C(0xffffffff81000000));
    uint64_t lengths[3];
    size_t count = 0;
    struct record record = {0};
    for (size_t at = 0; at < records.size && count < 3; at += record.size) {
        struct mmap_record mapping;
        decode_record(&(struct header){0}, (const uint8_t *)records.data + at, &record);
        assert_true(record_mmap(&record, &mapping));
        lengths[count++] = mapping.length;
    }
    assert_int_equal(count, 3);
    assert_memory_equal(lengths, ((uint64_t[]){256 << 20, 32768, 0x3000}), sizeof lengths);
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
        cmocka_unit_test(default_event_is_not_precise_beside_stack_copies),
        cmocka_unit_test(warns_of_precision_that_was_asked_for),
        cmocka_unit_test(modules_end_where_the_next_begins),
        cmocka_unit_test(reads_lines_of_maps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
