// What is written in any container is read back the same.
#include "base/text.h"
#include "perfdata/attr.h"
#include "support/check.h"
#include "support/made_up.h"

static const struct writer_options containers[] = {
    {0}, {.pipe = true}, {.compression = 1}, {.pipe = true, .compression = 3}};

#define EVERY_FIELD (((UINT64_C(1) << 25) - 1) & ~(uint64_t)PERF_SAMPLE_WEIGHT)

static uint8_t noise[RECORD_MOST_SIZE];

static int make_noise(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&seed);
    return 0;
}

static const struct event *add_random_event(struct made_up *made, uint64_t *seed) {
    struct perf_event_attr attr = {.sample_id_all = 1};
    attr.sample_type = (random_next(seed) & EVERY_FIELD) | PERF_SAMPLE_IDENTIFIER;
    attr.read_format = random_next(seed) % 32;
    attr.branch_sample_type =
        random_next(seed) & (BRANCH_SAMPLE_HARDWARE_INDEX | BRANCH_SAMPLE_COUNTERS);
    attr.sample_regs_user = random_next(seed);
    attr.sample_regs_intr = random_next(seed);
    struct event *event = header_add_event(&made->header, &attr, NULL);
    header_add_id(&made->header, event, 1 + event->index);
    return event;
}

static struct sample random_sample(const struct event *event, uint64_t *seed) {
    const struct perf_event_attr *attr = &event->attr;
    uint64_t number = random_next(seed), few = number % 5;
    // Now and then a record is larger than what one compressed record takes.
    uint64_t stack_size = number % 97 ? few * 512 : 61440;
    return (struct sample){
        .head = {number, number / 2, number / 3, 0, number / 5, number / 7, 11, 12, 13},
        .read = {attr->read_format & PERF_FORMAT_GROUP ? few : 1, 14, 15, noise, attr->read_format},
        .chain = noise + 1,
        .chain_length = few * 3,
        .raw = noise + 2,
        .raw_size = 4 + few * 8,
        .branches = noise + 3,
        .branch_count = few,
        .branch_hardware_index = 16,
        .branch_counters = event->has_branch_counters ? noise + 4 : NULL,
        .user_registers = {few % 3, attr->sample_regs_user, noise + 5},
        .interrupt_registers = {few % 2, attr->sample_regs_intr, noise + 6},
        .stack = noise + 7,
        .stack_size = stack_size,
        .stack_valid = stack_size / 2,
        .weight = 17,
        .instruction_latency = 18,
        .third_weight = 19,
        .data_source = 20,
        .transaction = 21,
        .physical_address = 22,
        .cgroup = 23,
        .data_page_size = 24,
        .code_page_size = 25,
        .aux = noise + 8,
        .aux_size = few * 8,
    };
}

// Encoding what was parsed gives the same bytes only if every field was read from its place.
static void check_sample(const struct record *record) {
    struct sample sample;
    AUTO_OUTPUT struct output again = {0};
    assert_true(sample_parse(record, &sample));
    assert_true(encode_sample(&again, &record->event->attr, record->misc, &sample));
    assert_int_equal(again.size, record->size);
    assert_int_equal(memcmp(again.data, record->bytes, again.size), 0);
    assert_int_equal(record->time, sample.head.time);
    struct record shorter = *record;
    shorter.size -= 8;
    assert_false(sample_parse(&shorter, &sample));
}

static void records_come_back_byte_for_byte(void **state) {
    (void)state;
    for (uint64_t round = 1; round <= 24; round++) {
        uint64_t seed = round;
        AUTO_MADE_UP struct made_up made = made_up_init();
        const struct event *events[] = {add_random_event(&made, &seed),
                                        add_random_event(&made, &seed)};
        for (int i = 0; i < 2000; i++) {
            const struct event *event = events[random_next(&seed) % 2];
            made_up_sample(&made, event, random_sample(event, &seed));
            if (i % 300 == 0)
                made_up_end_round(&made);
        }
        made_up_write(&made, containers[round % COUNT_OF(containers)]);
        AUTO(reader) *reader = made_up_read(&made);
        size_t at = 0;
        for (struct record record; reader_next(reader, &record) == READ_RECORD;) {
            if (record.type >= RECORD_FIRST_SYNTHETIC && record.type != RECORD_FINISHED_ROUND)
                continue;
            assert_in_range(at + record.size, 0, made.records.size);
            assert_int_equal(memcmp(record.bytes, made.records.data + at, record.size), 0);
            at += record.size;
            if (record.type == PERF_RECORD_SAMPLE)
                check_sample(&record);
        }
        assert_int_equal(at, made.records.size);
        assert_false(reader_truncated(reader));
        assert_null(notes_take(made.notes));
    }
}

