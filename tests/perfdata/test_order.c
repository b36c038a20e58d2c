#include "base/threads/workers.h"
#include "perfdata/read/order.h"
#include "support/check.h"
#include "support/made_up.h"

#define FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TIME)

static void add_sample(struct made_up *made, uint64_t time, uint64_t ip) {
    made_up_sample(made, made->header.events.items[0],
                   (struct sample){.head = {.ip = ip, .time = time}});
}

// Each sample's address is its place in the file. A ring lags by less than a round.
static uint64_t add_rounds(struct made_up *made, bool with_markers, uint64_t *seed) {
    uint64_t count = 0, rings = 1 + random_next(seed) % 40;
    for (uint64_t round = 1; round <= 12; round++) {
        for (uint64_t ring = 0; ring < rings; ring++)
            for (uint64_t time = round * 1000 - random_next(seed) % 900; time < round * 1000 + 100;
                 time += random_next(seed) % 5)
                add_sample(made, time, count++);
        if (with_markers)
            made_up_end_round(made);
    }
    return count;
}

static void samples_come_by_time_and_then_by_place(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 8; round++) {
        uint64_t seed = round + 1;
        AUTO_MADE_UP struct made_up made = made_up_init();
        made_up_event(&made, "clock", FIELDS);
        uint64_t count = add_rounds(&made, round & 1, &seed);
        made_up_write(&made,
                      (struct writer_options){.pipe = round & 2, .compression = round & 4 ? 1 : 0});
        AUTO(reader) *reader = made_up_read(&made);
        AUTO(order) *order = order_create(reader);
        struct sample_head head, previous = {0};
        for (struct record record; order_next(order, &record) == READ_RECORD;) {
            if (record.type != PERF_RECORD_SAMPLE)
                continue;
            assert_true(sample_parse_head(&record, &head));
            assert_true(head.time > previous.time ||
                        (head.time == previous.time && head.ip > previous.ip));
            previous = head;
            count--;
        }
        assert_int_equal(count, 0);
    }
}

// Threads in turns, with other records between them, at times that now and then tie.
static void add_in_order_of_time(struct made_up *made, uint64_t seed) {
    const struct event *event = made_up_event(made, "clock", FIELDS | PERF_SAMPLE_TID);
    for (uint64_t step = 0, time = 1; step < 20000; step++, time += random_next(&seed) % 100) {
        int32_t tid = 1 + (int32_t)(random_next(&seed) % 4);
        struct stamp stamp = made_up_stamp(event, tid, time);
        if (step % 500 == 499)
            made_up_end_round(made);
        else if (random_next(&seed) % 5 == 0)
            encode_comm(&made->records, &stamp, &(struct comm_record){tid, tid, false, "name"});
        else
            made_up_sample(made, event,
                           (struct sample){.head = {.ip = step, .time = time, .tid = tid}});
    }
}

static size_t count_changes_of_thread(struct made_up *made) {
    AUTO(reader) *reader = made_up_read(made);
    struct sample_head head, previous = {0};
    size_t changes = 0;
    for (struct record record; reader_next(reader, &record) == READ_RECORD;)
        if (record.type == PERF_RECORD_SAMPLE && sample_parse_head(&record, &head)) {
            changes += head.tid != previous.tid;
            previous = head;
        }
    return changes;
}

static void grouping_by_thread_changes_nothing_for_a_reader_that_sorts(void **state) {
    (void)state;
    AUTO_MADE_UP struct made_up made = made_up_init();
    add_in_order_of_time(&made, 1);
    struct output read[2] = {0};
    size_t changes[2];
    for (size_t groups = 0; groups < 2; groups++) {
        made_up_write(&made, (struct writer_options){.groups_samples = groups});
        changes[groups] = count_changes_of_thread(&made);
        AUTO(reader) *reader = made_up_read(&made);
        AUTO(order) *order = order_create(reader);
        for (struct record record; order_next(order, &record) == READ_RECORD;)
            output_bytes(&read[groups], record.bytes, record.size);
    }
    assert_true(changes[1] < changes[0] / 5);
    assert_int_equal(read[0].size, read[1].size);
    assert_memory_equal(read[0].data, read[1].data, read[0].size);
    output_deinit(&read[0]);
    output_deinit(&read[1]);
}

// Times, with | for the end of a round, and . where live input is idle.
static bool allows_if_set(void *flag, const struct event *event) {
    (void)event;
    return *(bool *)flag;
}

// Each sample's address is its place in the file.
static void take_run_apart(const struct ordered *next, bool *seen) {
    const uint32_t *steps = next->run.steps;
    struct record record = next->record;
    struct sample_head head = {0};
    uint64_t period = 0;
    for (uint32_t i = 0; i < max_u64(next->run.count, 1); i++) {
        assert_true(sample_parse_head(&record, &head));
        assert_int_equal(head.tid, next->head.tid);
        assert_false(seen[head.ip]);
        seen[head.ip] = true;
        period += head.period;
        record.bytes += take_step(&steps, record.size);
    }
    if (next->run.count) {
        assert_int_equal(next->run.period, period);
        assert_int_equal(next->run.last_time, head.time);
    }
}

