// The readings of counters and the sizes of ring buffers, on machines that are not this one.
#include <linux/capability.h>
#include <unistd.h>

#include "events/syntax/parser.h"
#include "perfdata/read/decode.h"
#include "record/rotate/reading_rebase.h"
#include "record/source/perf/accounting.h"
#include "record/source/perf/sampler.h"
#include "support/check.h"
#include "support/scripted_kernel.h"

// A command on four CPUs.
struct rig {
    struct scripted *machine;
    struct target target;
    struct sampling_options options;
    struct sampler sampler;
    struct drain drain;
    struct accounting accounting;
    struct notes *notes;
};

#define AUTO_RIG CLEANUP(rig_deinit)

static void rig_deinit(struct rig *rig) {
    accounting_deinit(&rig->accounting);
    drain_deinit(&rig->drain);
    sampler_deinit(&rig->sampler);
    event_list_deinit(&rig->options.events);
    target_deinit(&rig->target);
    scripted_destroy(rig->machine);
    notes_destroy(rig->notes);
}

static ssize_t read_all_fields(void *machine, int fd, void *buffer, size_t size) {
    const struct scripted_event *event = scripted_event(machine, fd);
    uint64_t words[5] = {event->reading.value, event->reading.enabled, event->reading.running};
    words[event->attr.read_format & PERF_FORMAT_ID ? 4 : 3] = event->reading.lost;
    assert_true(size >= sizeof words);
    memcpy(buffer, words, sizeof words);
    return sizeof words;
}

static void configure(struct rig *rig, enum scripted_cpu cpu, const char *events) {
    rig->machine = scripted_create(cpu);
    rig->machine->kernel.read = read_all_fields;
    rig->notes = notes_create();
    assert_ok(target_init(&rig->target, &rig->machine->kernel, &(struct target_options){0}, true));
    target_set_command(&rig->target, SCRIPTED_PID);
    assert_ok(event_list_parse(&rig->options.events, &rig->machine->kernel, events));
    bool unwinds;
    assert_ok(sampling_configure(&rig->options, &rig->target, NULL, &unwinds));
}

static void open_rig(struct rig *rig, enum scripted_cpu cpu, const char *events) {
    configure(rig, cpu, events);
    assert_ok(sampler_open(&rig->sampler, &rig->options, &rig->target, NULL));
    rig->drain.header = &rig->sampler.header;
    rig->accounting = accounting_of(rig->sampler.counters, rig->sampler.tracker, false);
}

// The task runs on one CPU, where the enabled events get their counters for part of the time and
// count 3 a nanosecond.
static void run(struct rig *rig, int cpu, uint64_t ns, uint64_t counting_ns, bool enabled) {
    VEC_EACH (event, &rig->machine->events) {
        bool is_tracker = event->attr.task;
        uint64_t running = event->cpu != cpu ? 0 : is_tracker ? ns : counting_ns;
        if (!is_tracker && !enabled)
            continue;
        event->reading.enabled += ns;
        event->reading.running += running;
        event->reading.value += 3 * running;
    }
    readings_update(&rig->accounting.readings);
}

static void assert_reading(struct counter_reading reading, uint64_t value, uint64_t possible_ns,
                           uint64_t running_ns) {
    assert_int_equal(reading.value, value);
    assert_int_equal(reading.possible_ns, possible_ns);
    assert_int_equal(reading.running_ns, running_ns);
}

static struct counter_reading total(const struct rig *rig, size_t event) {
    return rig->accounting.readings.events.items[event].total;
}

static void migration_is_not_multiplexing(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    open_rig(&rig, SCRIPTED_PLAIN, "cycles");
    run(&rig, 0, 250, 250, true);
    run(&rig, 3, 750, 750, true);
    assert_reading(total(&rig, 0), 3000, 1000, 1000);
    readings_note_multiplexing(&rig.accounting.readings, rig.notes);
    assert_null(notes_take(rig.notes));

    run(&rig, 1, 1000, 0, true);
    assert_reading(total(&rig, 0), 3000, 2000, 1000);
    readings_note_multiplexing(&rig.accounting.readings, rig.notes);
    assert_non_null(strstr(notes_take(rig.notes), "cycles was multiplexed: it counted 50%"));
}

static void other_kind_of_core_and_pauses_are_left_out(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    open_rig(&rig, SCRIPTED_HYBRID, "cpu_core/cycles/,cpu_atom/cycles/");
    run(&rig, 0, 1000, 500, true);
    run(&rig, 0, 7000, 0, false);
    run(&rig, 2, 400, 400, true);
    assert_reading(total(&rig, 0), 1500, 1000, 500);
    assert_reading(total(&rig, 1), 1200, 400, 400);
}

// By event, from what the drain has gathered; then the lost mappings.
static void count_losses(const struct rig *rig, uint64_t lost[3]) {
    const struct output *records = &rig->drain.sample_records;
    struct record record = {0};
    for (size_t at = 0; at < records->size; at += record.size) {
        decode_record(&rig->sampler.header, (const uint8_t *)records->data + at, &record);
        uint64_t count;
        if (record.type != PERF_RECORD_READ && record_lost(&record, &count))
            lost[record.misc & MISC_LOST_SIDE_BAND ? 2 : record.event->index] += count;
    }
}