static void side_band_records_come_back(void **state) {
    (void)state;
    AUTO_MADE_UP struct made_up made = made_up_init();
    struct stamp stamp = made_up_stamp(made_up_event(&made, "clock", TRAILER_FIELDS), 7, 1234);
    AUTO_FREE char *endless = mem_zeroed(100000, 1);
    memset(endless, 'x', 99999);
    encode_mmap2(&made.records, &stamp,
                 &(struct mmap_record){.pid = 1,
                                       .tid = 2,
                                       .start = 3,
                                       .length = 4,
                                       .offset = 5,
                                       .build_id = build_id_from("abcdefgh", 8),
                                       .prot = 5,
                                       .executable = true,
                                       .path = endless});
    encode_comm(&made.records, &stamp, &(struct comm_record){1, 2, true, "name"});
    encode_fork(&made.records, &stamp, &(struct task_record){1, 2, 3, 4, 5}, false);
    encode_switch(&made.records, &stamp, &(struct switch_record){true, true, 8, 9}, true);
    made_up_write(&made, containers[2]);

    AUTO(reader) *reader = made_up_read(&made);
    struct record record;
    struct mmap_record mmap = {.path = ""};
    struct record_trailer trailer = {0};
    assert_true(reader_next(reader, &record) == READ_RECORD && record_mmap(&record, &mmap));
    assert_true(mmap.tid == 2 && mmap.offset == 5 && mmap.executable && record.time == 1234);
    assert_string_equal(build_id_text(&mmap.build_id).hex, "6162636465666768");
    assert_true(str_starts(endless, mmap.path) && strlen(mmap.path) > 60000);
    assert_true(record_trailer(&record, &trailer) && trailer.tid == 7 && trailer.id == 100);
    struct comm_record comm = {.name = ""};
    assert_true(reader_next(reader, &record) == READ_RECORD && record_comm(&record, &comm));
    assert_true(comm.exec && comm.tid == 2 && str_equal(comm.name, "name"));
    struct task_record task = {0};
    assert_true(reader_next(reader, &record) == READ_RECORD && record_task(&record, &task));
    assert_true(task.ppid == 2 && task.tid == 3 && task.ptid == 4 && task.time == 5);
    struct switch_record change = {0};
    assert_true(reader_next(reader, &record) == READ_RECORD && record_switch(&record, &change));
    assert_true(change.out && change.preempted && change.other_tid == 9);
}

static void a_header_that_grows_is_written_whole(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        AUTO_MADE_UP struct made_up made = made_up_init();
        struct header *header = &made.header;
        made_up_event(&made, "first", PERF_SAMPLE_TIME);
        made_up_event(&made, "second", PERF_SAMPLE_TIME);
        header_set_group(header, 0, 2, "pair");
        header->hostname = str_copy("host");
        header->cpus_available = header->cpus_online = 3;
        AUTO(writer) *writer = NULL;
        assert_ok(writer_open_fd(made.fd, "file", containers[i], header, &writer));
        made_up_sample(&made, made_up_event(&made, "late", PERF_SAMPLE_TIME),
                       (struct sample){.head.time = 9});
        vec_push(&header->id_places, (struct id_place){102, 0, 1, -1});
        writer_add(writer, made.records.data, made.records.size);
        vec_push(&header->build_ids,
                 (struct build_id_entry){str_copy("/a"), build_id_from("id", 2), -1, 2});
        assert_ok(writer_finish(writer));

        AUTO(reader) *reader = made_up_read(&made);
        const struct header *read = reader_header(reader);
        const struct event *sampled = NULL;
        for (struct record record; reader_next(reader, &record) == READ_RECORD;)
            sampled = record.event ? record.event : sampled;
        assert_true(sampled && str_equal(sampled->name, "late") && sampled->cpu_wide);
        assert_string_equal(read->hostname, "host");
        assert_string_equal(read->events.items[0]->group_name, "pair");
        assert_true(read->events.items[1]->group_leader == 0 && read->cpus_online == 3);
        assert_true(read->build_ids.count == 1 && read->build_ids.items[0].id.size == 2);
        assert_null(notes_take(made.notes));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_byte_for_byte),
        cmocka_unit_test(side_band_records_come_back),
        cmocka_unit_test(a_header_that_grows_is_written_whole),
    };
    return cmocka_run_group_tests(tests, make_noise, NULL);
}
