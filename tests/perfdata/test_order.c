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
        made_up_write(&made, (struct writer_options){round & 2, round & 4 ? 1 : 0});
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

// Times, with | for the end of a round, and . where live input is idle.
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
        cmocka_unit_test(a_round_releases_only_what_the_one_before_it_saw),
        cmocka_unit_test(live_input_passes_its_pauses_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
