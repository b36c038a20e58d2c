// A recording that is cut, abandoned or out of space keeps every whole record.
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/check.h"
#include "support/made_up.h"

static const struct writer_options containers[] = {
    {0}, {.pipe = true}, {.compression = 1}, {.pipe = true, .compression = 1}};

static void add_samples(struct made_up *made, uint64_t count, uint64_t in_a_round) {
    uint64_t seed = 1;
    const struct event *event = made_up_event(made, "named", PERF_SAMPLE_IP | PERF_SAMPLE_TIME);
    made->header.hostname = str_copy("host");
    for (uint64_t i = 1; i <= count; i++) {
        made_up_sample(made, event, (struct sample){.head = {.ip = random_next(&seed), .time = i}});
        if (i % in_a_round == 0)
            made_up_end_round(made);
    }
}

// They must be the first ones, without a gap.
static uint64_t count_samples(struct reader *reader) {
    uint64_t count = 0;
    for (struct record record; reader_next(reader, &record) == READ_RECORD;)
        if (record.type == PERF_RECORD_SAMPLE)
            assert_int_equal(record.time, ++count);
    assert_ok(reader_take_error(reader));
    return count;
}

// What each cut should give, by a plain walk of the stored records.
struct expectation {
    uint64_t samples;
    bool between_records;
};

static struct expectation expect(const uint8_t *file, uint64_t end, struct writer_options options,
                                 uint64_t cut) {
    uint64_t at = options.pipe ? PIPE_HEADER_SIZE : load_u64(file + 40), samples = 0;
    if (!options.pipe)
        end = at + load_u64(file + 48);
    for (; at < end && at + load_u16(file + at + 6) <= cut; at += load_u16(file + at + 6))
        samples += load_u32(file + at) == RECORD_COMPRESSED
                       ? 4
                       : load_u32(file + at) == PERF_RECORD_SAMPLE;
    return (struct expectation){samples, at == cut};
}

static void a_cut_at_any_byte_keeps_every_whole_record(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        AUTO_MADE_UP struct made_up made = made_up_init();
        add_samples(&made, 20, 4);
        uint64_t size = made_up_write(&made, containers[i]);
        AUTO_FREE uint8_t *file = mem_zeroed(size, 1);
        assert_int_equal(pread(made.fd, file, size, 0), size);
        assert_int_equal(expect(file, size, containers[i], size).samples, 20);
        for (uint64_t cut = size - 1; cut > 0; cut--) {
            assert_int_equal(ftruncate(made.fd, (off_t)cut), 0);
            struct expectation expected = expect(file, size, containers[i], cut);
            AUTO(reader) *reader = made_up_read(&made);
            assert_int_equal(count_samples(reader), expected.samples);
            // A pipe has no stated length, so a cut between its records cannot be seen.
            bool shows = !(containers[i].pipe && expected.between_records);
            assert_int_equal(reader_truncated(reader), shows);
            assert_int_equal(notes_take(made.notes) != NULL, shows);
            if (expected.samples)
                assert_string_equal(reader_header(reader)->events.items[0]->name, "named");
        }
    }
}

static void an_abandoned_file_has_all_that_was_flushed_and_its_names(void **state) {
    (void)state;
    for (int compression = 0; compression <= 1; compression++) {
        AUTO_MADE_UP struct made_up made = made_up_init();
        add_samples(&made, 30000, 7000);
        struct writer *writer = NULL;
        assert_ok(writer_open_fd(made.fd, "file",
                                 (struct writer_options){.compression = compression}, &made.header,
                                 &writer));
        writer_add(writer, made.records.data, made.records.size);
        assert_ok(writer_flush(writer));
        writer_destroy(writer);
        AUTO(reader) *reader = made_up_read(&made);
        assert_int_equal(count_samples(reader), 30000);
        assert_true(reader_truncated(reader));
        assert_non_null(strstr(notes_take(made.notes), "did not finish"));
        assert_string_equal(reader_header(reader)->hostname, "host");
        assert_string_equal(reader_header(reader)->events.items[0]->name, "named");
    }
}

static void after_a_failed_write_the_count_is_what_the_file_holds(void **state) {
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(containers); i++) {
        AUTO_MADE_UP struct made_up made = made_up_init();
        add_samples(&made, 60000, 1000);
        AUTO(writer) *writer = NULL;
        assert_ok(writer_open_fd(made.fd, "file", containers[i], &made.header, &writer));
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){300001, usual.rlim_max});
        writer_add(writer, made.records.data, made.records.size);
        struct error *error = writer_finish(writer);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_error_contains(error, "cannot write to file");
        assert_in_range(writer_samples(writer), 9000, 59999);
        AUTO(reader) *reader = made_up_read(&made);
        assert_int_equal(count_samples(reader), writer_samples(writer));
        assert_true(reader_truncated(reader));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_record),
        cmocka_unit_test(an_abandoned_file_has_all_that_was_flushed_and_its_names),
        cmocka_unit_test(after_a_failed_write_the_count_is_what_the_file_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