static void threads_that_take_turns_still_come_in_runs(void **state) {
    (void)state;
    enum {
        SAMPLES = 60000,
        OF_RING = 3000
    };
    uint64_t seed = 1;
    AUTO_MADE_UP struct made_up made = made_up_init();
    const struct event *event =
        made_up_event(&made, "clock", FIELDS | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD);
    for (uint64_t i = 0; i < SAMPLES; i++) {
        uint64_t ring = i / OF_RING, start = ring / 2 * OF_RING + ring % 2 * 100;
        struct sample_head head = {.ip = i,
                                   .time = 1 + start + i % OF_RING,
                                   .period = 1 + random_next(&seed) % 9,
                                   .tid = 1 + (int32_t)(random_next(&seed) % 20)};
        made_up_sample(&made, event, (struct sample){.head = head});
        if ((i + 1) % (2 * OF_RING) == 0)
            made_up_end_round(&made);
    }
    made_up_write(&made, (struct writer_options){0});
    for (int wavers = 0; wavers < 2; wavers++) {
        AUTO(workers) *workers = workers_create(2);
        AUTO(reader) *reader = made_up_read(&made);
        bool allows = true;
        struct order *order =
            order_create_with_runs(reader, (struct run_policy){allows_if_set, .context = &allows});
        reader_use_workers(reader, workers);
        AUTO_FREE bool *seen = NEW_ARRAY(bool, SAMPLES);
        size_t steps = 0;
        for (struct ordered next; order_next_run(order, &next) == READ_RECORD; steps++) {
            if (next.record.type == PERF_RECORD_SAMPLE)
                take_run_apart(&next, seen);
            allows = !wavers || random_next(&seed) % 2;
        }
        assert_null(memchr(seen, false, SAMPLES));
        assert_true(wavers || steps < SAMPLES / 4); // no scout goes to the start of a file
        order_destroy(order);
        reader_use_workers(reader, NULL);
    }
}

static void assert_sequence(struct reader *reader, const char *expected) {
    AUTO(order) *order = order_create(reader);
    AUTO_OUTPUT struct output text = {0};
    struct record record;
    for (enum read_result result; (result = order_next(order, &record)) != READ_END;) {
        if (result == READ_IDLE)
            output_char(&text, '.');
        else if (record.type == RECORD_FINISHED_ROUND)
            output_char(&text, '|');
        else if (record.event)
            output_decimal(&text, record.time, 0);
    }
    assert_string_equal(output_string(&text), expected);
}

static void add_sequence(struct made_up *made, const char *sequence) {
    made_up_event(made, "clock", FIELDS);
    for (; *sequence; sequence++)
        if (*sequence == '|')
            made_up_end_round(made);
        else
            add_sample(made, (uint64_t)(*sequence - '0'), 0);
}

static void a_round_releases_only_what_the_one_before_it_saw(void **state) {
    (void)state;
    AUTO_MADE_UP struct made_up made = made_up_init();
    add_sequence(&made, "42|6305|81|7");
    made_up_write(&made, (struct writer_options){0});
    AUTO(reader) *reader = made_up_read(&made);
    assert_sequence(reader, "|0234|156|78");
}

struct feed {
    struct writer *writer;
    struct output memory;
    struct cursor records;
    bool idle;
};

// One record a block, with a pause after each round.
static enum read_result feed_next(void *context, uint8_t **block, size_t *size) {
    struct feed *feed = context;
    if (feed->idle || !cursor_left(&feed->records)) {
        enum read_result result = feed->idle ? READ_IDLE : READ_END;
        feed->idle = false;
        return result;
    }
    uint16_t length = load_u16(feed->records.at + 6);
    feed->idle = load_u32(feed->records.at) == RECORD_FINISHED_ROUND;
    writer_add(feed->writer, cursor_bytes(&feed->records, length), length);
    assert_ok(writer_flush(feed->writer));
    *size = feed->memory.size;
    *block = (uint8_t *)output_take(&feed->memory);
    return READ_RECORD;
}

static void live_input_passes_its_pauses_on(void **state) {
    (void)state;
    AUTO_MADE_UP struct made_up made = made_up_init();
    add_sequence(&made, "21|43||5");
    struct feed feed = {.records = cursor_over(made.records.data, made.records.size)};
    AUTO(writer) *writer = NULL;
    assert_ok(writer_open_memory(&feed.memory, (struct writer_options){0}, &made.header, &writer));
    feed.writer = writer;
    AUTO(reader) *reader = NULL;
    assert_ok(reader_open_live((struct live_source){feed_next, &feed}, NULL, &reader));
    assert_string_equal(reader_header(reader)->events.items[0]->name, "clock");
    assert_sequence(reader, "|.12|.34|.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_come_by_time_and_then_by_place),
        cmocka_unit_test(grouping_by_thread_changes_nothing_for_a_reader_that_sorts),
        cmocka_unit_test(threads_that_take_turns_still_come_in_runs),
        cmocka_unit_test(a_round_releases_only_what_the_one_before_it_saw),
        cmocka_unit_test(live_input_passes_its_pauses_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