static void each_loss_is_told_once_as_its_events(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    open_rig(&rig, SCRIPTED_PLAIN, "cycles,instructions");
    VEC_EACH (event, &rig.machine->events)
        event->reading.lost = event->attr.task                                   ? 100
                              : event->attr.config == PERF_COUNT_HW_INSTRUCTIONS ? 5
                                                                                 : 0;
    rig.drain.lost_samples = 12;
    rig.drain.lost_side_band = 30;
    accounting_add_when_due(&rig.accounting, &rig.drain, 1);
    accounting_finish(&rig.accounting, &rig.drain, 2, NULL);
    uint64_t lost[3] = {0};
    count_losses(&rig, lost);
    assert_memory_equal(lost, ((uint64_t[]){0, 20, 400}), sizeof lost);
}

static struct counter_reading reading_in(const struct rig *rig, const void *bytes) {
    struct record record = {0};
    struct counter_reading reading;
    decode_record(&rig->sampler.header, bytes, &record);
    assert_true(record_counter_reading(&record, &reading));
    return reading;
}

// Returns the bytes as they would be written, until the next call.
static const uint8_t *pass(const struct rig *rig, struct reading_rebase *rebase,
                           struct output *bytes) {
    struct record record = {0};
    decode_record(&rig->sampler.header, (const uint8_t *)bytes->data, &record);
    bytes->size = 0;
    return reading_rebase_apply(rebase, &record);
}

static void rotated_files_add_up_to_what_was_counted(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    open_rig(&rig, SCRIPTED_PLAIN, "cycles");
    struct stamp stamp = {.attr = &rig.sampler.header.events.items[0]->attr, .time = 1};
    CLEANUP(reading_rebase_deinit) struct reading_rebase rebase = {0};
    AUTO_OUTPUT struct output bytes = {0};
    encode_counter_reading(&bytes, &stamp, &(struct counter_reading){0});
    pass(&rig, &rebase, &bytes);
    encode_counter_reading(&bytes, &stamp, &(struct counter_reading){1000, 400, 200});
    pass(&rig, &rebase, &bytes);
    encode_sample(&bytes, stamp.attr, 0, &(struct sample){.head.period = 500});
    pass(&rig, &rebase, &bytes);

    reading_rebase_end_file(&rebase, 2, &bytes);
    assert_reading(reading_in(&rig, bytes.data), 1500, 600, 300);
    bytes.size = 0;
    reading_rebase_begin_file(&rebase, 2, &bytes);
    assert_reading(reading_in(&rig, bytes.data), 0, 0, 0);
    bytes.size = 0;
    encode_counter_reading(&bytes, &stamp, &(struct counter_reading){2100, 1000, 450});
    assert_reading(reading_in(&rig, pass(&rig, &rebase, &bytes)), 600, 400, 150);
}

static struct ring_plan plan_for(struct rig *rig, size_t cpus, uint64_t memlock) {
    if (getpagesize() != 4096)
        skip_inapplicable("the sizes are those of 4 KB pages");
    rig->options.call_graph.mode = CALL_GRAPH_AUTO;
    configure(rig, SCRIPTED_PLAIN, "cycles");
    scripted_become(rig->machine, 2, 0);
    struct ring_plan plan;
    assert_ok(ring_plan_make(&rig->options, cpus,
                             ring_allowance(&rig->machine->kernel, cpus, memlock), rig->notes,
                             &plan));
    return plan;
}

static void ordinary_user_on_64_cpus_keeps_whole_copies(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    struct ring_plan plan = plan_for(&rig, 64, 8 << 20);
    const struct perf_event_attr *attr = &rig.options.events.specs.items[0]->event.attr;
    assert_int_equal(plan.samples, 512 << 10);
    assert_int_equal(attr->sample_stack_user, 32 << 10);
    assert_int_equal(attr->wakeup_watermark, 64 << 10);
    assert_non_null(strstr(notes_take(rig.notes), "sysctl kernel.perf_event_mlock_kb=4360"));

    scripted_become(rig.machine, 2, UINT64_C(1) << CAP_IPC_LOCK);
    assert_int_equal(ring_allowance(&rig.machine->kernel, 64, 0), UINT64_MAX);
}

static uint32_t copy_planned_for(size_t cpus, uint64_t memlock, uint64_t frequency) {
    AUTO_RIG struct rig rig = {.options.frequency = frequency};
    plan_for(&rig, cpus, memlock);
    return rig.options.events.specs.items[0]->event.attr.sample_stack_user;
}

static void copies_are_the_longest_only_where_rings_have_room(void **state) {
    (void)state;
    assert_int_equal(copy_planned_for(8, UINT64_MAX, 0), 65528);
    assert_int_equal(copy_planned_for(8, 8 << 20, 0), 32 << 10);
    assert_int_equal(copy_planned_for(64, UINT64_MAX, 0), 32 << 10);
    assert_int_equal(copy_planned_for(8, UINT64_MAX, 4000), 32 << 10);
}

static void smallest_allowance_shortens_copies_and_says_so(void **state) {
    (void)state;
    AUTO_RIG struct rig rig = {0};
    assert_int_equal(plan_for(&rig, 64, 64 << 10).samples, 256 << 10);
    assert_int_equal(rig.options.events.specs.items[0]->event.attr.sample_stack_user, 8 << 10);
    assert_non_null(strstr(notes_take(rig.notes), "8 KB of each stack are copied instead of 32"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(migration_is_not_multiplexing),
        cmocka_unit_test(other_kind_of_core_and_pauses_are_left_out),
        cmocka_unit_test(each_loss_is_told_once_as_its_events),
        cmocka_unit_test(rotated_files_add_up_to_what_was_counted),
        cmocka_unit_test(ordinary_user_on_64_cpus_keeps_whole_copies),
        cmocka_unit_test(copies_are_the_longest_only_where_rings_have_room),
        cmocka_unit_test(smallest_allowance_shortens_copies_and_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
