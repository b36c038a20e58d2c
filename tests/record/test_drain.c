// The order in which things are given up, on rings that are filled by hand.
#include "perfdata/read/decode.h"
#include "perfdata/write/encode.h"
#include "record/source/perf/drain.h"
#include "support/check.h"

enum {
    RING_SIZE = 4096,
    STACK_ROOM = 1024,
    STACK_USED = 100
};

struct fake_ring {
    struct perf_event_mmap_page control;
    uint64_t data[RING_SIZE / 8];
};

struct rig {
    struct header header;
    const struct event *event;
    struct fake_ring samples, side_band;
    struct drain drain;
    uint64_t time;
};

struct delivered {
    uint64_t samples, stacks, stack_room, mappings;
};

static void add_ring(ring_vec *rings, struct fake_ring *fake) {
    vec_push(rings, (struct ring){.control = &fake->control,
                                  .data = (const uint8_t *)fake->data,
                                  .size = RING_SIZE});
}

static int set_up(void **state) {
    struct rig *rig = *state = NEW(struct rig);
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                  PERF_SAMPLE_TIME | PERF_SAMPLE_STACK_USER |
                                                  PERF_SAMPLE_WEIGHT,
                                   .sample_stack_user = STACK_ROOM,
                                   .sample_id_all = 1};
    struct event *event = header_add_event(&rig->header, &attr, NULL);
    header_add_id(&rig->header, event, 1);
    rig->event = event;
    rig->drain =
        (struct drain){.header = &rig->header, .backlog = backlog_create(), .trims_stacks = true};
    add_ring(&rig->drain.samples, &rig->samples);
    add_ring(&rig->drain.side_band, &rig->side_band);
    return 0;
}

static int tear_down(void **state) {
    struct rig *rig = *state;
    vec_free(&rig->drain.samples);
    vec_free(&rig->drain.side_band);
    drain_deinit(&rig->drain);
    backlog_destroy(rig->drain.backlog);
    header_deinit(&rig->header);
    free(rig);
    return 0;
}

static void write_to_ring(struct fake_ring *ring, struct output *records) {
    for (size_t i = 0; i < records->size; i++)
        ((char *)ring->data)[ring->control.data_head++ % RING_SIZE] = records->data[i];
    records->size = 0;
}

static void add_mapping_and_two_samples(struct rig *rig) {
    AUTO_OUTPUT struct output records = {0};
    encode_mmap2(&records, &(struct stamp){.attr = &rig->event->attr, .time = ++rig->time},
                 &(struct mmap_record){.path = "/bin/true", .executable = true});
    write_to_ring(&rig->side_band, &records);
    uint8_t stack[STACK_ROOM] = {[STACK_USED - 1] = 0x5a};
    for (int i = 0; i < 2; i++) {
        struct sample sample = {.head.time = ++rig->time,
                                .stack = stack,
                                .stack_size = STACK_ROOM,
                                .stack_valid = STACK_USED,
                                .weight = 77};
        assert_true(encode_sample(&records, &rig->event->attr, 0, &sample));
    }
    write_to_ring(&rig->samples, &records);
}

static void count_record(const struct record *record, struct delivered *delivered) {
    struct sample sample;
    delivered->mappings += record->type == PERF_RECORD_MMAP2;
    if (record->type != PERF_RECORD_SAMPLE)
        return;
    assert_true(sample_parse(record, &sample));
    assert_int_equal(sample.weight, 77);
    delivered->samples++;
    delivered->stacks += sample.stack_valid == STACK_USED && sample.stack[STACK_USED - 1] == 0x5a;
    delivered->stack_room = sample.stack_size;
}

// One pass, while the reader is this many bytes behind.
static struct delivered pass_with_backlog(struct rig *rig, size_t backlog) {
    struct output ballast = {0};
    output_extend(&ballast, backlog);
    backlog_put(rig->drain.backlog, &ballast, 0);
    add_mapping_and_two_samples(rig);
    drain_pass(&rig->drain);
    assert_int_equal(rig->samples.control.data_tail, rig->samples.control.data_head);
    drain_end_round(&rig->drain);

    struct delivered delivered = {0};
    struct block block;
    if (backlog) {
        while (backlog_take(rig->drain.backlog, &block) != READ_RECORD)
            continue;
        free(block.bytes);
    }
    while (backlog_bytes(rig->drain.backlog)) {
        if (backlog_take(rig->drain.backlog, &block) != READ_RECORD)
            continue;
        struct record record = {0};
        for (size_t at = 0; at < block.size; at += record.size) {
            decode_record(&rig->header, block.bytes + at, &record);
            count_record(&record, &delivered);
        }
        free(block.bytes);
    }
    assert_int_equal(delivered.mappings, 1);
    return delivered;
}

static void keeps_what_is_used_of_stacks_as_the_ring_wraps(void **state) {
    for (int pass = 0; pass < 50; pass++) {
        struct delivered delivered = pass_with_backlog(*state, 0);
        assert_int_equal(delivered.stacks, 2);
        assert_in_range(delivered.stack_room, STACK_USED + 1, STACK_USED + 8);
    }
}

static void gives_up_stacks_first(void **state) {
    struct rig *rig = *state;
    struct delivered delivered = pass_with_backlog(rig, BACKLOG_WITHOUT_STACKS);
    assert_int_equal(delivered.samples, 2);
    assert_int_equal(delivered.stacks, 0);
    assert_int_equal(rig->drain.dropped_stacks, 2);
}

static void then_gives_up_samples_and_counts_them(void **state) {
    struct rig *rig = *state;
    struct delivered delivered = pass_with_backlog(rig, BACKLOG_WITHOUT_SAMPLES);
    assert_int_equal(delivered.samples, 0);
    assert_int_equal(rig->drain.dropped_by_event.items[0], 2);
    assert_int_equal(rig->drain.dropped_samples, 2);
    assert_int_equal(pass_with_backlog(rig, 0).stacks, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(keeps_what_is_used_of_stacks_as_the_ring_wraps, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(gives_up_stacks_first, set_up, tear_down),
        cmocka_unit_test_setup_teardown(then_gives_up_samples_and_counts_them, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
